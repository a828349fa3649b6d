/* Moving between panes, scopes and runs, and back. */
#ifndef TRACETOP_UI_NAVIGATION_H
#define TRACETOP_UI_NAVIGATION_H

#include "workspace.h"

void switch_pane(Workspace *workspace, PaneId id);
void follow_link(Workspace *workspace, Link link);

/* Narrows the view by one more filter. Copies its strings. */
void enter_scope(Workspace *workspace, Scope scope);
void enter_range(Workspace *workspace, TimeRange range);

/* False for an action that is no movement. `key` is the one that was pressed. */
bool navigate(Workspace *workspace, Action action, uint32_t key);

#endif
