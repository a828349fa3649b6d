/* The spans that a filter and a time range choose, and how much of each counts. */
#ifndef TRACETOP_QUERY_SELECTION_H
#define TRACETOP_QUERY_SELECTION_H

#include "tracetop/base/bits.h"
#include "tracetop/query/filter.h"
#include "tracetop/store/keys.h"

typedef struct {
    const Run *run;
    Bits spans;
    uint32_t count;
    bool filtered, ranged;
    bool has_terms;      /* otherwise it is filtered only to the spans of steps */
    uint32_t steps;      /* that a comparison divides by; 0 if it does not */
    Bits sites;          /* when the filter is about sites alone and there is no range: those it passes */
    Ticks from, to;      /* the range, or everything */
    IndexList keys_used; /* names, as StrIds */
    uint64_t version;    /* differs between any two selections */
    Map cut_index;       /* spans that the range cuts, to their place in `cut_self` */
    VEC(Ticks) cut_self;
    Bits unranged;     /* under a range: what the filter alone chooses */
    Ticks *cut_device; /* under a range: in place of the run's device times */
    Ticks *own_times;  /* NULL, or by span what it counts for in place of its duration and its self time */
} Selection;

/* A key that the run lacks is one that none of its spans has. Free the selection also after a failure. */
bool selection_make(Selection *selection, Run *run, const Filter *filter, TimeRange range, Progress *progress,
                    Error *error);
void selection_free(Selection *selection);

/* Like `from` in its range and its keys, but with no span yet. For a run with no nesting: each span that
 * selection_take adds counts for the time given there. */
Selection selection_emptied(const Selection *from);
void selection_take(Selection *selection, uint32_t span, Ticks time);

/* The steps, launches or problems that the selection is taken from: those in which it has a span. */
uint32_t selected_steps(const Selection *selection, Run *run);

/* Leaves out the spans of no step, of a step that the range cuts, and of each recording's first `skipped` steps. Sets
 * `steps`, in which the steps of each rank and chip count apart. */
bool selection_keep_steps(Selection *selection, Run *run, uint32_t skipped, Error *error);

static inline bool selection_is_whole(const Selection *selection) { return !selection->filtered && !selection->ranged; }
bool selection_uses(const Selection *selection, const char *key);

static inline Ticks selected_start(const Selection *selection, uint32_t span) {
    return MAX(selection->run->start[span], selection->from);
}
static inline Ticks selected_end(const Selection *selection, uint32_t span) {
    return MIN(span_end(selection->run, span), selection->to);
}

static inline Ticks selected_duration(const Selection *selection, uint32_t span) {
    if (selection->own_times) return selection->own_times[span];
    return selection->ranged ? MAX(selected_end(selection, span) - selected_start(selection, span), 0)
                             : selection->run->duration[span];
}

static inline Ticks selected_self(const Selection *selection, uint32_t span) {
    if (selection->own_times) return selection->own_times[span];

    uint32_t cut = map_get(&selection->cut_index, span);
    return cut == NONE ? selection->run->self[span] : selection->cut_self.at[cut];
}

/* For a run with launches. */
static inline Ticks selected_device(const Selection *selection, uint32_t span) {
    return selection->cut_device ? selection->cut_device[span] : selection->run->launches.device[span];
}

static inline Ticks selected_loan(const Selection *selection, const Loan *loan) {
    Ticks from = MAX(loan->from, selection->from), to = MIN(loan->to, selection->to);
    return to > from ? to - from : 0;
}

/* The run's wall time, or its part inside the range; -1 when unknown. */
Ticks selected_wall(const Selection *selection);

/* The cores that the chosen spans' times are summed over; 1 for a run that has none. */
uint32_t selected_cores(const Selection *selection);

/* The union of the chosen spans of one track. */
Ticks selected_busy(const Selection *selection, const Track *track, uint32_t *spans);

/* What the filter alone chose. */
static inline const Bits *selection_matches(const Selection *selection) {
    return selection->ranged ? &selection->unranged : &selection->spans;
}

#endif
