/* What a headline goes on to say after the verdict: changes of target, counters, numbers and model. */
#include "stages.h"
#include "tracetop/base/utf8.h"

enum { NAME_COLUMNS = 32, COUNTERS_SAID = 2 };

typedef bool (*RowTest)(const Diff *diff, const DiffRow *row);

typedef struct {
    const DiffRow *chief; /* whose own time changed most; NULL if there is none */
    size_t count;
} FoundRows;

static FoundRows find_rows(const Diff *diff, RowTest passes) {
    FoundRows found = {0};

    for (size_t i = 0; i < diff->rows.count; i++) {
        const DiffRow *row = &diff->rows.at[i];
        if (!passes(diff, row)) continue;

        found.count++;
        if (!found.chief || fabs(diff_contribution(diff, row)) > fabs(diff_contribution(diff, found.chief)))
            found.chief = row;
    }
    return found;
}

static void add_name(const Diff *diff, const char *name, Text *text) {
    text_fit_name(text, name ? name : "-", NAME_COLUMNS, diff->query[0].ascii);
}

/* 0 unless it is worth saying. A counter that reads 0 may just have been held by an enclosing region. */
static double counter_factor(const Diff *diff, const DiffRow *row, const DiffCounter *counter) {
    double before = diff_counter_mean(diff, row, 0, counter), after = diff_counter_mean(diff, row, 1, counter);

    if (!(before > 0 && after > 0) || !diff_changed_counter(diff, row, counter)) return 0;
    return MAX(before, after) / MIN(before, after);
}

/* The counter that changed by the largest factor among those not yet `said`, or NONE. */
static uint32_t next_counter(const Diff *diff, const DiffRow *row, const Bits *said) {
    uint32_t chosen = NONE;
    double largest = 0;

    for (uint32_t i = 0; i < diff->counters.count; i++) {
        double factor = counter_factor(diff, row, &diff->counters.at[i]);
        if (bits_has(said, i) || factor <= largest) continue;

        chosen = i;
        largest = factor;
    }
    return chosen;
}

/* "CYCLES 3.00 M to 300 k (0.10x)" */
static void describe_counter(const Diff *diff, const DiffRow *row, const DiffCounter *counter, Text *text) {
    double before = diff_counter_mean(diff, row, 0, counter), after = diff_counter_mean(diff, row, 1, counter);

    add_name(diff, diff_counter_title(counter), text);
    text_printf(text, " %s to %s (", label_quantity(before).text, label_quantity(after).text);
    cell_format(number_cell(after / before), TYPE_RATIO, text);
    text_char(text, ')');
}

static void describe_counters(const Diff *diff, const DiffRow *row, Text *text) {
    Bits said = bits_new((uint32_t)diff->counters.count, false);

    for (int i = 0; i < COUNTERS_SAID; i++) {
        uint32_t counter = next_counter(diff, row, &said);
        if (counter == NONE) break;

        if (i > 0) text_add(text, ", ");
        describe_counter(diff, row, &diff->counters.at[counter], text);
        bits_add(&said, counter);
    }
    bits_free(&said);
}

static bool changed_target(const Diff *diff, const DiffRow *row) {
    (void)diff;
    return diff_changed_target(row);
}

static void remark_on_targets(const Diff *diff, FoundRows moved, Text *text) {
    const DiffRow *row = moved.chief;
    Text counters = {0};
    describe_counters(diff, row, &counters);

    text_char(text, ' ');
    add_name(diff, diff_row_name(diff, row), text);
    text_printf(text, " went from %s to %s", row->side[0].target, row->side[1].target);
    if (counters.count) text_printf(text, "; per call, %s", text_str(&counters));
    text_char(text, '.');

    size_t others = moved.count - 1;
    if (others) text_printf(text, " %zu more row%s changed %s.", others, plural(others), diff_target_key(diff)->name);
    vec_free(&counters);
}

static void remark_on_counters(const Diff *diff, const DiffRow *row, Text *text) {
    Text counters = {0};
    describe_counters(diff, row, &counters);

    if (counters.count) {
        text_add(text, " Per call of ");
        add_name(diff, diff_row_name(diff, row), text);
        text_printf(text, ": %s.", text_str(&counters));
    }

    vec_free(&counters);
}

static bool disagrees(const Diff *diff, const DiffRow *row) { return diff_change(diff, row) != CHANGE_SAME; }

static bool opposes_verdict(const Diff *diff, const DiffRow *row) {
    const Judged *verdict = diff->judged.at;
    return disagrees(diff, row) && diff_contribution(diff, row) * (verdict->side[1] - verdict->side[0]) < 0;
}

/* For a comparison in which each side is one model, and has a row. */
static const char *model_of_side(const Diff *diff, int side) {
    const Run *run = diff->query[side].run;
    return run_text(run, run->ledgers.at[span_ledger(run, diff->ops[side]->groups.at[0].slowest)]);
}

/* The verdict names only the rows that moved its way, but one that moved against it is as much a disagreement. */
static void remark_on_models(const Diff *diff, Text *text) {
    const char *first = model_of_side(diff, 0), *second = model_of_side(diff, 1);
    if (diff->query[0].run != diff->query[1].run || same_text(first, second)) return;

    text_printf(text, " %s and %s differ by %.0f%% or more in %zu of %zu row%s", first, second, (SAME_BELOW - 1) * 100,
                find_rows(diff, disagrees).count, diff->rows.count, plural(diff->rows.count));

    const DiffRow *opposed = find_rows(diff, opposes_verdict).chief;
    if (opposed && diff->stat == STAT_TOTAL) {
        text_add(text, "; ");
        add_name(diff, diff_row_name(diff, opposed), text);
        text_add(text, " goes the other way (");
        cell_format(time_cell(diff_time(diff, diff_contribution(diff, opposed))), TYPE_DELTA, text);
        text_char(text, ')');
    }
    text_char(text, '.');
}

void diff_add_remarks(const Diff *diff, const DiffRow *blamed, Text *text) {
    FoundRows moved = find_rows(diff, changed_target);

    if (moved.chief) remark_on_targets(diff, moved, text);
    else if (blamed) remark_on_counters(diff, blamed, text);

    if (blamed && diff->rows.count > 1 && run_is_aggregated(diff->query[0].run) &&
        run_is_aggregated(diff->query[1].run))
        text_add(text, " Totals count a nested region again in those around it.");
    if (diff->one_ledger_each) remark_on_models(diff, text);
}

char *diff_renumbering_note(const Diff *diff) {
    if (diff->parents) return NULL; /* a node's span may stand for many regions */

    FoundRows found = find_rows(diff, diff_was_renumbered);
    if (!found.chief) return NULL;

    Text text = {0};
    add_name(diff, diff_row_name(diff, found.chief), &text);
    text_printf(&text, " is matched by name: its %s went from %s to %s.", diff->query[1].run->family->renumbered_key,
                diff_region_number(diff, found.chief, 0), diff_region_number(diff, found.chief, 1));

    size_t others = found.count - 1;
    if (others) text_printf(&text, " The same goes for %zu more row%s.", others, plural(others));
    return text_take(&text);
}
