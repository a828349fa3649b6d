/* A sliding window over a Source, which a second thread reads and inflates ahead. */
#ifndef TRACETOP_IO_STREAM_H
#define TRACETOP_IO_STREAM_H

#include "tracetop/io/source.h"

typedef struct ReadAhead ReadAhead;

/* What a stream over a growing source does before each block, when its reader stands between two records. */
typedef struct {
    /* With `is_dry`, waits until the source has been extended. False abandons the reading. */
    bool (*pause)(void *context, bool is_dry);
    void *context;
} Pacer;

typedef struct {
    const char *at, *end; /* the unread bytes; the reader advances `at`. INPUT_PADDING zeros follow `end` */
    uint64_t end_offset;  /* of `end` in the input */
    bool ended;           /* nothing follows `end` */
    uint64_t patience;    /* unless 0, the offset at which to give up; a reader clears it at its first record */
    bool gave_up;
    bool is_at_close;   /* its reader has met the end of a document, and nothing after that */
    const Pacer *pacer; /* or NULL */
    Source *source;
    Progress *progress;
    ReadAhead *ahead;
    void *notes; /* what a BlockStudy made of the block that ends the window, or NULL */
} Stream;

/* Work that the second thread does on a block while it is well ahead of the reader, which balances the two. */
typedef struct {
    /* `notes` is NULL, or those of an earlier block to reuse. `block` is padded, and at `offset` in the input. */
    void *(*make_notes)(void *notes, Slice block, uint64_t offset);
    void (*free_notes)(void *notes);
} BlockStudy;

/* Borrows both. The window starts with the first block, past any byte order mark. */
void stream_open(Stream *stream, Source *source, Progress *progress);

/* The same for a source that may grow. It has no second thread, and a refill adds only what has come. With
 * `awaits_block` the window starts as a finished file's would. */
void stream_open_growing(Stream *stream, Source *source, const Pacer *pacer, bool awaits_block, Progress *progress);

/* The same for a source from source_from. It has no second thread, and counts lines from there. */
void stream_open_at(Stream *stream, Source *source, uint64_t offset, Progress *progress);

/* A stream of exactly these bytes, which INPUT_PADDING zeros must follow. Needs no closing. */
Stream stream_over(Slice bytes);
void stream_close(Stream *stream);

/* Ends the second thread. What it has read ahead is still used. */
void stream_go_alone(Stream *stream);

/* Empties the window of a stream that goes alone over a divisible source, and goes on at `offset`, which follows so
 * many `newlines`. */
void stream_skip_to(Stream *stream, uint64_t offset, uint64_t newlines);

/* A stream takes only one kind of study, which must outlive it. */
void stream_study_blocks(Stream *stream, const BlockStudy *study);

/* Keeps the unread bytes and adds more: at least as many again, so that retrying a long record stays linear. Pointers
 * into the window die. False at the end of the input, or when the user interrupted. */
bool stream_refill(Stream *stream);

static inline Slice stream_unread(const Stream *stream) { return slice_between(stream->at, stream->end); }

static inline uint64_t stream_offset(const Stream *stream, const char *at) {
    return stream->end_offset - (uint64_t)(stream->end - at);
}

/* Those before `at`, which is in the window. */
uint64_t stream_newlines(const Stream *stream, const char *at);

/* The line of `at`, from 1; 0 where a byte offset says more: in an input of one line, and far into the first. */
uint64_t stream_line(const Stream *stream, const char *at);

#endif
