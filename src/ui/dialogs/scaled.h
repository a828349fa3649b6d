/* What a factor would apply to, going by the cursor and the filter in view. */
#ifndef TRACETOP_UI_DIALOGS_SCALED_H
#define TRACETOP_UI_DIALOGS_SCALED_H

#include "../panes/pane.h"

typedef struct {
    Text filter;      /* as --what-if takes it; empty if nothing is chosen */
    const char *what; /* the same in words */
    uint32_t count;   /* of the spans that it matches */
} Scaled;

/* Needs the pane prepared. Free the filter afterwards. */
Scaled scaled_by_pane(Pane *pane);

#endif
