/* The command line that prints what is on screen. */
#ifndef TRACETOP_UI_SHARING_COMMAND_H
#define TRACETOP_UI_SHARING_COMMAND_H

#include "../panes/pane.h"

/* NULL for a view that no report prints. */
const char *pane_report(Pane *pane);

/* Returns NULL, or the reason why no command prints the view. The pane must be prepared. */
const char *write_command(Pane *pane, Text *command);

#endif
