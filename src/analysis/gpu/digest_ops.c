/* Pools the ops that digests state. */
#include "digest_parts.h"
#include "tracetop/base/sort.h"

/* The rows of one group, as a list through `next`. */
typedef struct {
    const Query *query;
    const Digest *digest;
    uint32_t *next;  /* by span */
    uint32_t *ranks; /* by span: its rank's number */
    size_t rank_count;
    uint64_t bins[DIGEST_BINS];
    Ticks *totals;   /* by rank */
    uint32_t *marks; /* by rank: the first span of the last group that it had a share of */
} Pool;

static const DigestOp *op_of(const Pool *pool, uint32_t span) {
    assert(pool->digest && pool->digest->ops.at);
    return &pool->digest->ops.at[digest_row(pool->query->run, span, FOR_OP)];
}

static void add_sums(Group *group, const DigestOp *op) {
    group->calls += op->calls;
    group->total += op->total;
    group->self += op->self;
    group->inner += op->inner;
    group->device += op->device;
    group->self_device += op->self_device;
    group->waiting += op->waiting;
    group->aside += op->aside;
    group->lent += op->lent;
    group->approximate |= op->is_approximate;
}

static Group sum_rows(const Pool *pool, uint32_t first) {
    Group group = NO_CALLS;
    group.avg = NAN;

    for (uint32_t span = first; span != NONE; span = pool->next[span]) {
        const DigestOp *op = op_of(pool, span);
        add_sums(&group, op);
        if (op->is_unattributed) continue;

        group.min = fmin(group.min, (double)op->least);
        if (op->most <= group.longest) continue;

        group.longest = op->most;
        group.slowest = span;
    }
    if (group.slowest == NONE) return group;

    group.max = (double)group.longest;
    group.avg = (double)((long double)group.total / (long double)group.calls);
    return group;
}

/* The duration that has `below` calls before it. */
static double percentile(const Pool *pool, const Group *group, uint32_t bin, uint64_t below) {
    if (below == 0) return group->min;
    if (below + 1 == group->calls) return group->max;

    for (uint64_t seen = pool->bins[bin]; seen <= below; seen += pool->bins[bin]) bin++;
    double middle = bin ? pow(DIGEST_BIN_RATIO, bin - 0.5) : 0;
    return CLAMP(middle, group->min, group->max);
}

static void find_spread(Pool *pool, uint32_t first, Group *group) {
    uint32_t low = DIGEST_BINS - 1, high = 0;
    long double squares = 0;

    for (uint32_t span = first; span != NONE; span = pool->next[span]) {
        const DigestOp *op = op_of(pool, span);
        long double distance = (long double)op->total / op->calls - group->avg;
        squares += op->calls * ((long double)op->deviation * op->deviation + distance * distance);

        for (size_t i = op->first_bin; i < op->first_bin + op->bins; i++) {
            BinCount counted = pool->digest->bins.at[i];
            pool->bins[counted.bin] += counted.count;
            low = MIN(low, (uint32_t)counted.bin);
            high = MAX(high, (uint32_t)counted.bin);
        }
    }

    group->deviation = (double)sqrtl(squares / (long double)group->calls);
    group->p50 = percentile(pool, group, low, group->calls / 2);
    group->p99 = percentile(pool, group, low, group->calls * 99 / 100);
    group->has_binned_percentiles = group->calls > 2 && group->min < group->max;
    memset(pool->bins + low, 0, (high - low + 1) * sizeof *pool->bins);
}

/* Among the ranks that have the op. */
static RankSpread spread_over_ranks(const Pool *pool, uint32_t first) {
    IndexList spans = {0};
    for (uint32_t span = first; span != NONE; span = pool->next[span]) {
        uint32_t rank = pool->ranks[span];
        if (pool->marks[rank] != first) {
            pool->marks[rank] = first;
            pool->totals[rank] = 0;
            vec_push(&spans, span);
        }
        pool->totals[rank] = MIN(pool->totals[rank] + op_of(pool, span)->total, TICK_LIMIT);
    }

    RankSpread spread = {.ranks = (uint32_t)spans.count, .least = INT64_MAX, .most = -1};
    Ticks *totals = xmalloc(spans.count, sizeof *totals);
    for (size_t i = 0; i < spans.count; i++) {
        totals[i] = pool->totals[pool->ranks[spans.at[i]]];
        if (totals[i] > spread.most) spread.span_of_most = spans.at[i];
        spread.least = MIN(spread.least, totals[i]);
        spread.most = MAX(spread.most, totals[i]);
    }
    spread.median = upper_median(totals, spans.count);

    free(totals);
    vec_free(&spans);
    return spread;
}

/* Returns each group's first span, with the unattributed work last. */
static IndexList list_rows(Pool *pool, const KeyList *keys) {
    const Selection *selection = pool->query->selection;
    Run *run = pool->query->run;
    OpScope scope = selection->steps ? OF_STEPS : OF_WHOLE;
    IndexList firsts = {0};
    uint32_t unattributed = NONE;
    Map places = {0}, ranks = {0};
    Grouper grouper;
    grouper_init(&grouper, run, keys);

    /* Backwards, so that each list is in the order of the ranks. */
    for (size_t i = run->span_tracks.count; i > 0; i--) {
        const Track *track = &run->tracks.at[run->span_tracks.at[i - 1]];
        uint32_t rank = map_number(&ranks, rank_identity(track));

        FOR_BITS_IN (span, &selection->spans, track->first, track->end) {
            if (digest_row(run, span, FOR_OP) == NONE || !(op_of(pool, span)->scope & scope)) continue;

            uint32_t *first = &unattributed;
            if (!op_of(pool, span)->is_unattributed) {
                uint32_t place = map_number(&places, grouper_group(&grouper, span));
                if (place >= firsts.count) vec_push(&firsts, NONE);
                first = &firsts.at[place];
            }
            pool->next[span] = *first;
            pool->ranks[span] = rank;
            *first = span;
        }
    }

    if (unattributed != NONE) vec_push(&firsts, unattributed);
    pool->rank_count = ranks.count;
    grouper_free(&grouper);
    map_free(&places);
    map_free(&ranks);
    return firsts;
}

static bool check_question(const Query *query, const KeyList *keys, Error *error) {
    const Run *run = query->run;
    bool is_by_name =
        key_list_has(keys, run_find_key(run, "name")) || key_list_has(keys, run_find_key(run, STABLE_NAME_KEY));

    if (selection_uses(query->selection, "step") || key_list_has(keys, run_find_key(run, "step")) || query->skip_first)
        return fail(error,
                    "%s: a digest has each op's totals, and cannot tell its steps or calls apart; open the traces",
                    run->name);
    return is_by_name ||
           fail(error, "%s: a digest does not keep which op called which, so its rows are by name", run->name);
}

Ops *digest_ops(const Query *query, const KeyList *keys, bool spreads, Error *error) {
    const Run *run = query->run;
    if (!check_question(query, keys, error)) return NULL;

    Pool pool = {.query = query,
                 .digest = run_digest(run),
                 .next = xmalloc(run->span_count, sizeof *pool.next),
                 .ranks = xmalloc(run->span_count, sizeof *pool.ranks)};
    IndexList firsts = list_rows(&pool, keys);
    pool.totals = xmalloc(pool.rank_count, sizeof *pool.totals);
    pool.marks = xmalloc(pool.rank_count, sizeof *pool.marks);
    memset(pool.marks, 0xFF, pool.rank_count * sizeof *pool.marks);

    Ops *ops = xcalloc(1, sizeof *ops);
    ops->keys = *keys;
    bool over_ranks = spreads && pool.rank_count > 1 && !key_list_has(keys, run_find_key(run, "rank"));

    for (size_t i = 0; i < firsts.count; i++) {
        Group group = sum_rows(&pool, firsts.at[i]);
        if (spreads && group.slowest != NONE) find_spread(&pool, firsts.at[i], &group);
        if (over_ranks) vec_push(&ops->rank_spreads, spread_over_ranks(&pool, firsts.at[i]));
        vec_push(&ops->groups, group);
    }

    vec_free(&firsts);
    free(pool.next);
    free(pool.ranks);
    free(pool.totals);
    free(pool.marks);
    return ops;
}
