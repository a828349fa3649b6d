/* The passes over a run's spans that fill an Ops. */
#ifndef TRACETOP_QUERY_STATS_TALLY_H
#define TRACETOP_QUERY_STATS_TALLY_H

#include "tracetop/query/ops.h"

#define COUNTING_TASK "Adding up calls"

typedef struct {
    const Query *query;
    const Bits *calls; /* the selection, less any warm-up */
    Grouper grouper;
    Ops *ops;
    uint32_t from, to;                   /* the spans to count */
    uint32_t last_folded, last_unfolded; /* the last folded span asked about, and its call */
} Tally;

/* The spans divided among threads, each counting into groups of its own. A single share is the whole tally. */
typedef struct {
    Tally *at;
    size_t count;
} Shares;

static inline bool is_call(const Run *run, const Bits *calls, uint32_t span) {
    return bits_has(calls, span) && !(run->flags[span] & (SPAN_UNFINISHED | SPAN_FOLDED));
}

/* Adds empty groups until there is one with that index. */
void add_groups_up_to(Ops *ops, size_t index);

/* Each adds the group if it is new, which may move the others. */
static inline Group *group_at(Ops *ops, size_t index) {
    if (index >= ops->groups.count) add_groups_up_to(ops, index);
    return &ops->groups.at[index];
}

static inline Group *group_of(Tally *tally, uint32_t span) {
    return group_at(tally->ops, grouper_group(&tally->grouper, span));
}

/* False past the tally's last span, and once the work is called off. */
static inline bool keep_counting(const Tally *tally, uint32_t span) {
    if (span >= tally->to) return false;
    return progress_step(tally->query->progress, COUNTING_TASK, span - tally->from, tally->to - tally->from);
}

/* The shares borrow from `whole`. Release them with shares_free. */
Shares tally_divide(Tally *whole);
void shares_free(Shares shares);

/* Each group's calls, sums and average. False when it was called off. */
bool tally_calls(Tally *whole, Shares shares);

/* After tally_calls with the same shares: percentiles, deviations and histograms. False when it was called off. */
bool tally_spreads(const Tally *whole, Shares shares);

/* Returns the chosen device work that no call launched, as a group of its own. */
Group tally_device_time(Tally *tally);

void tally_loans(Tally *tally);

/* Pools the statistics that an aggregated run's file gives, weighting each region by its calls. */
void tally_aggregates(Tally *tally);

/* Leaves room for the means of one more group. */
void tally_metrics(Tally *tally);

#endif
