/* Makes a Run. A format appends spans in any order, sorts them once, nests and measures them with store/index.h, and
 * its loader finishes the run. Nothing can be appended without a Builder, nor to one that is sorted. */
#ifndef TRACETOP_STORE_BUILDER_H
#define TRACETOP_STORE_BUILDER_H

#include "tracetop/store/family.h"

#include <assert.h>

typedef struct Builder Builder;

/* What a reader does at the end of its file, but to a copy of its builder, and so that it can itself read on. */
typedef struct {
    bool (*end_copy)(const void *reader, Builder *copy, Error *error);
    const void *reader;
} Ender;

struct Builder {
    Run *run;        /* until it is sorted, its spans are in the order in which they were added */
    uint32_t *track; /* by span; NULL once sorted */
    size_t capacity;
    Map site_index;
    Ticks stated_wall; /* of a saved log; 0 if none is */
    Ender ender;       /* while a reader is at work */
};

/* Its run starts with the keys that every family has. */
ALLOCATES Builder *builder_new(const Family *family, const char *name);

/* Of one that is not sorted. The copy's run only borrows its parts: replace them before freeing it. */
ALLOCATES Builder *builder_copy(const Builder *builder);

/* Abandons the run too. */
void builder_free(Builder *builder);

/* Frees the builder and returns its run, which must be sorted, nested and measured. Asserts the run's invariants. */
ALLOCATES Run *builder_finish(Builder *builder);

static inline bool builder_is_sorted(const Builder *builder) { return builder->track == NULL; }

/* Equal sites get one number. */
uint32_t builder_site(Builder *builder, const Site *site);
uint32_t builder_add_track(Builder *builder, const Track *track);
void builder_grow(Builder *builder);

/* Room that is made at once comes in huge pages, which are far cheaper to fill. */
void builder_reserve(Builder *builder, size_t spans);

static inline uint32_t builder_add_span(Builder *builder, uint32_t track, uint32_t site, Ticks start, Ticks duration,
                                        uint64_t offset) {
    Run *run = builder->run;
    if (run->span_count >= builder->capacity) builder_grow(builder);

    uint32_t span = run->span_count;
    run->span_count++;
    builder->track[span] = track;
    run->site[span] = site;
    run->start[span] = start;
    run->duration[span] = duration;
    run->offset[span] = offset;
    run->flags[span] = 0;
    return span;
}

static inline Track *builder_track_of(const Builder *builder, uint32_t span) {
    return &builder->run->tracks.at[builder->track[span]];
}

/* Says which limit was passed, and is false. */
bool builder_limit_error(const Builder *builder, Error *error);

/* Formats call it as they go. */
static inline bool builder_within_limits(const Builder *builder, Error *error) {
    const Run *run = builder->run;
    bool fits = run->span_count < SPAN_LIMIT && run->tracks.count <= TRACK_LIMIT && run->marks.count < SPAN_LIMIT;
    return fits || builder_limit_error(builder, error);
}

void builder_remove_spans(Builder *builder, const Bits *removed);

/* Removes and counts the spans at time zero when all the others lie ages later. */
void builder_drop_lost_times(Builder *builder);

/* Moves all of `absorbed` into `builder`, on that one's clock, and frees it. */
void builder_absorb(Builder *builder, Builder *absorbed);

/* Appends the spans, marks and allocations of `later`, which has read on in the same file. `text` and `track` give the
 * builder's numbers for its strings and tracks. */
void builder_continue(Builder *builder, const Builder *later, const StrId *text, const uint32_t *track);

/* Orders tracks, spans and marks, and moves time zero to the first span's start. */
void builder_sort(Builder *builder);

#endif
