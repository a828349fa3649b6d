/* Taking a view away: to the clipboard, as a command line, or to a file. The pane must be prepared. */
#ifndef TRACETOP_UI_SHARING_EXPORT_H
#define TRACETOP_UI_SHARING_EXPORT_H

#include "../workspace.h"

void copy_row(Pane *pane);
void copy_command(Pane *pane);

/* What lasts between its questions. */
typedef struct {
    Workspace *workspace;
    const char *path;
} Export;

/* Asks for a path, and for leave to replace a file. The prompt borrows `export`. */
void export_ask(Export *export, Workspace *workspace);

#endif
