/* The steps, launches or problems of a run as one line of the timeline. */
#ifndef TRACETOP_UI_WIDGETS_TRACK_TURNS_H
#define TRACETOP_UI_WIDGETS_TRACK_TURNS_H

#include "tracetop/ui/tracks.h"

/* False when called off. */
bool turn_lane_fill(TurnLane *lane, Run *run, Progress *progress);

/* A stretch of a lane that has no colour of its own: a tick, the name if all of it fits, and a rule. */
void draw_ruled_stretch(Grid *grid, Rect rect, const char *name);

/* `line` includes the room for its label. */
void turn_lane_draw(const TrackView *view, const Viewport *viewport, Grid *grid, Rect line, Legend *legend);

#endif
