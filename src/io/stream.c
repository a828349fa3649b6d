#include "tracetop/io/stream.h"
#include "tracetop/base/parallel.h"
#include "tracetop/io/growing.h"
#include "tracetop/io/scan.h"

#include <assert.h>

#define UTF8_BYTE_ORDER_MARK "\xef\xbb\xbf"

enum { BLOCK_BYTES = 256 * 1024, HEADROOM = 16 * 1024, BLOCKS = 12, LEAD_TO_STUDY = 5 };

static const char NOTHING[INPUT_PADDING];

typedef struct {
    char *memory; /* HEADROOM, where the last block's unread tail is put, then the data and its padding */
    size_t length;
    bool is_last;
    uint64_t newlines;
    void *notes;
    bool studied; /* otherwise the notes are stale */
} Block;

/* A ring of blocks. Each is produced by the second thread, then taken by the reader, then released for reuse. */
struct ReadAhead {
    Block blocks[BLOCKS];
    uint64_t produced, released; /* guarded by `lock` */
    bool stop;                   /* likewise */
    const BlockStudy *study;     /* likewise */
    uint64_t taken;
    size_t least_block; /* of a growing source: how much the next block waits for */
    bool threaded;
    pthread_t thread;
    pthread_mutex_t lock;
    pthread_cond_t changed;
    Source *source;
    Text spill;                            /* the window when the unread tail outgrows HEADROOM */
    uint64_t newlines;                     /* before the window's end */
    uint64_t known_offset, known_newlines; /* the last answer of stream_newlines */
};

static char *block_data(const Block *block) { return block->memory + HEADROOM; }
static Block *block_numbered(ReadAhead *ahead, uint64_t number) { return &ahead->blocks[number % BLOCKS]; }

static Block *empty_block(ReadAhead *ahead, uint64_t number) {
    Block *block = block_numbered(ahead, number);
    if (!block->memory) block->memory = xmalloc(HEADROOM + BLOCK_BYTES + INPUT_PADDING, 1);

    block->length = 0;
    block->studied = false;
    return block;
}

static void add_to_block(Block *block, Source *source) {
    char *data = block_data(block);

    block->length += source_read(source, data + block->length, BLOCK_BYTES - block->length);
    block->is_last = block->length < BLOCK_BYTES && !source_is_dry(source);
    block->newlines = scan_count((Slice){data, block->length}, '\n');
    memset(data + block->length, 0, INPUT_PADDING);
}

/* `study` may be NULL. */
static void fill_block(ReadAhead *ahead, uint64_t number, const BlockStudy *study) {
    Block *block = empty_block(ahead, number);
    add_to_block(block, ahead->source);
    if (!study) return;

    block->notes = study->make_notes(block->notes, (Slice){block_data(block), block->length}, number * BLOCK_BYTES);
    block->studied = true;
}

/* False if the pacer abandons the reading. */
static bool fill_growing_block(ReadAhead *ahead, const Pacer *pacer) {
    Block *block = empty_block(ahead, ahead->taken);
    size_t least = ahead->least_block;
    ahead->least_block = 1;

    for (bool is_dry = false; pacer->pause(pacer->context, is_dry); is_dry = true) {
        add_to_block(block, ahead->source);
        if (block->length >= least || block->is_last) return true;
    }
    return false;
}

static void *read_ahead(void *argument) {
    ReadAhead *ahead = argument;
    bool ended = false;

    pthread_mutex_lock(&ahead->lock);
    while (!ended && !ahead->stop) {
        uint64_t number = ahead->produced;
        uint64_t lead = number - ahead->released;
        if (lead == BLOCKS) {
            pthread_cond_wait(&ahead->changed, &ahead->lock);
            continue;
        }
        const BlockStudy *study = lead >= LEAD_TO_STUDY ? ahead->study : NULL;

        pthread_mutex_unlock(&ahead->lock);
        fill_block(ahead, number, study);
        ended = block_numbered(ahead, number)->is_last;
        pthread_mutex_lock(&ahead->lock);

        ahead->produced++;
        pthread_cond_signal(&ahead->changed);
    }
    pthread_mutex_unlock(&ahead->lock);
    return NULL;
}

/* Waits a moment at most. */
static bool block_is_ready(ReadAhead *ahead) {
    pthread_mutex_lock(&ahead->lock);

    /* Releases all but the block in use, and wakes the second thread only when there is a batch to refill. */
    ahead->released = ahead->taken - 1;
    if (ahead->produced - ahead->released <= BLOCKS / 2) pthread_cond_signal(&ahead->changed);

    if (ahead->produced == ahead->taken) wait_briefly(&ahead->changed, &ahead->lock);
    bool ready = ahead->produced > ahead->taken;

    pthread_mutex_unlock(&ahead->lock);
    return ready;
}

/* Sees that the next block is filled, unless the user interrupts. */
static bool await_block(Stream *stream) {
    ReadAhead *ahead = stream->ahead;

    while (progress_report_load(stream->progress)) {
        if (stream->pacer) return fill_growing_block(ahead, stream->pacer);
        if (!ahead->threaded) {
            if (ahead->taken >= ahead->produced) fill_block(ahead, ahead->taken, NULL);
            return true;
        }
        if (block_is_ready(ahead)) return true;
    }
    return false;
}

/* NULL when the stream gives up or is interrupted. */
static const Block *next_block(Stream *stream) {
    ReadAhead *ahead = stream->ahead;

    stream->gave_up = stream->patience && stream->end_offset >= stream->patience;
    if (stream->gave_up || !await_block(stream)) {
        stream->ended = true;
        return NULL;
    }

    const Block *block = block_numbered(ahead, ahead->taken);
    ahead->taken++;
    ahead->newlines += block->newlines;
    stream->ended = block->is_last;
    stream->end_offset += block->length;
    return block;
}

static void refill_by_spilling(Stream *stream) {
    Slice tail = stream_unread(stream);
    Text window = {0};

    text_append(&window, tail);
    while (window.count < 2 * tail.length && !stream->ended) {
        const Block *block = next_block(stream);
        if (!block) break;

        text_append(&window, (Slice){block_data(block), block->length});
        if (stream->pacer && source_is_dry(stream->source)) break;
    }

    text_padded(&window);

    vec_free(&stream->ahead->spill);
    stream->ahead->spill = window;
    stream->at = window.at;
    stream->end = window.at + window.count;
}

bool stream_refill(Stream *stream) {
    if (stream->ended) return false;

    Slice tail = stream_unread(stream);
    stream->notes = NULL;
    if (tail.length > HEADROOM) {
        refill_by_spilling(stream);
        return true;
    }

    const Block *block = next_block(stream);
    if (!block) return false;

    char *start = block_data(block) - tail.length;
    memcpy(start, tail.at, tail.length);
    stream->at = start;
    stream->end = block_data(block) + block->length;
    if (block->studied) stream->notes = block->notes;
    return true;
}

static void start(Stream *stream, Source *source, const Pacer *pacer, size_t least_block, Progress *progress) {
    ReadAhead *ahead = xcalloc(1, sizeof *ahead);

    ahead->source = source;
    ahead->least_block = least_block;
    pthread_mutex_init(&ahead->lock, NULL);
    pthread_cond_init(&ahead->changed, NULL);
    *stream =
        (Stream){.at = NOTHING, .end = NOTHING, .pacer = pacer, .source = source, .progress = progress, .ahead = ahead};

    stream_refill(stream);
    if (slice_starts(stream_unread(stream), UTF8_BYTE_ORDER_MARK)) stream->at += strlen(UTF8_BYTE_ORDER_MARK);
}

void stream_open(Stream *stream, Source *source, Progress *progress) {
    start(stream, source, NULL, BLOCK_BYTES, progress);

    ReadAhead *ahead = stream->ahead;
    ahead->produced = ahead->taken;
    if (!stream->ended && parallel_threads() > 1) ahead->threaded = thread_start(&ahead->thread, read_ahead, ahead);
}

void stream_open_growing(Stream *stream, Source *source, const Pacer *pacer, bool awaits_block, Progress *progress) {
    start(stream, source, pacer, awaits_block ? BLOCK_BYTES : 1, progress);
}

void stream_open_at(Stream *stream, Source *source, uint64_t offset, Progress *progress) {
    start(stream, source, NULL, BLOCK_BYTES, progress);
    stream->end_offset += offset;
}

void stream_study_blocks(Stream *stream, const BlockStudy *study) {
    ReadAhead *ahead = stream->ahead;
    if (!ahead) return;

    pthread_mutex_lock(&ahead->lock);
    assert(!ahead->study || ahead->study == study);
    ahead->study = study;
    pthread_mutex_unlock(&ahead->lock);
}

Stream stream_over(Slice bytes) {
    return (Stream){.at = bytes.at, .end = bytes.at + bytes.length, .end_offset = bytes.length, .ended = true};
}

void stream_go_alone(Stream *stream) {
    ReadAhead *ahead = stream->ahead;
    if (!ahead->threaded) return;

    pthread_mutex_lock(&ahead->lock);
    ahead->stop = true;
    pthread_cond_signal(&ahead->changed);
    pthread_mutex_unlock(&ahead->lock);

    pthread_join(ahead->thread, NULL);
    ahead->threaded = false;
}

void stream_skip_to(Stream *stream, uint64_t offset, uint64_t newlines) {
    ReadAhead *ahead = stream->ahead;
    assert(!ahead->threaded);

    source_skip_to(stream->source, offset);
    ahead->produced = ahead->taken;
    ahead->newlines = newlines;

    stream->at = NOTHING;
    stream->end = NOTHING;
    stream->end_offset = offset;
    stream->ended = false;
    stream->notes = NULL;
}

void stream_close(Stream *stream) {
    ReadAhead *ahead = stream->ahead;
    if (!ahead) return;

    if (ahead->threaded) source_abandon(ahead->source);
    stream_go_alone(stream);
    pthread_mutex_destroy(&ahead->lock);
    pthread_cond_destroy(&ahead->changed);

    for (size_t i = 0; i < BLOCKS; i++) {
        free(ahead->blocks[i].memory);
        if (ahead->blocks[i].notes) ahead->study->free_notes(ahead->blocks[i].notes);
    }
    vec_free(&ahead->spill);
    free(ahead);
    stream->ahead = NULL;
}

static bool is_one_line(const Stream *stream, const char *at) {
    uint64_t newlines = stream->ahead->newlines;
    bool ends_in_newline = stream->ended && stream->end > at && stream->end[-1] == '\n';

    return newlines == 0 || (newlines == 1 && ends_in_newline);
}

/* Whether the last answer of stream_newlines was for an unread byte at or before `at`. */
static bool can_count_on(const Stream *stream, const char *at) {
    const ReadAhead *ahead = stream->ahead;

    if (!ahead->known_offset) return false;
    return ahead->known_offset >= stream_offset(stream, stream->at) && ahead->known_offset <= stream_offset(stream, at);
}

uint64_t stream_newlines(const Stream *stream, const char *at) {
    ReadAhead *ahead = stream->ahead;
    uint64_t offset = stream_offset(stream, at);

    if (can_count_on(stream, at)) {
        const char *known = at - (offset - ahead->known_offset);
        ahead->known_newlines += scan_count(slice_between(known, at), '\n');
    } else {
        ahead->known_newlines = ahead->newlines - scan_count(slice_between(at, stream->end), '\n');
    }

    ahead->known_offset = offset;
    return ahead->known_newlines;
}

uint64_t stream_line(const Stream *stream, const char *at) {
    if (!stream->ahead || is_one_line(stream, at)) return 0;

    uint64_t newlines = stream_newlines(stream, at);
    return newlines || stream_offset(stream, at) < BLOCK_BYTES ? newlines + 1 : 0;
}
