/* The details of the selected span, beside or below any pane. */
#ifndef TRACETOP_UI_OVERLAYS_DRAWER_H
#define TRACETOP_UI_OVERLAYS_DRAWER_H

#include "tracetop/query/details.h"
#include "tracetop/ui/grid.h"

/* A zeroed Drawer is closed. */
typedef struct {
    bool is_open;
    Rect rect; /* from the last drawing */
    int top;

    Details *details; /* of `span` in `run`; NULL until drawn */
    const Run *run;
    uint32_t span;
} Drawer;

/* Frees what it holds; it stays open. */
void drawer_forget(Drawer *drawer);
void drawer_scroll(Drawer *drawer, bool down);

/* Takes its room from `body`. `span` may be NONE, and may be one of several `calls` that a row stands for. Closed, it
 * is a narrow glimpse at the side. */
void drawer_draw(Drawer *drawer, Grid *grid, Rect *body, Run *run, uint32_t span, uint64_t calls);

#endif
