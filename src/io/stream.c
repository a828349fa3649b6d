#include "tracetop/io/stream.h"
#include "tracetop/base/parallel.h"
#include "tracetop/io/scan.h"

enum { BLOCK_BYTES = 256 * 1024, HEADROOM = 16 * 1024, BLOCKS = 12, LEAD_TO_STUDY = 5 };

typedef struct {
    char *memory; /* HEADROOM, where the last block's unread tail is put, then the data and its padding */
    size_t length;
    uint64_t newlines;
    void *notes;
    bool studied; /* otherwise the notes are stale */
} Block;

struct ReadAhead {
    Block blocks[BLOCKS];
    uint64_t produced, released; /* guarded by `lock` */
    bool stop;                   /* likewise */
    const BlockStudy *study;     /* likewise */
    uint64_t taken;
    bool threaded;
    pthread_t thread;
    pthread_mutex_t lock;
    pthread_cond_t changed;
    Source *source;
    Text spill;                        /* the window when the unread tail outgrows HEADROOM */
    uint64_t newlines;                 /* before the window's end */
    uint64_t known_offset, known_line; /* the last answer of stream_line */
};

static bool fill_block(ReadAhead *ahead, uint64_t number, const BlockStudy *study) {
    Block *block = &ahead->blocks[number % BLOCKS];
    if (!block->memory) block->memory = xmalloc(HEADROOM + BLOCK_BYTES + INPUT_PADDING, 1);
    char *data = block->memory + HEADROOM;
    block->length = source_read(ahead->source, data, BLOCK_BYTES);
    memset(data + block->length, 0, INPUT_PADDING);
    block->newlines = scan_count((Slice){data, block->length}, '\n');
    block->studied = study != NULL;
    if (study) block->notes = study->make_notes(block->notes, (Slice){data, block->length}, number * BLOCK_BYTES);
    return block->length == BLOCK_BYTES;
}

static void *read_ahead(void *argument) {
    ReadAhead *ahead = argument;
    bool more = true;
    pthread_mutex_lock(&ahead->lock);
    while (more && !ahead->stop) {
        uint64_t number = ahead->produced;
        if (number - ahead->released == BLOCKS) {
            pthread_cond_wait(&ahead->changed, &ahead->lock);
            continue;
        }
        const BlockStudy *study = number - ahead->released >= LEAD_TO_STUDY ? ahead->study : NULL;
        pthread_mutex_unlock(&ahead->lock);
        more = fill_block(ahead, number, study);
        pthread_mutex_lock(&ahead->lock);
        ahead->produced++;
        pthread_cond_signal(&ahead->changed);
    }
    pthread_mutex_unlock(&ahead->lock);
    return NULL;
}

static bool wait_for_block(Stream *stream) {
    ReadAhead *ahead = stream->ahead;
    bool ready = false;
    while (!ready && progress_report_load(stream->progress)) {
        pthread_mutex_lock(&ahead->lock);
        /* Releases all but the block in use, and wakes the reader only when there is a batch to refill. */
        ahead->released = ahead->taken - 1;
        if (ahead->produced - ahead->released <= BLOCKS / 2) pthread_cond_signal(&ahead->changed);
        if (ahead->produced == ahead->taken) wait_briefly(&ahead->changed, &ahead->lock);
        ready = ahead->produced > ahead->taken;
        pthread_mutex_unlock(&ahead->lock);
    }
    return ready;
}

static const Block *next_block(Stream *stream) {
    ReadAhead *ahead = stream->ahead;
    stream->gave_up = stream->patience && stream->end_offset >= stream->patience;
    if (stream->gave_up || !(ahead->threaded ? wait_for_block(stream) : progress_report_load(stream->progress))) {
        stream->ended = true;
        return NULL;
    }
    if (!ahead->threaded) fill_block(ahead, ahead->taken, NULL);
    const Block *block = &ahead->blocks[ahead->taken++ % BLOCKS];
    stream->ended = block->length < BLOCK_BYTES;
    stream->end_offset += block->length;
    ahead->newlines += block->newlines;
    return block;
}

static void refill_by_spilling(Stream *stream) {
    Text window = {0};
    text_append(&window, stream_unread(stream));
    const Block *block = NULL;
    for (size_t goal = window.count * 2; window.count < goal && !stream->ended && (block = next_block(stream));)
        text_append(&window, (Slice){block->memory + HEADROOM, block->length});
    size_t length = window.count;
    vec_extend(&window, length + INPUT_PADDING, 0);
    vec_free(&stream->ahead->spill);
    stream->ahead->spill = window;
    stream->at = window.at;
    stream->end = window.at + length;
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
    stream->at = memcpy(block->memory + HEADROOM - tail.length, tail.at, tail.length);
    stream->end = stream->at + tail.length + block->length;
    if (block->studied) stream->notes = block->notes;
    return true;
}

void stream_open(Stream *stream, Source *source, Progress *progress) {
    static const char nothing[INPUT_PADDING];
    ReadAhead *ahead = xcalloc(1, sizeof *ahead);
    ahead->source = source;
    *stream = (Stream){.at = nothing, .end = nothing, .source = source, .progress = progress, .ahead = ahead};
    stream_refill(stream);
    if (slice_starts(stream_unread(stream), "\xef\xbb\xbf")) stream->at += 3;
    pthread_mutex_init(&ahead->lock, NULL);
    pthread_cond_init(&ahead->changed, NULL);
    ahead->produced = ahead->taken;
    ahead->threaded = !stream->ended && parallel_threads() > 1 && thread_start(&ahead->thread, read_ahead, ahead);
}

void stream_study_blocks(Stream *stream, const BlockStudy *study) {
    ReadAhead *ahead = stream->ahead;
    if (!ahead) return;
    pthread_mutex_lock(&ahead->lock);
    ahead->study = study;
    pthread_mutex_unlock(&ahead->lock);
}

Stream stream_over(Slice bytes) {
    return (Stream){.at = bytes.at, .end = bytes.at + bytes.length, .end_offset = bytes.length, .ended = true};
}

void stream_close(Stream *stream) {
    ReadAhead *ahead = stream->ahead;
    if (!ahead) return;
    if (ahead->threaded) {
        source_abandon(stream->source);
        pthread_mutex_lock(&ahead->lock);
        ahead->stop = true;
        pthread_cond_signal(&ahead->changed);
        pthread_mutex_unlock(&ahead->lock);
        pthread_join(ahead->thread, NULL);
    }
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

uint64_t stream_line(const Stream *stream, const char *at) {
    ReadAhead *ahead = stream->ahead;
    if (!ahead) return 0;
    bool only_final_newline = ahead->newlines == 1 && stream->ended && stream->end > at && stream->end[-1] == '\n';
    if (!ahead->newlines || only_final_newline) return 0;
    uint64_t offset = stream_offset(stream, at);
    bool resume = ahead->known_line && at >= stream->at && ahead->known_offset <= offset &&
                  ahead->known_offset >= stream_offset(stream, stream->at);
    if (resume) ahead->known_line += scan_count(slice_between(at - (offset - ahead->known_offset), at), '\n');
    else ahead->known_line = ahead->newlines + 1 - scan_count(slice_between(at, stream->end), '\n');
    ahead->known_offset = offset;
    return ahead->known_line;
}
