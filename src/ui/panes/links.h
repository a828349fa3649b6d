/* Where J leads from a span. */
#ifndef TRACETOP_UI_PANES_LINKS_H
#define TRACETOP_UI_PANES_LINKS_H

#include "tracetop/ui/tracks.h"

/* The other ends of its launch, of the flows that leave it and reach it, and what it waited for. Release with vec_free.
 */
IndexList links_of(const Run *run, uint32_t span);

/* Draws the first few of the selected span's. */
void links_draw(const TrackView *view, const Viewport *viewport, Grid *grid);

#endif
