/* Bringing runs into the workspace: at the start, from a path, and again. */
#ifndef TRACETOP_UI_OPENING_H
#define TRACETOP_UI_OPENING_H

#include "workspace.h"

/* Loads the request's runs and narrows the view as it asks. Adds a message for each failure; false if there is nothing
 * to show. */
bool open_request(Workspace *workspace, TextList *failures);

void open_path(Workspace *workspace, const char *path);

/* The run before it stays open as side A. */
void reload_run(Workspace *workspace);

/* Sets the filter, the sides and the first pane as the request asks, once its runs are open. */
bool apply_request(Workspace *workspace, Error *error);

#endif
