#include "tracetop/base/sort.h"
#include "tracetop/base/utf8.h"
#include "tracetop/query/diff.h"

enum { NAMED_ROWS = 3, NAME_COLUMNS = 32 };
#define ENOUGH_EXPLAINED 0.8

static const char *row_ledger(const Diff *diff, const DiffRow *row) {
    int side = diff_named_side(row);
    const Run *run = diff->query[side].run;
    if (!run->ledger || diff->one_ledger_each) return NULL;
    uint32_t ledger = span_ledger(run, row->side[side].span);
    return !ledger && diff->query[0].run->family != diff->query[1].run->family ? NULL
                                                                               : run_text(run, run->ledgers.at[ledger]);
}

static double side_wall(const Diff *diff, int side, const char *ledger) {
    const Run *run = diff->query[side].run;
    for (size_t i = 0; ledger && i < run->ledger_walls.count; i++)
        if (same_text(run_text(run, run->ledgers.at[i]), ledger))
            return diff_units(diff, side, (long double)run->ledger_walls.at[i]);
    return ledger && run->ledger_walls.count ? 0 : diff_units(diff, side, (long double)run->wall);
}

/* A ledger that one side lacks cannot be judged, and loses to any that can. */
static double worsening(const double *whole) { return whole[0] > 0 && whole[1] > 0 ? whole[1] / whole[0] : -1; }

static void judge_ledgers(Diff *diff) {
    bool by_wall = true, aggregated = false;
    for (int s = 0; s < 2; s++) {
        const Query *query = &diff->query[s];
        by_wall &= selection_is_whole(query->selection) && !query->skip_first && query->run->wall >= 0;
        aggregated |= query->run->aggregates.calls != NULL;
    }
    diff->basis = by_wall ? "wall" : aggregated ? "total" : "self";
    bool rivals = diff->query[0].run->ledger_walls.count && diff->query[1].run->ledger_walls.count;
    Strings seen = {0};
    for (size_t i = 0; i < MAX(diff->rows.count, 1); i++) {
        const char *ledger = diff->rows.count && (rivals || !by_wall) ? row_ledger(diff, &diff->rows.at[i]) : NULL;
        uint32_t known = strings_limit(&seen);
        if (intern_text(&seen, ledger ? ledger : "") < known) continue;
        double whole[2] = {0};
        for (int s = 0; s < 2; s++) {
            for (size_t r = 0; !by_wall && r < diff->rows.count; r++) {
                const DiffRow *row = &diff->rows.at[r];
                if (same_text(row_ledger(diff, row), ledger))
                    whole[s] += aggregated ? row->side[s].total : row->side[s].self;
            }
            if (by_wall) whole[s] = side_wall(diff, s, ledger);
        }
        if (i && worsening(whole) <= worsening(diff->whole)) continue;
        memcpy(diff->whole, whole, sizeof whole);
        diff->ledger = ledger;
    }
    strings_free(&seen);
}

/* The rows that moved the way the whole did, within the ledger of the one that moved most. */
static IndexList leading_rows(const Diff *diff, double direction, double *all) {
    const char *ledger = diff->ledger;
    double most = 0;
    for (size_t i = 0; !diff->ledger && i < diff->rows.count; i++) {
        double part = direction * diff_contribution(diff, &diff->rows.at[i]);
        if (part > most) ledger = row_ledger(diff, &diff->rows.at[i]);
        most = MAX(most, part);
    }
    IndexList rows = {0};
    VEC(int64_t) keys = {0};
    for (uint32_t i = 0; i < diff->rows.count; i++) {
        double part = direction * diff_contribution(diff, &diff->rows.at[i]);
        if (!(part > 0) || !same_text(row_ledger(diff, &diff->rows.at[i]), ledger)) continue;
        *all += part;
        if (diff_change(diff, &diff->rows.at[i]) == CHANGE_SAME) continue;
        vec_push(&rows, i);
        vec_push(&keys, (int64_t)MAX(-part * 16, -9e18));
    }
    sort_by_key(keys.at, rows.at, rows.count, NULL, NULL);
    vec_free(&keys);
    return rows;
}

static void explain(const Diff *diff, double direction, Text *text) {
    double all = 0, explained = 0;
    IndexList rows = leading_rows(diff, direction, &all);
    Text names = {0};
    for (size_t i = 0; i < MIN(rows.count, NAMED_ROWS) && explained < all * ENOUGH_EXPLAINED; i++) {
        const DiffRow *row = &diff->rows.at[rows.at[i]];
        const char *name = diff_row_name(diff, row);
        explained += direction * diff_contribution(diff, row);
        if (i) text_add(&names, ", ");
        text_fit_name(&names, name ? name : "-", NAME_COLUMNS, diff->query[0].ascii);
    }
    if (rows.count)
        text_printf(text, "; %.0f%% of the %s is in %s", percent_of(explained, all),
                    direction > 0 ? "increase" : "decrease", text_str(&names));
    else text_add(text, "; no row stands out from the noise");
    vec_free(&names);
    vec_free(&rows);
}

static uint32_t count_sequence(const Query *query) {
    const char *name = query->run->family->sequence_key;
    const Key *key = NULL;
    Error ignored;
    if (!name || !run_key(query->run, name, NULL, &key, &ignored) || !key) return 0;
    Bits seen = bits_new(strings_limit(&query->run->strings), false);
    FOR_BITS (span, &query->selection->spans) bits_add(&seen, key_value(query->run, key, span));
    bits_remove(&seen, NO_STR);
    uint32_t count = bits_count(&seen);
    bits_free(&seen);
    return count;
}

static void add_cautions(Diff *diff) {
    const Family *a = diff->query[0].run->family, *b = diff->query[1].run->family;
    Location nowhere = {0};
    if (a != b) {
        warn(&diff->warnings, WARN_MIXED, nowhere, "A is %s and B is %s: rows are matched by name alone.", a->title,
             b->title);
        return;
    }
    uint32_t in_a = count_sequence(&diff->query[0]), in_b = count_sequence(&diff->query[1]);
    if (in_a != in_b)
        warn(&diff->warnings, WARN_CALL_COUNT, nowhere, "A has %u %s and B has %u%s.", in_a,
             in_a == 1 ? a->sequence_key : a->sequence_noun, in_b,
             diff->stat == STAT_TOTAL ? ": totals grow with length, so try --stat avg" : "");
}

void diff_judge(Diff *diff) {
    judge_ledgers(diff);
    add_cautions(diff);
    double delta = diff->whole[1] - diff->whole[0];
    Text text = {0};
    if (diff_side_is_empty(diff, 0) || diff_side_is_empty(diff, 1)) {
        text_printf(&text, "%s has no spans to compare", diff_side_is_empty(diff, 0) ? "A" : "B");
    } else {
        if (delta == 0) text_add(&text, "B takes as long as A");
        else
            text_printf(&text, "B is %s %s", label_time(diff_time(diff, fabs(delta))).text,
                        delta > 0 ? "slower" : "faster");
        text_add(&text, " (");
        if (delta != 0 && diff->whole[0] > 0) text_printf(&text, "%+.1f%% ", percent_of(delta, diff->whole[0]));
        text_printf(&text, "%s%s%s time)", diff->ledger ? diff->ledger : "", diff->ledger ? " " : "", diff->basis);
        explain(diff, delta < 0 ? -1 : 1, &text);
    }
    text_char(&text, '.');
    diff->headline = text_take(&text);
}
