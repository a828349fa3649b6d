/* Statistics for each group of calls. Times are in the run's ticks. */
#ifndef TRACETOP_QUERY_OPS_H
#define TRACETOP_QUERY_OPS_H

#include "tracetop/query/grouping.h"
#include "tracetop/query/table.h"

typedef struct {
    Wide total, self;
    uint64_t calls;
    Ticks longest;
    uint32_t slowest; /* a span that stands for the group; NONE for device work that nothing launched */
    uint32_t open;    /* used while counting */
    Wide inner;       /* the part of `total` that lies inside another call of the group */
    Wide device, self_device;
    Wide waiting, aside;                       /* the parts of `self` spent blocked, and shown again by other tracks */
    Wide lent;                                 /* no part of `self`: the time in which a helper thread worked for it */
    double avg, min, p50, p99, max, deviation; /* NaN when unknown; all but avg only with spreads */
    uint32_t histogram;                        /* an index in Ops.histograms, or NONE */
    bool approximate, aggregated;
    bool has_binned_percentiles; /* so they are right to 1% */
    bool unplaced;               /* its self time is unknown */
} Group;

#define NO_CALLS                                                                                                       \
    ((Group){.longest = -1,                                                                                            \
             .slowest = NONE,                                                                                          \
             .histogram = NONE,                                                                                        \
             .min = NAN,                                                                                               \
             .p50 = NAN,                                                                                               \
             .p99 = NAN,                                                                                               \
             .max = NAN,                                                                                               \
             .deviation = NAN})

/* Aggregated regions have no self time, so their total stands in. */
static inline Wide group_own_time(const Group *group) { return group->aggregated ? group->total : group->self; }

/* The own time in which it did work that no other row shows. */
static inline Wide group_work(const Group *group) { return group_own_time(group) - group->waiting - group->aside; }

/* A group's total on each of the ranks that have it. */
typedef struct {
    Ticks least, median, most;
    uint32_t ranks, span_of_most;
} RankSpread;

typedef struct Ops {
    KeyList keys;
    VEC(Group) groups; /* in order of first appearance */
    VEC(Histogram) histograms;
    VEC(RankSpread) rank_spreads; /* by group, or none: only digests have them */
    VEC(const Key *) metric_keys;
    double *metric_means; /* by group, then metric */
} Ops;

#define UNATTRIBUTED "(unattributed)"

/* `spreads` adds percentiles, deviations and histograms, which take a second pass. NULL on failure. */
Ops *ops_compute(const Query *query, bool spreads, Error *error);
void ops_free(Ops *ops);

/* The durations of the calls in the group of `span`, in bins from `low` to `high`. */
Histogram ops_histogram(const Query *query, const Ops *ops, uint32_t span, Time low, Time high);

Table *ops_table(const Query *query, Error *error);

/* Each value of query->group's keys with its time, for a picker. */
Table *values_table(const Query *query, Error *error);

#endif
