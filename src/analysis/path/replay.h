/* The graph run again with other durations. */
#ifndef TRACETOP_ANALYSIS_PATH_REPLAY_H
#define TRACETOP_ANALYSIS_PATH_REPLAY_H

#include "walk.h"

typedef struct {
    const double *factors;   /* by span; or NULL, and then: */
    const Bits *removed;     /* the spans that take no time; may be NULL too */
    const char *removed_gap; /* the gaps of this name take none; or NULL */
    Ticks from, to;          /* only time between these changes */
} Change;

/* How long a stretch of the own time of `span`, which may be NONE, would take. */
Ticks changed_length(const Change *change, uint32_t span, Ticks from, Ticks to);

/* Each node's new time. The caller frees them. */
ALLOCATES Ticks *graph_replay(const Graph *graph, const Change *change);

/* The cause with most time among what the change brings onto the windows' path; CAUSES if it brings nothing. */
PathCause cause_taking_over(const Graph *graph, const Change *change, const Windows *windows);

#endif
