/* Where the cursor starts in a tree that the user has gone into. */
#ifndef TRACETOP_UI_PANES_LEAVES_H
#define TRACETOP_UI_PANES_LEAVES_H

#include "pane.h"

/* Inside a scope, selects the leaf with the longest bar, unless the user has chosen a row. The widget has a tree. */
void land_on_heaviest_leaf(const Session *session, TableView *widget);

#endif
