/* Events read again from the file, where their arguments stay. */
#ifndef TRACETOP_STORE_RAW_H
#define TRACETOP_STORE_RAW_H

#include "tracetop/io/event.h"
#include "tracetop/io/json_tree.h"
#include "tracetop/store/keys.h"

/* The column that holds where a pair's end event is, when that has arguments. */
#define END_OFFSET_COLUMN "end offset"

/* The slices in `event` last until the part is read again. */
bool raw_event(Run *run, uint32_t part, uint64_t offset, Event *event, Error *error);

/* A span's whole event, with the arguments of its end event merged in. The caller deletes it; NULL on failure. */
cJSON *raw_span_tree(Run *run, uint32_t span, Error *error);

/* Appends each top-level member of the first file other than its events, followed by a comma. */
bool raw_copy_header(Run *run, Text *text, Error *error);

/* The line that a span of a text log came from. */
bool raw_span_line(Run *run, uint32_t span, Text *line, Error *error);

/* Orders `spans` as their files have them, which is the fast way to read them. */
void raw_sort_by_position(const Run *run, uint32_t *spans, size_t count);

/* One number that orders places across a run's files. */
enum { OFFSET_BITS = 44 };
static inline int64_t raw_position(uint32_t part, uint64_t offset) {
    return (int64_t)((uint64_t)part << OFFSET_BITS | (offset & (((uint64_t)1 << OFFSET_BITS) - 1)));
}

/* Prepares an args.PATH key. */
bool raw_read_argument(Run *run, Key *key, Progress *progress, Error *error);

#endif
