/* What the explorer is asked to open, and the call that runs it on the terminal. */
#ifndef TRACETOP_UI_EXPLORER_H
#define TRACETOP_UI_EXPLORER_H

#include "tracetop/formats/load.h"
#include "tracetop/query/query.h"

typedef struct {
    RunSpecs runs;
    TextList folders; /* whose files are runs of their own; with `follow`, those are not among `runs` */
    LoadOptions load;
    TextList filters; /* all must hold */
    TextList side_filters[2];
    const char *side_ranges[2]; /* each replaces `range` */
    const char *range, *group, *sort;
    uint32_t skip_first, launch;
    Stat stat;
    bool compare, per_step, follow;
    bool ascii, colour, mouse;
} Request;

/* Returns the exit status. Adds to `failures` what the user should still read after the screen is gone; sets
 * *repaired if any input had to be repaired. */
int explore(const Request *request, TextList *failures, bool *repaired);

#endif
