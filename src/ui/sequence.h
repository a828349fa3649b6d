/* { and }: from one step, launch or problem to the next. */
#ifndef TRACETOP_UI_SEQUENCE_H
#define TRACETOP_UI_SEQUENCE_H

#include "workspace.h"

/* Changes the turn where the pane has a view that takes one, and otherwise the innermost scope. */
void step_through(Workspace *workspace, bool forward);

#endif
