/* The views that fill the room which a short table leaves, each in a box. */
#ifndef TRACETOP_UI_PANES_COMPANIONS_H
#define TRACETOP_UI_PANES_COMPANIONS_H

#include "pane.h"

typedef struct {
    const View *view;
    TableView widget;
    bool marks_turn; /* its cursor is on the turn that the pane shows */
    Rect box;        /* from the last drawing */
} Companion;

typedef struct {
    Companion at[MAX_COMPANIONS];
    size_t count;
    bool are_built;
    const View *clicked; /* until it is gone to */
} Companions;

/* Builds those of the pane's view, unless that is done or `main` leaves them no room. */
void companions_prepare(Companions *companions, Pane *pane, const TableView *main);
void companions_clear(Companions *companions);

/* Draws `main` with its companions beneath it. */
void companions_draw_beneath(Companions *companions, TableView *main, Grid *grid, Rect rect);

/* Draws what a map can show, and the companions beneath that. */
void companions_draw_beside_map(Companions *companions, TableView *subjects, Grid *grid, Rect rect);

/* True if the click was on one that is a view of a pane, which is then `clicked`. */
bool companions_click(Companions *companions, int x, int y);

#endif
