/* What the explorer is asked to open, and the call that runs it on the terminal. */
#ifndef TRACETOP_UI_EXPLORER_H
#define TRACETOP_UI_EXPLORER_H

#include "tracetop/families/load.h"
#include "tracetop/query/query.h"

typedef struct {
    RunSpecs runs;
    LoadOptions load;
    TextList filters; /* all must hold */
    const char *side_filters[2];
    const char *range, *group, *sort;
    uint32_t skip_first, launch;
    Stat stat;
    bool compare;
    bool ascii, colour, mouse;
} Request;

/* Returns the exit status. Adds to `failures` what the user should still read after the screen is gone; sets
 * *repaired if any input had to be repaired. */
int explore(const Request *request, TextList *failures, bool *repaired);

#endif
