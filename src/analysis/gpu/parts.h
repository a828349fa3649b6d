/* What the matching of collectives and the comparison of ranks' clocks share. */
#ifndef TRACETOP_ANALYSIS_GPU_PARTS_H
#define TRACETOP_ANALYSIS_GPU_PARTS_H

#include "tracetop/store/run.h"

/* No part ends later and no clock is shifted further, so that sums of a few always fit. */
#define PART_LIMIT (TICK_LIMIT / 2)

/* One rank's part in a collective. Ranks are numbered from 0 in the order of their tracks. */
typedef struct {
    uint32_t series; /* equal for those that nothing but their times tells apart */
    uint32_t rank, span;
    StrId group;     /* NO_STR if it was not recorded */
    bool is_certain; /* its recorded number makes its series one collective */
    Ticks end, duration;
} Part;

/* One rank's parts, by series and then by end. */
typedef struct {
    const Part *at;
    size_t count;
} RankParts;

/* Whether two parts of a series can be one collective, if `later` ends that much after `earlier`. */
bool parts_end_together(const Part *earlier, const Part *later, Ticks apart);

/* Finds what to add to the times of `own` for its collectives to end with those of `other`. False if in doubt. */
bool clock_fit(RankParts own, RankParts other, Ticks *shift);

typedef struct {
    uint32_t circle; /* the first of the ranks whose clocks could be compared with this one's */
    Ticks shift;     /* onto that rank's clock */
} RankClock;

/* By rank, for the caller to free. `parts` are sorted by rank, series and end. */
ALLOCATES RankClock *clocks_compare(const Part *parts, size_t count, size_t ranks);

#endif
