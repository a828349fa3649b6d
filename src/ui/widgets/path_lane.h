/* The critical path as one line of the timeline, divided by cause. */
#ifndef TRACETOP_UI_WIDGETS_PATH_LANE_H
#define TRACETOP_UI_WIDGETS_PATH_LANE_H

#include "tracetop/query/analysis.h"
#include "tracetop/ui/tracks.h"

typedef struct {
    Ticks from, to;
    PathCause cause;
} PathStretch;

/* A zeroed PathLane is yet to be filled. Release it with path_lane_free. */
typedef struct {
    bool is_filled;
    VEC(PathStretch) stretches; /* by start; none for a run whose path says nothing */
} PathLane;

void path_lane_fill(PathLane *lane, Run *run);
void path_lane_free(PathLane *lane);

/* `line` includes the room for its label. */
void path_lane_draw(const PathLane *lane, const TrackView *view, const Viewport *viewport, Grid *grid, Rect line,
                    Legend *legend);

#endif
