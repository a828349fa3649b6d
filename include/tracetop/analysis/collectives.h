/* Each collective on the ranks that took part in it, and the differences between their clocks. */
#ifndef TRACETOP_ANALYSIS_COLLECTIVES_H
#define TRACETOP_ANALYSIS_COLLECTIVES_H

#include "tracetop/query/analysis.h"

/* The column of the numbers that a format may have for collectives: equal on all ranks, within a process group. */
#define COLLECTIVE_COLUMN "collective number"

/* A range of Collectives.parts. */
typedef struct {
    uint32_t first, end;
} Collective;

typedef struct {
    IndexList parts;      /* spans; a collective has at most one of each rank */
    VEC(Collective) list; /* those found on several ranks, in the order of their ends */
    VEC(Ticks) shifts;    /* by origin: what to add to its times to bring it onto one clock; all 0 if they agree */
} Collectives;

/* Of the whole run, which must have launches. */
Collectives collectives_match(const Run *run);
void collectives_free(Collectives *collectives);

/* As recorded, such as "allreduce", or else its kernel's name. */
const char *collective_name(const Run *run, uint32_t span);

/* A send or a receive, which is part of no collective. */
bool is_point_to_point(const Run *run, uint32_t span);

#endif
