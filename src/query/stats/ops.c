#include "tracetop/query/ops.h"
#include "tracetop/base/parallel.h"
#include "tracetop/base/sort.h"

#define TASK "Adding up calls"

typedef struct {
    uint32_t span, group;
} OpenCall;

typedef struct {
    const Query *query;
    const Bits *calls;
    Grouper grouper;
    Ops *ops;
    uint32_t from, to;     /* the spans to count */
    Ticks *durations;      /* in runs by group */
    size_t *next_duration; /* by group */
    uint32_t last_folded, last_unfolded;
} Tally;

/* The spans divided among threads, each counting into groups of its own. A single share is the whole tally. */
typedef struct {
    Tally *at;
    size_t count;
} Shares;

static inline bool is_call(const Run *run, const Bits *calls, uint32_t span) {
    return bits_has(calls, span) && !(run->flags[span] & (SPAN_UNFINISHED | SPAN_FOLDED));
}

static const Group NO_CALLS = {.longest = -1,
                               .slowest = NONE,
                               .histogram = NONE,
                               .min = NAN,
                               .p50 = NAN,
                               .p99 = NAN,
                               .max = NAN,
                               .deviation = NAN};

static inline Group *group_at(Ops *ops, size_t index) {
    while (ops->groups.count <= index) vec_push(&ops->groups, NO_CALLS);
    return &ops->groups.at[index];
}

static inline Group *group_of(Tally *tally, uint32_t span) {
    return group_at(tally->ops, grouper_group(&tally->grouper, span));
}

static inline bool keep_counting(const Tally *tally, uint32_t span) {
    return span < tally->to && progress_step(tally->query->progress, TASK, span - tally->from, tally->to - tally->from);
}

static void add_extras(const Selection *selection, Group *group, uint32_t span) {
    const Run *run = selection->run;
    group->approximate |= run->flags[span] & SPAN_APPROXIMATE;
    group->unplaced |= (run->flags[span] & SPAN_UNPLACED) != 0;
    if (run->flags[span] & SPAN_WAITS) group->waiting += selected_self(selection, span);
    else if (run->flags[span] & SPAN_ASIDE) group->aside += selected_self(selection, span);

    if (span_is_aggregate(run, span)) {
        group->aggregated = true;
        group->calls += (uint64_t)run->aggregates.calls[span] - 1;
    }
}

/* The call that a folded span is part of, or NONE. Runs of folded spans are climbed once. */
static uint32_t unfolded(Tally *tally, uint32_t span) {
    const Run *run = tally->query->run;
    uint32_t call = span;
    while (call != NONE && run->flags[call] & SPAN_FOLDED)
        call = call == tally->last_folded ? tally->last_unfolded : run->parent[call];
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
    group->self += selected_self(selection, span);
    if (selection->run->flags[span] & SPAN_WAITS) group->waiting += selected_self(selection, span);
}

static void add_calls(void *shares, size_t share) {
    Tally *tally = (Tally *)shares + share;
    const Selection *selection = tally->query->selection;
    const Run *run = selection->run;
    VEC(OpenCall) open = {0};
    for (uint32_t span = tally->from; keep_counting(tally, span); span++) {
        /* NONE + 1 is 0, so a root closes every open call. */
        while (open.count && vec_last(&open).span >= run->parent[span] + 1)
            tally->ops->groups.at[open.at[--open.count].group].open--;
        if (run->flags[span] & SPAN_FOLDED) add_folded(tally, span);
        if (!is_call(run, tally->calls, span)) continue;
        Group *group = group_of(tally, span);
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
        if (span + 1 < run->span_count && run->parent[span + 1] == span) {
            group->open++;
            vec_push(&open, (OpenCall){span, (uint32_t)(group - tally->ops->groups.at)});
        }
    }
    vec_free(&open);
}

/* Each share starts at a root. Groups that are numbered as they are met, or that are many, are not divided. */
static Shares divide(Tally *whole) {
    enum { LEAST_SHARE = 25000, LEAST_CALLS_PER_GROUP = 64 };
    const Run *run = whole->query->run;
    size_t least = MAX(LEAST_SHARE, (size_t)whole->grouper.site_groups * LEAST_CALLS_PER_GROUP);
    size_t count = MIN(parallel_threads(), run->span_count / least);
    if (count < 2 || whole->grouper.others.count || run_is_aggregated(run)) return (Shares){whole, 1};
    Shares shares = {xmalloc(count, sizeof(Tally)), count};
    for (uint32_t i = 0, span = 0; i < count; i++) {
        Tally *share = &shares.at[i];
        *share = *whole;
        share->ops = xcalloc(1, sizeof(Ops));
        share->from = span;
        span = MAX(span, (uint32_t)((size_t)run->span_count * (i + 1) / count));
        while (span < run->span_count && run->parent[span] != NONE) span++;
        share->to = span;
    }
    return shares;
}

static void shares_free(Shares shares) {
    if (shares.count == 1) return;
    for (size_t i = 0; i < shares.count; i++) ops_free(shares.at[i].ops);
    free(shares.at);
}

/* False when it was called off. */
static bool for_each_share(Shares shares, void (*job)(void *, size_t)) {
    parallel_for(shares.count, job, shares.at);
    return !progress_cancelled(shares.at->query->progress);
}

static void add_share(Ops *ops, const Ops *share) {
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
        if (part->longest <= group->longest) continue;
        group->longest = part->longest;
        group->slowest = part->slowest;
    }
}

/* Returns the chosen device work that no call launched, as a group of its own. */
static Group add_device_time(Tally *tally) {
    const Selection *selection = tally->query->selection;
    const Run *run = selection->run;
    Group unattributed = NO_CALLS;
    for (uint32_t span = 0; run_has_launches(run) && span < run->span_count; span++) {
        if (!span_is_work(run, span)) {
            if (run->launches.device[span] && is_call(run, tally->calls, span))
                group_of(tally, span)->device += selected_device(selection, span);
            continue;
        }
        uint32_t owner = unfolded(tally, span_caller(run, span));
        if (owner != NONE && is_call(run, tally->calls, owner))
            group_of(tally, owner)->self_device += selected_device(selection, span);
        if (!is_call(run, tally->calls, span)) continue;
        Group *group = group_of(tally, span);
        group->self_device = group->device += selected_duration(selection, span);
        if (owner != NONE) continue;
        unattributed.calls++;
        unattributed.self_device = unattributed.device += selected_duration(selection, span);
    }
    return unattributed;
}

static void add_loans(Tally *tally) {
    const Run *run = tally->query->run;

    for (size_t i = 0; i < run->loans.count; i++) {
        uint32_t call = unfolded(tally, run->loans.at[i].span);
        if (call != NONE && is_call(run, tally->calls, call))
            group_of(tally, call)->lent += selected_loan(tally->query->selection, &run->loans.at[i]);
    }
}

/* Grows in step with the logarithm, and costs far less. */
static inline int64_t log_scale(double value) {
    float rough = (float)(value + 1);
    int32_t bits = 0;
    memcpy(&bits, &rough, sizeof bits);
    return bits;
}

static void fill_bins(Histogram *histogram, const Ticks *values, size_t count, double low, double high) {
    int64_t base = log_scale(low);
    double scale = HISTOGRAM_BINS / (double)(log_scale(high) - base + 1);
    for (size_t i = 0; i < count; i++) {
        int bin = (int)((double)(log_scale((double)values[i]) - base) * scale);
        histogram->bins[CLAMP(bin, 0, HISTOGRAM_BINS - 1)]++;
    }
}

enum { GROUP_JOBS = 64 };

static void spread_group(const Tally *tally, Group *group, Ticks *values, size_t count) {
    double squares = 0;
    Ticks least = INT64_MAX;
    for (size_t i = 0; i < count; i++) {
        squares += ((double)values[i] - group->avg) * ((double)values[i] - group->avg);
        least = MIN(least, values[i]);
    }
    group->min = (double)least;
    group->max = (double)group->longest;
    group->deviation = sqrt(squares / (double)count);
    size_t middle = count / 2;
    group->p50 = (double)select_nth(values, count, middle);
    group->p99 = (double)select_nth(values + middle, count - middle, count * 99 / 100 - middle);
    if (group->histogram == NONE) return;
    Histogram *histogram = &tally->ops->histograms.at[group->histogram];
    *histogram = (Histogram){.low = query_time(tally->query, group->min), .high = query_time(tally->query, group->max)};
    fill_bins(histogram, values, count, group->min, group->max);
}

/* Once the durations are listed, each group's end where the last share's next_duration points. */
static void spread_some_groups(void *context, size_t job) {
    const Tally *tally = context;
    if (!progress_report(tally->query->progress, "Finding percentiles", (double)job / GROUP_JOBS)) return;
    for (size_t i = job; i < tally->ops->groups.count; i += GROUP_JOBS) {
        Group *group = &tally->ops->groups.at[i];
        if (group->calls && !group->aggregated)
            spread_group(tally, group, tally->durations + tally->next_duration[i] - group->calls, group->calls);
    }
}

static void list_durations(void *shares, size_t share) {
    Tally *tally = (Tally *)shares + share;
    const Query *query = tally->query;
    for (uint32_t span = tally->from; keep_counting(tally, span); span++) {
        if (!is_call(query->run, tally->calls, span)) continue;
        uint32_t group = grouper_group(&tally->grouper, span);
        if (!run_is_aggregated(query->run) || !tally->ops->groups.at[group].aggregated)
            tally->durations[tally->next_duration[group]++] = selected_duration(query->selection, span);
    }
}

static bool add_spreads(Tally *tally, Shares shares) {
    Ops *ops = tally->ops;
    size_t groups = ops->groups.count, total = 0, *next = xmalloc(groups * shares.count, sizeof *next);
    for (size_t i = 0; i < groups; i++) {
        Group *group = &ops->groups.at[i];
        for (size_t s = 0; s < shares.count; s++) {
            next[s * groups + i] = total;
            total += group->aggregated ? 0 : group_at(shares.at[s].ops, i)->calls;
        }
        if (tally->query->on_screen && group->calls > 1 && !group->aggregated)
            group->histogram = (uint32_t)ops->histograms.count++;
    }
    ops->histograms.at = xcalloc(ops->histograms.count, sizeof(Histogram));
    tally->durations = xmalloc(total, sizeof *tally->durations);
    for (size_t s = 0; s < shares.count; s++) {
        shares.at[s].durations = tally->durations;
        tally->next_duration = shares.at[s].next_duration = next + s * groups;
    }
    bool ok = for_each_share(shares, list_durations);
    if (ok) parallel_for_items(total, GROUP_JOBS, spread_some_groups, tally);
    free(tally->durations);
    free(next);
    return ok && !progress_cancelled(tally->query->progress);
}

/* Pools the statistics that the file gives, weighting each region by its calls. */
static void pool_aggregates(Tally *tally) {
    const Run *run = tally->query->run;
    const Aggregates *given = &run->aggregates;
    for (size_t i = 0; i < tally->ops->groups.count; i++) {
        Group *group = &tally->ops->groups.at[i];
        if (group->aggregated && group->calls) group->avg = group->deviation = 0;
    }
    for (int pass = 0; pass < 2; pass++) {
        FOR_BITS (span, tally->calls) {
            if (!is_call(run, tally->calls, span)) continue;
            Group *group = group_of(tally, span);
            bool single = !span_is_aggregate(run, span);
            double share = (single ? 1 : given->calls[span]) / (double)group->calls,
                   mean = single ? (double)run->duration[span] : given->mean[span];
            if (!group->aggregated || !(share > 0)) continue;
            if (pass == 0) group->avg += share * mean;
            else group->deviation += share * (pow(single ? 0 : given->deviation[span], 2) + pow(mean - group->avg, 2));
            group->min = fmin(group->min, single ? mean : given->min[span]);
            group->max = fmax(group->max, single ? mean : given->max[span]);
        }
    }
    for (size_t i = 0; i < tally->ops->groups.count; i++)
        if (tally->ops->groups.at[i].aggregated)
            tally->ops->groups.at[i].deviation = sqrt(tally->ops->groups.at[i].deviation);
}

static void average_metrics(Tally *tally) {
    const Run *run = tally->query->run;
    Ops *ops = tally->ops;
    for (size_t i = 0; i < run->keys.count; i++)
        if (run->keys.at[i]->kind == KEY_METRIC) vec_push(&ops->metric_keys, run->keys.at[i]);
    size_t metrics = ops->metric_keys.count, cells = (ops->groups.count + 1) * metrics;
    ops->metric_means = xcalloc(cells, sizeof *ops->metric_means);
    double *weights = xcalloc(cells, sizeof *weights);
    for (uint32_t span = 0; metrics && span < run->span_count; span++) {
        if (!is_call(run, tally->calls, span)) continue;
        size_t cell = grouper_group(&tally->grouper, span) * metrics;
        double calls = span_calls(run, span);
        for (size_t m = 0; m < metrics; m++, cell++) {
            double value = ops->metric_keys.at[m]->numbers[span];
            if (isnan(value)) continue;
            ops->metric_means[cell] += value * calls;
            weights[cell] += calls;
        }
    }
    for (size_t cell = 0; cell < cells; cell++)
        ops->metric_means[cell] = weights[cell] > 0 ? ops->metric_means[cell] / weights[cell] : NAN;
    free(weights);
}

/* Keeps the groups that have a call in `sites`, or any call when that is NULL. */
static void keep_groups(Ops *ops, const Run *run, const Bits *sites) {
    size_t kept = 0, metrics = ops->metric_keys.count;
    for (size_t i = 0; i < ops->groups.count; i++) {
        uint32_t span = ops->groups.at[i].slowest;
        if (span == NONE ? !ops->groups.at[i].calls : sites && !bits_has(sites, run->site[span])) continue;
        memmove(ops->metric_means + kept * metrics, ops->metric_means + i * metrics, metrics * sizeof(double));
        ops->groups.at[kept++] = ops->groups.at[i];
    }
    ops->groups.count = kept;
}

static Ops *count_groups(const Query *query, const KeyList *keys, bool spreads, Error *error) {
    Tally tally = {.query = query,
                   .calls = &query->selection->spans,
                   .ops = xcalloc(1, sizeof(Ops)),
                   .to = query->run->span_count,
                   .last_folded = NONE};
    Ops *ops = tally.ops;
    ops->keys = *keys;
    grouper_init(&tally.grouper, query->run, keys);
    Bits warm = query->skip_first ? calls_after_warm_up(query, &tally.grouper) : (Bits){0};
    if (warm.words) tally.calls = &warm;
    Shares shares = divide(&tally);
    bool ok = for_each_share(shares, add_calls);
    for (size_t i = 0; shares.count > 1 && i < shares.count; i++) add_share(ops, shares.at[i].ops);
    for (size_t i = 0; i < ops->groups.count; i++) {
        Group *group = &ops->groups.at[i];
        group->avg = group->calls ? (double)((long double)group->total / (long double)group->calls) : NAN;
    }
    ok = ok && (!spreads || add_spreads(&tally, shares));
    shares_free(shares);
    if (ok) {
        Group unattributed = add_device_time(&tally);
        add_loans(&tally);
        if (run_is_aggregated(query->run)) pool_aggregates(&tally);
        average_metrics(&tally);
        vec_push(&ops->groups, unattributed);
        keep_groups(ops, query->run, NULL);
    }
    bits_free(&warm);
    grouper_free(&tally.grouper);
    if (ok || fail_cancelled(error)) return ops;
    ops_free(ops);
    return NULL;
}

static Ops *narrowed(const Ops *whole, const Selection *selection) {
    Ops *ops = xmemdup(whole, 1, sizeof *whole);
    ops->groups.at = xmemdup(whole->groups.at, whole->groups.count, sizeof(Group));
    ops->histograms.at = xmemdup(whole->histograms.at, whole->histograms.count, sizeof(Histogram));
    ops->metric_keys.at = xmemdup((const void *)whole->metric_keys.at, whole->metric_keys.count, sizeof(const Key *));
    ops->metric_means = xmemdup(whole->metric_means, whole->groups.count * whole->metric_keys.count, sizeof(double));
    keep_groups(ops, selection->run, &selection->sites);
    return ops;
}

static bool can_narrow(const Query *query, const KeyList *keys, const Ops *whole) {
    if (!whole || query->skip_first || whole->keys.count != keys->count ||
        memcmp((const void *)whole->keys.at, (const void *)keys->at, keys->count * sizeof(const Key *)) != 0)
        return false;
    /* The unattributed row mixes sites. */
    if (query->selection->filtered && whole->groups.count && vec_last(&whole->groups).slowest == NONE) return false;
    return selects_whole_groups(query, keys);
}

Ops *ops_compute(const Query *query, bool spreads, Error *error) {
    KeyList keys;
    if (!grouping_keys(&keys, query, error)) return NULL;
    Ops **cached = query->cache ? &query->cache->ops[spreads] : NULL;
    if (cached && can_narrow(query, &keys, *cached)) return narrowed(*cached, query->selection);
    Ops *ops = count_groups(query, &keys, spreads, error);
    if (!ops || !cached || !selection_is_whole(query->selection) || query->skip_first) return ops;
    ops_free(*cached);
    *cached = ops;
    return narrowed(ops, query->selection);
}

void ops_free(Ops *ops) {
    if (!ops) return;
    vec_free(&ops->groups);
    vec_free(&ops->histograms);
    vec_free(&ops->metric_keys);
    free(ops->metric_means);
    free(ops);
}

Histogram ops_histogram(const Query *query, const Ops *ops, uint32_t span, Time low, Time high) {
    const Run *run = query->run;
    Histogram histogram = {.low = low, .high = high};
    double low_ticks = (double)clock_ticks(run->clock, low), high_ticks = (double)clock_ticks(run->clock, high);
    if (span == NONE || span_is_aggregate(run, span) || !(low_ticks <= high_ticks)) return histogram;
    Grouper grouper;
    grouper_init(&grouper, query->run, &ops->keys);
    Bits warm = query->skip_first ? calls_after_warm_up(query, &grouper) : (Bits){0};
    const Bits *calls = warm.words ? &warm : &query->selection->spans;
    uint32_t group = grouper_group(&grouper, span);
    FOR_BITS (call, calls) {
        Ticks duration = selected_duration(query->selection, call);
        if (is_call(run, calls, call) && grouper_group(&grouper, call) == group)
            fill_bins(&histogram, &duration, 1, low_ticks, high_ticks);
    }
    bits_free(&warm);
    grouper_free(&grouper);
    return histogram;
}
