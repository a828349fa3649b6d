/* The last line: a prompt, a message, or the keys that are of most use here. */
#ifndef TRACETOP_UI_FOOTER_H
#define TRACETOP_UI_FOOTER_H

#include "workspace.h"

void footer_draw(Workspace *workspace, Grid *grid, Rect line);

#endif
