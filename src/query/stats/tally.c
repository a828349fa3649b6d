/* The sums of each group of calls. */
#include "tally.h"
#include "tracetop/base/parallel.h"
#include "tracetop/query/unplaced.h"

/* What repays a thread. */
enum { LEAST_SHARE = 25000, LEAST_CALLS_PER_GROUP = 64 };

typedef struct {
    uint32_t span, group;
} OpenCall;

typedef VEC(OpenCall) OpenCalls;

void add_groups_up_to(Ops *ops, size_t index) {
    while (ops->groups.count <= index) vec_push(&ops->groups, NO_CALLS);
}

/* Groups that are numbered as they are met, or that are many, are not divided. */
static size_t count_shares(const Tally *whole) {
    const Run *run = whole->query->run;
    if (whole->grouper.others.count || run_is_aggregated(run)) return 1;

    size_t least = MAX(LEAST_SHARE, (size_t)whole->grouper.site_groups * LEAST_CALLS_PER_GROUP);
    size_t threads = parallel_threads();
    return MIN(threads, run->span_count / least);
}

static uint32_t next_root(const Run *run, uint32_t span) {
    while (span < run->span_count && run->parent[span] != NONE) span++;
    return span;
}

/* Each share starts at a root, so that no call has its parent in another. */
Shares tally_divide(Tally *whole) {
    const Run *run = whole->query->run;
    size_t count = count_shares(whole);
    if (count < 2) return (Shares){whole, 1};

    Shares shares = {xmalloc(count, sizeof(Tally)), count};
    uint32_t from = 0;
    for (size_t i = 0; i < count; i++) {
        uint32_t even_end = (uint32_t)((size_t)run->span_count * (i + 1) / count);
        Tally *share = &shares.at[i];

        *share = *whole;
        share->ops = xcalloc(1, sizeof(Ops));
        share->from = from;
        share->to = next_root(run, MAX(from, even_end));
        from = share->to;
    }
    return shares;
}

void shares_free(Shares shares) {
    if (shares.count == 1) return;

    for (size_t i = 0; i < shares.count; i++) {
        vec_free(&shares.at[i].ops->groups);
        free(shares.at[i].ops);
    }
    free(shares.at);
}

/* The call that a folded span is part of, or NONE. Runs of folded spans are climbed once. */
static uint32_t unfolded(Tally *tally, uint32_t span) {
    const Run *run = tally->query->run;
    uint32_t call = span;

    while (call != NONE && run->flags[call] & SPAN_FOLDED) {
        if (call == tally->last_folded) call = tally->last_unfolded;
        else call = run->parent[call];
    }

    if (call != span) {
        tally->last_folded = span;
        tally->last_unfolded = call;
    }
    return call;
}

static void add_folded(Tally *tally, uint32_t span) {
    const Selection *selection = tally->query->selection;
    uint32_t call = unfolded(tally, span);
    if (call == NONE || !is_call(selection->run, tally->calls, call) || !selected_duration(selection, span)) return;

    Group *group = group_of(tally, call);
    Ticks self = selected_self(selection, span);
    group->self += self;
    if (selection->run->flags[span] & SPAN_WAITS) group->waiting += self;
}

/* What only flagged spans and aggregated regions add. */
static void add_extras(const Selection *selection, Group *group, uint32_t span) {
    const Run *run = selection->run;
    uint8_t flags = run->flags[span];

    if (flags & SPAN_APPROXIMATE) group->approximate = true;
    if (flags & SPAN_UNPLACED) group->unplaced = true;

    if (flags & SPAN_WAITS) group->waiting += selected_self(selection, span);
    else if (flags & SPAN_ASIDE) group->aside += selected_self(selection, span);

    if (span_is_aggregate(run, span)) {
        group->aggregated = true;
        group->calls += (uint64_t)run->aggregates.calls[span] - 1;
    }
}

static inline void add_call(const Selection *selection, Group *group, uint32_t span) {
    const Run *run = selection->run;
    Ticks duration = selected_duration(selection, span);

    group->calls++;
    group->total += duration;
    group->self += selected_self(selection, span);
    if (group->open) group->inner += duration;

    if (duration > group->longest) {
        group->longest = duration;
        group->slowest = span;
    }
    if (run->flags[span] || run_is_aggregated(run)) add_extras(selection, group, span);
}

static inline void close_calls_below(Ops *ops, OpenCalls *open, uint32_t parent) {
    uint32_t first_below = parent + 1; /* NONE wraps to 0, so a root closes every call */

    while (open->count && vec_last(open).span >= first_below) {
        ops->groups.at[vec_last(open).group].open--;
        open->count--;
    }
}

static inline bool has_children(const Run *run, uint32_t span) {
    return span + 1 < run->span_count && run->parent[span + 1] == span;
}

static void count_share(void *shares, size_t share) {
    Tally *tally = (Tally *)shares + share;
    const Selection *selection = tally->query->selection;
    const Run *run = selection->run;
    OpenCalls open = {0};

    for (uint32_t span = tally->from; keep_counting(tally, span); span++) {
        close_calls_below(tally->ops, &open, run->parent[span]);
        if (run->flags[span] & SPAN_FOLDED) add_folded(tally, span);
        if (!is_call(run, tally->calls, span)) continue;

        uint32_t index = grouper_group(&tally->grouper, span);
        Group *group = group_at(tally->ops, index);
        add_call(selection, group, span);

        if (has_children(run, span)) {
            group->open++;
            vec_push(&open, (OpenCall){span, index});
        }
    }
    vec_free(&open);
}

static void merge_share(Ops *ops, const Ops *share) {
    for (size_t i = 0; i < share->groups.count; i++) {
        const Group *part = &share->groups.at[i];
        Group *group = group_at(ops, i);

        group->calls += part->calls;
        group->total += part->total;
        group->self += part->self;
        group->inner += part->inner;
        group->waiting += part->waiting;
        group->aside += part->aside;
        group->unplaced |= part->unplaced;
        group->approximate |= part->approximate;

        if (part->longest > group->longest) {
            group->longest = part->longest;
            group->slowest = part->slowest;
        }
    }
}

static bool has_unplaced(const Ops *ops) {
    for (size_t i = 0; i < ops->groups.count; i++)
        if (ops->groups.at[i].unplaced) return true;
    return false;
}

/* An unplaced call is an inner one, unless the group's other calls could not hold it. */
static void nest_unplaced(Tally *tally) {
    const Selection *selection = tally->query->selection;
    const Run *run = selection->run;
    Ops *ops = tally->ops;
    Unplaced unplaced = {0};

    for (uint32_t span = 0; span < run->span_count; span++)
        if (run->flags[span] & SPAN_UNPLACED && is_call(run, tally->calls, span))
            unplaced_add(&unplaced, selection, span, grouper_group(&tally->grouper, span));

    for (size_t i = 0; i < unplaced.times.count; i++)
        ops->groups.at[unplaced.times.at[i].sum].inner += unplaced.times.at[i].time;

    Wide *placed = xmalloc(ops->groups.count, sizeof *placed);
    for (size_t i = 0; i < ops->groups.count; i++) placed[i] = ops->groups.at[i].total - ops->groups.at[i].inner;

    unplaced_drop_held(&unplaced, selection, placed);
    for (size_t i = 0; i < unplaced.times.count; i++)
        ops->groups.at[unplaced.times.at[i].sum].inner -= unplaced.times.at[i].time;

    free(placed);
    unplaced_free(&unplaced);
}

bool tally_calls(Tally *whole, Shares shares) {
    Ops *ops = whole->ops;

    parallel_task(shares.count, count_share, shares.at, whole->query->progress, COUNTING_TASK);
    if (progress_cancelled(whole->query->progress)) return false;

    if (shares.count > 1)
        for (size_t i = 0; i < shares.count; i++) merge_share(ops, shares.at[i].ops);
    if (has_unplaced(ops)) nest_unplaced(whole);

    for (size_t i = 0; i < ops->groups.count; i++) {
        Group *group = &ops->groups.at[i];

        if (group->calls) group->avg = (double)((long double)group->total / (long double)group->calls);
        else group->avg = NAN;
    }
    return true;
}

static void add_work(Tally *tally, uint32_t work, Group *unattributed) {
    const Selection *selection = tally->query->selection;
    const Run *run = selection->run;

    uint32_t owner = unfolded(tally, span_caller(run, work));
    if (owner != NONE && is_call(run, tally->calls, owner))
        group_of(tally, owner)->self_device += selected_device(selection, work);
    if (!is_call(run, tally->calls, work)) return;

    Ticks duration = selected_duration(selection, work);
    Group *group = group_of(tally, work);
    group->device += duration;
    group->self_device = group->device;

    if (owner == NONE) {
        unattributed->calls++;
        unattributed->device += duration;
        unattributed->self_device += duration;
    }
}

Group tally_device_time(Tally *tally) {
    const Selection *selection = tally->query->selection;
    const Run *run = selection->run;
    Group unattributed = NO_CALLS;
    if (!run_has_launches(run)) return unattributed;

    for (uint32_t span = 0; span < run->span_count; span++) {
        if (span_is_work(run, span)) add_work(tally, span, &unattributed);
        else if (run->launches.device[span] && is_call(run, tally->calls, span))
            group_of(tally, span)->device += selected_device(selection, span);
    }
    return unattributed;
}

void tally_loans(Tally *tally) {
    const Run *run = tally->query->run;

    for (size_t i = 0; i < run->loans.count; i++) {
        const Loan *loan = &run->loans.at[i];
        uint32_t call = unfolded(tally, loan->span);

        if (call != NONE && is_call(run, tally->calls, call))
            group_of(tally, call)->lent += selected_loan(tally->query->selection, loan);
    }
}

/* `weights` is laid out as the means are. */
static void add_metrics_of_call(Tally *tally, uint32_t span, double *weights) {
    Ops *ops = tally->ops;
    size_t first = grouper_group(&tally->grouper, span) * ops->metric_keys.count;
    double calls = span_calls(tally->query->run, span);

    for (size_t metric = 0; metric < ops->metric_keys.count; metric++) {
        double value = ops->metric_keys.at[metric]->numbers[span];
        if (isnan(value)) continue;

        ops->metric_means[first + metric] += value * calls;
        weights[first + metric] += calls;
    }
}

void tally_metrics(Tally *tally) {
    const Run *run = tally->query->run;
    Ops *ops = tally->ops;

    for (size_t i = 0; i < run->keys.count; i++)
        if (run->keys.at[i]->kind == KEY_METRIC) vec_push(&ops->metric_keys, run->keys.at[i]);

    size_t means = (ops->groups.count + 1) * ops->metric_keys.count;
    ops->metric_means = xcalloc(means, sizeof *ops->metric_means);
    if (!means) return;

    double *weights = xcalloc(means, sizeof *weights);
    for (uint32_t span = 0; span < run->span_count; span++)
        if (is_call(run, tally->calls, span)) add_metrics_of_call(tally, span, weights);

    for (size_t i = 0; i < means; i++) {
        if (weights[i] > 0) ops->metric_means[i] /= weights[i];
        else ops->metric_means[i] = NAN;
    }
    free(weights);
}
