/* The two sides of Compare, named and as timelines that share one axis. */
#ifndef TRACETOP_UI_PANES_SIDES_H
#define TRACETOP_UI_PANES_SIDES_H

#include "pane.h"

static inline OpenRun *side_run(const Session *session, int side) {
    return session->runs.at[session_side(session, side).run];
}

void draw_side_name(const Session *session, Grid *grid, Rect line, int side, bool focused);

/* A zeroed one is empty. */
typedef struct {
    TrackView tracks[2];
    Viewport viewport;
    bool keeps_place; /* when it is next prepared */
} TwinTimelines;

void twins_reset(TwinTimelines *twins);
void twins_keep_place(TwinTimelines *twins, const Succession *succession);

/* Borrows the two selections. */
bool twins_prepare(TwinTimelines *twins, Session *session, const Selection *selections, int focus, Error *error);
void twins_draw(TwinTimelines *twins, const Session *session, Grid *grid, Rect rect, int focus);

/* Each may move `focus`, the side that has the cursor. */
Outcome twins_act(TwinTimelines *twins, Session *session, Action action, int *focus);
void twins_click(TwinTimelines *twins, int x, int y, int *focus);

#endif
