/* The steps between sorting a run and finishing it. */
#ifndef TRACETOP_STORE_INDEX_H
#define TRACETOP_STORE_INDEX_H

#include "tracetop/store/builder.h"

/* The column that says which operation an async span belongs to. */
#define ASYNC_ID_COLUMN "async id"

/* The column of the flow that a span names as its own: its id, shifted left past these two bits. */
#define BOUND_FLOW_COLUMN "bound flow"
enum { FLOW_ARRIVES = 1, FLOW_LEAVES = 2, BOUND_FLOW_SHIFT = 2 };

/* The column of the depths that a saved log states. A track that has them is in file order, parents first. */
#define DEPTH_COLUMN "stated depth"
#define UNPLACED_DEPTH (NONE - 1)

/* Takes the extent and wall time again, after durations of a sorted run have changed. */
void run_find_extent(Run *run);

/* Gives each span of a sorted run the innermost span that wholly contains it as its parent. */
void run_nest(Run *run);

/* Gives no span of the track a parent. */
void leave_flat(Run *run, const Track *track);

/* For a track that shows again time that others account for. */
static inline void set_aside(Run *run, const Track *track) {
    for (uint32_t span = track->first; span < track->end; span++) run->flags[span] |= SPAN_ASIDE;
}

/* With the parents set: computes self times, and joins flows and allocations to their spans. */
void run_measure(Run *run);

/* A part of builder_sort, and one of run_measure. */
void run_sort_allocations(Run *run);
void run_place_allocations(Run *run);

/* The other two parts of run_measure. */
void run_measure_self(Run *run);
void run_join_flows(Run *run);

/* The span that a flow point of a nested run lies on, or NONE. */
uint32_t span_of_flow_point(const Run *run, const FlowPoint *point);

/* Sorts, nests and measures, for a format with no rule of its own. */
void builder_index(Builder *builder);

#endif
