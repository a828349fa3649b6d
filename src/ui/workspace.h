/* The session with its panes, whatever lies over them, and the way back. It keeps them all in step. */
#ifndef TRACETOP_UI_WORKSPACE_H
#define TRACETOP_UI_WORKSPACE_H

#include "live.h"
#include "overlays/drawer.h"
#include "overlays/picker.h"
#include "overlays/prompt.h"
#include "overlays/strip.h"
#include "panes/pane.h"

/* Where the user was; Esc returns to it. */
typedef struct {
    Narrowing narrowing;
    uint32_t span, turn;
    const char *subject;
    PaneId pane;
    size_t views[PANE_COUNT];
    Bookmark bookmarks[PANE_COUNT];
} Place;

typedef struct {
    Session session;
    Pane *panes[PANE_COUNT];
    Pane *pane; /* the one in view */
    VEC(Place) history;
    Live live;

    Drawer drawer;
    Strip strip;
    Page page;
    Picker picker;
    Prompt prompt;
} Workspace;

/* Borrows both. The workspace must not move afterwards. */
void workspace_init(Workspace *workspace, const Request *request, const Host *host);
void workspace_free(Workspace *workspace);

/* Tells every pane. */
void workspace_invalidate(Workspace *workspace, Stale stale);

/* Prepares the pane in view. False if it has nothing to show; a failure is said. */
bool workspace_prepare(Workspace *workspace, bool yields);

/* Nothing changes on failure. */
bool workspace_narrow(Workspace *workspace, const Narrowing *narrowing, Error *error);
bool workspace_narrow_or_say(Workspace *workspace, const Narrowing *narrowing);

/* Puts `next`, which it takes over, in the place of a run, and keeps the user where they are. Returns the one that was
 * there, for the caller to free or to add again. */
ALLOCATES OpenRun *workspace_replace_run(Workspace *workspace, size_t run, OpenRun *next, bool is_rewritten);

Place workspace_place(const Workspace *workspace);

/* Adds the present place to the history. */
void workspace_remember(Workspace *workspace);

#endif
