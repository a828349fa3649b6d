/* Statistics for each group of calls: from the cache where it can and by counting where it cannot. */
#include "tracetop/query/ops.h"
#include "tally.h"
#include "tracetop/query/analysis.h"

static bool has_call_in(const Group *group, const Run *run, const Bits *sites) {
    if (group->slowest == NONE) return group->calls > 0;
    return !sites || bits_has(sites, run->site[group->slowest]);
}

/* Keeps the groups that have a call in `sites`, or any call when that is NULL. */
static void keep_groups(Ops *ops, const Run *run, const Bits *sites) {
    size_t metrics = ops->metric_keys.count;
    size_t kept = 0;

    for (size_t i = 0; i < ops->groups.count; i++) {
        if (!has_call_in(&ops->groups.at[i], run, sites)) continue;

        memmove(ops->metric_means + kept * metrics, ops->metric_means + i * metrics, metrics * sizeof(double));
        ops->groups.at[kept] = ops->groups.at[i];
        kept++;
    }
    ops->groups.count = kept;
}

/* False when it was called off. */
static bool fill_groups(Tally *tally, bool spreads) {
    const Run *run = tally->query->run;

    Shares shares = tally_divide(tally);
    bool ok = tally_calls(tally, shares);
    if (ok && spreads) ok = tally_spreads(tally, shares);
    shares_free(shares);
    if (!ok) return false;

    Group unattributed = tally_device_time(tally);
    tally_loans(tally);
    if (run_is_aggregated(run)) tally_aggregates(tally);
    tally_metrics(tally);

    vec_push(&tally->ops->groups, unattributed);
    keep_groups(tally->ops, run, NULL);
    return true;
}

static Ops *count_groups(const Query *query, const KeyList *keys, bool spreads, Error *error) {
    Ops *ops = xcalloc(1, sizeof *ops);
    ops->keys = *keys;

    Tally tally = {.query = query,
                   .calls = &query->selection->spans,
                   .ops = ops,
                   .to = query->run->span_count,
                   .last_folded = NONE};
    grouper_init(&tally.grouper, query->run, keys);

    Bits warm = {0};
    if (query->skip_first) {
        warm = calls_after_warm_up(query, &tally.grouper);
        tally.calls = &warm;
    }

    bool ok = fill_groups(&tally, spreads);
    bits_free(&warm);
    grouper_free(&tally.grouper);
    if (ok) return ops;

    (void)fail_cancelled(error);
    ops_free(ops);
    return NULL;
}

/* A copy with the groups whose sites are selected. */
static Ops *narrowed(const Ops *whole, const Selection *selection) {
    Ops *ops = xmemdup(whole, 1, sizeof *whole);
    vec_unshare(&ops->groups);
    vec_unshare(&ops->histograms);
    vec_unshare(&ops->metric_keys);
    ops->metric_means = xmemdup(whole->metric_means, whole->groups.count * whole->metric_keys.count, sizeof(double));

    keep_groups(ops, selection->run, &selection->sites);
    return ops;
}

static bool can_narrow(const Query *query, const KeyList *keys, const Ops *whole) {
    if (!whole || query->skip_first || !key_list_equals(&whole->keys, keys)) return false;

    /* The unattributed row mixes sites. */
    bool has_unattributed = whole->groups.count && vec_last(&whole->groups).slowest == NONE;
    if (query->selection->filtered && has_unattributed) return false;

    return selects_whole_groups(query, keys);
}

Ops *ops_compute(const Query *query, bool spreads, Error *error) {
    KeyList keys;
    if (!grouping_keys(&keys, query, error)) return NULL;
    if (run_stand_in(query->run)) return run_stand_in(query->run)->ops(query, &keys, spreads, error);
    if (!query->cache) return count_groups(query, &keys, spreads, error);

    Ops **cached = spreads ? &query->cache->ops_with_spreads : &query->cache->ops;
    if (can_narrow(query, &keys, *cached)) return narrowed(*cached, query->selection);

    Ops *ops = count_groups(query, &keys, spreads, error);
    bool of_every_call = selection_is_whole(query->selection) && !query->skip_first;
    if (!ops || !of_every_call) return ops;

    ops_free(*cached);
    *cached = ops;
    return narrowed(ops, query->selection);
}

void ops_free(Ops *ops) {
    if (!ops) return;

    vec_free(&ops->groups);
    vec_free(&ops->histograms);
    vec_free(&ops->rank_spreads);
    vec_free(&ops->metric_keys);
    free(ops->metric_means);
    free(ops);
}
