/* The critical path through some stretches of a run. */
#ifndef TRACETOP_ANALYSIS_PATH_WALK_H
#define TRACETOP_ANALYSIS_PATH_WALK_H

#include "graph.h"

extern const char UNTRACED[], UNEXPLAINED[];

/* The path leads back from `end`, and only what lies in [from, to) counts. */
typedef struct {
    Ticks from, to;
    uint32_t steps;      /* that it is made of */
    uint32_t begin, end; /* nodes; `begin` is NONE for a window that starts at a fixed time */
} Window;

typedef VEC(Window) Windows;

/* Of one rival model, or with 0 of the run. */
Window whole_window(const Graph *graph, uint32_t rival);

/* For each number among the chosen steps, that of the rank which ends it last; as one where one follows on another.
 * Release them with vec_free. */
Windows step_windows(Run *run, const Bits *steps);

/* The pieces tile the window. */
void walk_path(const Graph *graph, Window window, PieceVisitor visit, void *context);

/* What the gap across a node's last input is called. That input must be none of own time. */
const char *gap_name(const Graph *graph, uint32_t node);

PathCause cause_of_work(const Run *run, uint32_t work);

static inline size_t steps_in(const Windows *windows) {
    size_t steps = 0;
    for (size_t i = 0; i < windows->count; i++) steps += windows->at[i].steps;
    return steps;
}

#endif
