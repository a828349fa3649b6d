/* Where the tracks leave room and their calls are too many to read: a lane for each of the heaviest names in view.
 * An aggregated run has one for each region. */
#ifndef TRACETOP_UI_WIDGETS_NAME_LANES_H
#define TRACETOP_UI_WIDGETS_NAME_LANES_H

#include "tracetop/ui/tracks.h"

/* `rect` is the one that the tracks were drawn in. Draws nothing for a large run, since it visits every span. */
void name_lanes_draw(const TrackView *view, const Viewport *viewport, Grid *grid, Rect rect, Legend *legend);

#endif
