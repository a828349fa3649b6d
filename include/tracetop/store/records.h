/* A span keeps only the place of its record. Whatever else that holds is read from the file again when it is wanted. */
#ifndef TRACETOP_STORE_RECORDS_H
#define TRACETOP_STORE_RECORDS_H

#include "tracetop/store/keys.h"

#include <cjson/cJSON.h>

/* The column of the places of end events that have arguments. */
#define END_OFFSET_COLUMN "end offset"

/* How one format does that. A NULL function is an ability that its records lack. The caller deletes each tree; NULL
 * is a failure. */
typedef struct {
    /* The record as people would read it in the file. */
    bool (*text)(Run *run, uint32_t span, Text *text, Error *error);

    /* The `prepare` of an args.PATH key. */
    bool (*prepare_argument)(Run *run, Key *key, Progress *progress, Error *error);

    /* For records that are Chrome events, or can be given as such, with every member. These go together, but without
     * event_at its marks and tracks are described as those of a log are. */
    cJSON *(*span_event)(Run *run, uint32_t span, Error *error);
    cJSON *(*event_at)(Run *run, uint32_t part, uint64_t offset, Error *error);
    bool (*copy_header)(Run *run, Text *text, Error *error); /* each top-level member, followed by a comma */

    /* Appends what writing the tree of event_at would, but sooner. False, having added nothing, where it cannot. */
    bool (*copy_event)(Run *run, uint32_t part, uint64_t offset, Text *text);

    bool are_rows; /* of a database, so that an offset is no place in the file */
} Records;

/* Records that are lines of text. */
extern const Records LINE_RECORDS;

/* At least `wanted` bytes of a part from `offset`, if it has so many. They last until any part is viewed again. */
bool view_record(Run *run, uint32_t part, uint64_t offset, size_t wanted, Slice *view, Error *error);

/* Orders `spans` as their files have them, which is the fast way to read them. */
void sort_by_record(const Run *run, uint32_t *spans, size_t count);

/* The same by other offsets than the spans' own. */
void sort_by_offsets(const Run *run, const uint64_t *offsets, uint32_t *spans, size_t count);

/* One number that orders places across a run's files. */
static inline int64_t record_position(uint32_t part, uint64_t offset) {
    enum { OFFSET_BITS = 44 };
    const uint64_t offset_mask = ((uint64_t)1 << OFFSET_BITS) - 1;

    return (int64_t)((uint64_t)part << OFFSET_BITS | (offset & offset_mask));
}

#endif
