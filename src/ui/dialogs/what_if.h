/* Asks for a factor, and sets the prediction beside the real run. */
#ifndef TRACETOP_UI_DIALOGS_WHAT_IF_H
#define TRACETOP_UI_DIALOGS_WHAT_IF_H

#include "../workspace.h"

typedef struct {
    Workspace *workspace;
    const char *filter; /* what a bare factor applies to; may be empty */
} WhatIfDialog;

/* Needs the pane prepared. */
void what_if_ask(WhatIfDialog *dialog, Workspace *workspace);

#endif
