/* The timeline index of one track: rows in which nothing overlaps, each answering "what ran in this cell?" in
 * O(log n). */
#ifndef TRACETOP_STORE_LANES_H
#define TRACETOP_STORE_LANES_H

#include "tracetop/base/bits.h"
#include "tracetop/base/progress.h"
#include "tracetop/store/run.h"

#define LANES_TASK "Indexing the timeline"

typedef struct Lane Lane;

typedef struct {
    uint32_t owner; /* the span with the most time in the cell; NONE when it is idle */
    uint32_t count; /* the spans that touch it */
    Ticks busy;
} LaneCell;

/* Borrows `run`; NULL when called off. A lane caches its last search, so only one thread may ask it at a time. */
Lane *lane_new(const Run *run, uint32_t track, Progress *progress);
Lane *lane_without_frames(const Run *run, uint32_t track, Progress *progress); /* the other rows close up */
void lane_free(Lane *lane);

uint32_t lane_rows(const Lane *lane);

/* The cell [from, to) of `row`. A span of no length belongs to the cell that holds its start. */
LaneCell lane_cell(const Lane *lane, uint32_t row, Ticks from, Ticks to);

/* A span of `chosen` that touches the cell, or NONE. Answers are remembered until `version` changes. */
uint32_t lane_chosen_in_cell(Lane *lane, uint32_t row, Ticks from, Ticks to, const Bits *chosen, uint64_t version);

/* A row's spans in time order. */
const uint32_t *lane_row_spans(const Lane *lane, uint32_t row, uint32_t *count);

/* The position in `row` of the first span that ends after `time`, or lies at it with no length. */
uint32_t lane_position(const Lane *lane, uint32_t row, Ticks time);

uint32_t lane_row_of(const Lane *lane, uint32_t span);

/* The union of the track's spans. */
Ticks lane_busy(const Lane *lane);

#endif
