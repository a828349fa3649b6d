/* What one row of a comparison says. */
#include "stages.h"

double diff_figure(const Diff *diff, const DiffSide *side) {
    if (!side->present) return 0;
    if (diff->stat == STAT_MIN && !isnan(side->min)) return side->min;
    if (diff->stat == STAT_P50 && !isnan(side->p50)) return side->p50;
    return diff->stat == STAT_TOTAL || side->calls == 0 ? side->total : side->avg;
}

Change change_between(const DiffRow *row, double before, double after, double limit) {
    if (!row->side[0].present) return CHANGE_ADDED;
    if (!row->side[1].present) return CHANGE_REMOVED;

    if (before == after || MAX(before, after) < MIN(before, after) * limit) return CHANGE_SAME;
    return after > before ? CHANGE_SLOWER : CHANGE_FASTER;
}

Change diff_change(const Diff *diff, const DiffRow *row) {
    double limit = row->within_noise ? NEVER_SAME_FROM : SAME_BELOW;
    return change_between(row, diff_figure(diff, &row->side[0]), diff_figure(diff, &row->side[1]), limit);
}

static double own_figure(const Diff *diff, const DiffSide *side) {
    return side->total > 0 ? diff_figure(diff, side) * side->self / side->total : 0;
}

double diff_contribution(const Diff *diff, const DiffRow *row) {
    const DiffSide *a = &row->side[0], *b = &row->side[1];
    if (diff->stat == STAT_TOTAL || a->calls == 0 || b->calls == 0) return b->self - a->self;
    return (own_figure(diff, b) - own_figure(diff, a)) * MIN(a->calls, b->calls);
}

bool diff_side_is_empty(const Diff *diff, int side) {
    for (size_t i = 0; i < diff->rows.count; i++)
        if (diff->rows.at[i].side[side].present) return false;
    return true;
}

const char *diff_row_name(const Diff *diff, const DiffRow *row) {
    int side = diff_named_side(row);
    Run *run = diff->query[side].run;
    if (row->label[side]) return run_text(run, row->label[side]);

    const KeyList *keys = &diff->ops[side]->keys;
    bool by_name = !keys->count || same_text(keys->at[0]->name, STABLE_NAME_KEY);
    return run_text(run, by_name ? span_slot(run, row->side[side].span, SITE_NAME)
                                 : key_text(run, keys->at[0], row->side[side].span));
}

const char *diff_ledger_name(const Diff *diff, int side, uint32_t ledger) {
    const Run *run = diff->query[side].run;
    bool same_family = diff->query[0].run->family == diff->query[1].run->family;

    if (ledger >= run->ledgers.count || diff->one_ledger_each || (!ledger && !same_family)) return NULL;
    return run_text(run, run->ledgers.at[ledger]);
}

const char *diff_row_ledger(const Diff *diff, const DiffRow *row) {
    int side = diff_named_side(row);
    return diff_ledger_name(diff, side, span_ledger(diff->query[side].run, row->side[side].span));
}
