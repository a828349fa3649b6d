/* What each picker offers, and what choosing does. The pane in view must be prepared. */
#ifndef TRACETOP_UI_DIALOGS_CHOICES_H
#define TRACETOP_UI_DIALOGS_CHOICES_H

#include "../workspace.h"

/* The key that a DO_PICK_ action picks by; NULL if the run has none, or for any other action. */
const char *picked_key(const Run *run, Action action);

/* Enters the scope of one of a key's values. `name` may be NULL. */
void pick_value(Workspace *workspace, const char *name);

/* What the maps show. */
void pick_subject(Workspace *workspace);

/* Each is false where the pane has no such thing. */
bool pick_group(Workspace *workspace);
bool pick_columns(Workspace *workspace);

/* Enters the scope of the selected span's name and all that runs under it. */
void scope_to_selection(Workspace *workspace);

#endif
