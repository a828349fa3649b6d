/* For each track, a map from the times of a run to those of its prediction. */
#ifndef TRACETOP_ANALYSIS_PATH_WARP_H
#define TRACETOP_ANALYSIS_PATH_WARP_H

#include "replay.h"

typedef struct {
    Ticks recorded, predicted;
} Knot;

/* In order of both times, and straight in between. Two knots at one recorded time put a pause there. */
typedef VEC(Knot) Warp;

/* Which side of a pause a time is on. */
typedef enum { AS_END, AS_START } Side;

typedef struct {
    const Graph *graph;
    const Ticks *replayed; /* by node */
    Warp *own;             /* by track; empty for one that follows its guide */
    uint32_t *guide;       /* by track: one that takes part and tells the time for it, or NONE */
} Warps;

Warps warps_new(const Graph *graph, const Change *change, const Ticks *replayed);
void warps_free(Warps *warps);

Ticks predicted_time(const Warps *warps, uint32_t track, Ticks time, Side side);

#endif
