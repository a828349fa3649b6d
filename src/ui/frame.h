/* What surrounds every pane: the title, the tabs, the breadcrumb and the footer. */
#ifndef TRACETOP_UI_FRAME_H
#define TRACETOP_UI_FRAME_H

#include "workspace.h"

/* Where the tabs were last drawn, for the mouse. */
typedef struct {
    Rect panes[PANE_COUNT], views[MAX_VIEWS];
} Tabs;

/* Paints the whole of the session's grid, unless a key interrupts the pane's work. */
void frame_draw(Workspace *workspace, Tabs *tabs);

#endif
