/* Each collective on the ranks that took part in it, and the differences between their clocks. */
#ifndef TRACETOP_ANALYSIS_COLLECTIVES_H
#define TRACETOP_ANALYSIS_COLLECTIVES_H

#include "tracetop/query/analysis.h"

/* A range of Collectives.parts. */
typedef struct {
    uint32_t first, end;
} Collective;

typedef struct {
    IndexList parts;      /* spans; a collective has at most one of each rank */
    VEC(Collective) list; /* those found on several ranks */
    VEC(Ticks) shifts;    /* by origin: what to add to its times to bring it onto one clock; all 0 if they agree */
} Collectives;

/* Of the whole run, which must have launches. */
Collectives collectives_match(const Run *run);
void collectives_free(Collectives *collectives);

#endif
