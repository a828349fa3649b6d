/* What may change in a row besides its time: the target that it ran on, and its counters. */
#include "stages.h"

#include <strings.h>

static const char MIXED[] = "(mixed)";

const Key *diff_target_key(const Diff *diff) {
    const Run *a = diff->query[0].run, *b = diff->query[1].run;

    if (a->family != b->family || !b->family->target_key) return NULL;
    return run_find_key(b, b->family->target_key);
}

/* Compilers write SEQUENTIAL or sequential. */
static bool same_target(const char *a, const char *b) { return strcasecmp(a, b) == 0; }

static void add_target(DiffSide *side, const char *target) {
    if (!target || !*target) return;

    if (!side->target) side->target = target;
    else if (!same_target(side->target, target)) side->target = MIXED;
}

static void find_targets_of_side(Diff *diff, int side) {
    const Query *query = &diff->query[side];
    const Key *key = run_find_key(query->run, query->run->family->target_key);
    Grouper grouper;
    Map row_of_group = {0};
    grouper_init(&grouper, query->run, &diff->ops[side]->keys);

    for (uint32_t i = 0; i < diff->rows.count; i++) {
        const DiffSide *own = &diff->rows.at[i].side[side];
        if (own->present) map_put(&row_of_group, grouper_group(&grouper, own->span), i);
    }

    Bits warm = query->skip_first ? calls_after_warm_up(query, &grouper) : (Bits){0};
    const Bits *calls = warm.words ? &warm : &query->selection->spans;
    FOR_BITS (span, calls) {
        uint32_t row = map_get(&row_of_group, grouper_group(&grouper, span));
        if (row == NONE) continue;

        add_target(&diff->rows.at[row].side[side], run_text(query->run, key_value(query->run, key, span)));
    }

    bits_free(&warm);
    map_free(&row_of_group);
    grouper_free(&grouper);
}

void diff_find_targets(Diff *diff) {
    if (!diff_target_key(diff)) return;

    for (int side = 0; side < 2; side++) find_targets_of_side(diff, side);
}

bool diff_changed_target(const DiffRow *row) {
    const char *before = row->side[0].target, *after = row->side[1].target;
    return before && after && !same_target(before, after);
}

static size_t place_of_counter(const Ops *ops, const char *name) {
    size_t place = 0;

    while (place < ops->metric_keys.count && !same_text(ops->metric_keys.at[place]->name, name)) place++;
    return place;
}

void diff_list_counters(Diff *diff) {
    const Family *family = diff->query[0].run->family;
    if (family != diff->query[1].run->family || !family->compares_metrics) return;

    for (int side = 0; side < 2; side++) {
        for (size_t i = 0; i < diff->ops[side]->metric_keys.count; i++) {
            const Key *key = diff->ops[side]->metric_keys.at[i];
            DiffCounter counter = {
                .key = key,
                .place = {place_of_counter(diff->ops[0], key->name), place_of_counter(diff->ops[1], key->name)}};

            bool is_listed = side == 1 && counter.place[0] < diff->ops[0]->metric_keys.count;
            if (!is_listed) vec_push(&diff->counters, counter);
        }
    }
}

double diff_counter_mean(const Diff *diff, const DiffRow *row, int side, const DiffCounter *counter) {
    const Ops *ops = diff->ops[side];
    assert(!diff->parents);

    if (!row->side[side].present || counter->place[side] == ops->metric_keys.count) return NAN;
    return ops->metric_means[row->side[side].group * ops->metric_keys.count + counter->place[side]];
}

bool diff_changed_counter(const Diff *diff, const DiffRow *row, const DiffCounter *counter) {
    double before = diff_counter_mean(diff, row, 0, counter), after = diff_counter_mean(diff, row, 1, counter);
    double least = MIN(fabs(before), fabs(after));

    return before != after && fabs(after - before) >= least * (SAME_BELOW - 1);
}
