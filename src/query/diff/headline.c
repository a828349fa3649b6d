/* A comparison's verdict in words, and the rows that account for it. */
#include "stages.h"
#include "tracetop/base/sort.h"
#include "tracetop/base/utf8.h"

enum { NAMED_ROWS = 3, NAME_COLUMNS = 32, SHAPE_COLUMNS = 40, FIGURES_SAID = 3 };
#define ENOUGH_EXPLAINED 0.8
#define WORTH_NAMING 0.2

static double change_of(const Judged *judged) { return judged->side[1] - judged->side[0]; }

/* The rows, and the time of each, that a change is sought in. */
typedef enum {
    HOST_WORK,
    HOST_CALLS, /* with all that they call, which a filter may have left out */
    DEVICE_WORK,
    DEVICE_WORK_BY_OPERATOR,
    DEVICE_WORK_BY_CALL,
} Account;

static bool is_work_row(const Diff *diff, const DiffRow *row) {
    int side = diff_named_side(row);
    return span_is_work(diff->query[side].run, row->side[side].span);
}

static double amount_of(const Diff *diff, const DiffRow *row, Account account) {
    const DiffSide *a = &row->side[0], *b = &row->side[1];
    const Judged *verdict = diff->judged.at;
    if (is_work_row(diff, row) != (account == DEVICE_WORK)) return 0;
    if (account != HOST_WORK && account != DEVICE_WORK && diff->stat != STAT_TOTAL) return 0;
    if (account == DEVICE_WORK_BY_OPERATOR) return b->self_device - a->self_device;
    if (account == DEVICE_WORK_BY_CALL) return b->device - a->device;

    if (account != DEVICE_WORK && verdict->ledger && !same_text(diff_row_ledger(diff, row), verdict->ledger)) return 0;
    if (account == HOST_CALLS) return b->total - a->total;

    if (diff->stat == STAT_TOTAL) return b->work - a->work;
    return a->work + b->work > 0 ? diff_contribution(diff, row) : 0;
}

static bool differ_by(double a, double b, double ratio) { return MAX(a, b) >= MIN(a, b) * ratio; }

static bool stands_out(const Diff *diff, const DiffRow *row, Account account) {
    const DiffSide *a = &row->side[0], *b = &row->side[1];
    if (account == DEVICE_WORK_BY_OPERATOR) return differ_by(a->self_device, b->self_device, SAME_BELOW);
    if (account == DEVICE_WORK_BY_CALL) return differ_by(a->device, b->device, SAME_BELOW);

    bool own_time_moved =
        account == HOST_WORK && diff->stat == STAT_TOTAL && differ_by(a->work, b->work, NEVER_SAME_FROM);
    bool is_most_of_it = diff->stat == STAT_TOTAL && !row->within_noise &&
                         fabs(amount_of(diff, row, account)) >= fabs(change_of(diff->judged.at)) * ENOUGH_EXPLAINED;
    return own_time_moved || is_most_of_it || diff_change(diff, row) != CHANGE_SAME;
}

static int larger_first(const void *left, const void *right) {
    const Blame *a = left, *b = right;
    return a->amount != b->amount ? COMPARE(b->amount, a->amount) : COMPARE(a->row, b->row);
}

static bool is_on_both_sides(const DiffRow *row, Account account) {
    if (account == DEVICE_WORK_BY_OPERATOR) return row->side[0].self_device > 0 && row->side[1].self_device > 0;
    return row->side[0].present && row->side[1].present;
}

/* A row that one side lacks may be any that the other lacks, renamed. It is blamed only if it outweighs them all twice.
 */
static Blames blame_account(const Diff *diff, Account account) {
    double direction = change_of(diff->judged.at) < 0 ? -1 : 1, appeared = 0, vanished = 0;
    Blames blames = {0};

    for (size_t i = 0; i < diff->rows.count; i++) {
        double amount = direction * amount_of(diff, &diff->rows.at[i], account);
        if (is_on_both_sides(&diff->rows.at[i], account)) blames.all += MAX(amount, 0);
        else if (amount > 0) appeared += amount;
        else vanished -= amount;
    }

    double blamed_alone = 0;
    for (uint32_t i = 0; i < diff->rows.count; i++) {
        const DiffRow *row = &diff->rows.at[i];
        double amount = direction * amount_of(diff, row, account);
        bool is_alone = !is_on_both_sides(row, account);
        if (!(amount > 0) || !stands_out(diff, row, account) || (is_alone && amount <= 2 * vanished)) continue;

        vec_push(&blames.rows, (Blame){i, amount});
        if (is_alone) blamed_alone += amount;
    }

    blames.all += MAX(appeared - vanished, blamed_alone);
    if (blames.rows.count) qsort(blames.rows.at, blames.rows.count, sizeof *blames.rows.at, larger_first);
    return blames;
}

/* A host that only waits for its device changes with it. */
static bool lies_on_device(const Diff *diff) {
    const Judged *verdict = diff->judged.at;

    for (size_t i = 1; !verdict->ledger && i < diff->judged.count; i++) {
        const Judged *other = &diff->judged.at[i];
        if (other->on_device && change_of(verdict) != 0 && change_of(other) / change_of(verdict) > 0.5) return true;
    }
    return verdict->on_device;
}

static bool kernels_keep_their_names(const Diff *diff) {
    double shared = 0, all = 0;

    for (size_t i = 0; i < diff->rows.count; i++) {
        const DiffRow *row = &diff->rows.at[i];
        double time = is_work_row(diff, row) ? row->side[0].total + row->side[1].total : 0;
        all += time;
        if (is_on_both_sides(row, DEVICE_WORK)) shared += time;
    }
    return shared >= all * ENOUGH_EXPLAINED;
}

static Blames blame_own_times(const Diff *diff) {
    if (!lies_on_device(diff)) return blame_account(diff, HOST_WORK);

    Blames kernels = blame_account(diff, DEVICE_WORK);
    if (kernels_keep_their_names(diff)) return kernels;

    Blames operators = blame_account(diff, DEVICE_WORK_BY_OPERATOR);
    bool by_operator = operators.rows.count > 0;
    vec_free(by_operator ? &kernels.rows : &operators.rows);
    return by_operator ? operators : kernels;
}

Blames diff_blame(const Diff *diff) {
    Blames own = blame_own_times(diff);
    bool lies_below_matches = diff->query[1].selection->has_terms && diff->stat == STAT_TOTAL &&
                              own.all < fabs(change_of(diff->judged.at)) / 2;
    if (!lies_below_matches) return own;

    vec_free(&own.rows);
    return blame_account(diff, lies_on_device(diff) ? DEVICE_WORK_BY_CALL : HOST_CALLS);
}

/* Rows that are split by shapes share their names. */
static void add_shapes(const Diff *diff, const DiffRow *row, Text *names) {
    int side = diff_named_side(row);
    const KeyList *keys = &diff->ops[side]->keys;
    if (keys->count < 2) return;
    if (!keys->at[1]->is_list && !same_text(keys->at[1]->name, "inputs")) return;

    Run *run = diff->query[side].run;
    const char *shapes = run_text(run, key_text(run, keys->at[1], row->side[side].span));
    if (!shapes) return;

    text_char(names, ' ');
    text_fit_name(names, shapes, SHAPE_COLUMNS, diff->query[0].ascii);
}

static void name_row(const Diff *diff, const Blame *blame, double direction, Text *names) {
    const DiffRow *row = &diff->rows.at[blame->row];
    const char *name = diff_row_name(diff, row);
    bool through_kernels = lies_on_device(diff) && !is_work_row(diff, row);

    if (names->count) text_add(names, ", ");
    text_fit_name(names, name ? name : "-", NAME_COLUMNS, diff->query[0].ascii);
    add_shapes(diff, row, names);
    if (diff->stat == STAT_TOTAL)
        text_printf(names, " (%c%s%s)", direction > 0 ? '+' : '-', label_time(diff_time(diff, blame->amount)).text,
                    through_kernels ? " on the device" : "");
}

/* Its rows add up what several chips did side by side, which its figures do not. */
static bool sums_over_workers(const Run *run) {
    const Key *key = run->family->worker_key ? run_find_key(run, run->family->worker_key) : NULL;
    return key && key_distinct(run, key)->count > 1;
}

/* Rows that one side lacks escape blame, since they may only be renamed. But they may make the change together. */
static void explain_by_turnover(const Diff *diff, Text *text) {
    Account account = lies_on_device(diff) ? DEVICE_WORK : HOST_WORK;
    double change = change_of(diff->judged.at), direction = change < 0 ? -1 : 1, net = 0;
    Blame largest = {0};

    for (uint32_t i = 0; i < diff->rows.count; i++) {
        if (is_on_both_sides(&diff->rows.at[i], account)) continue;

        double amount = direction * amount_of(diff, &diff->rows.at[i], account);
        net += amount;
        if (amount > largest.amount) largest = (Blame){i, amount};
    }

    if (diff->stat != STAT_TOTAL || MIN(net, largest.amount) < fabs(change) * WORTH_NAMING) {
        text_add(text, "; no single row stands out");
        return;
    }

    Text name = {0};
    name_row(diff, &largest, direction, &name);
    text_printf(text, "; added and removed rows come to %c%s, led by %s", direction > 0 ? '+' : '-',
                label_time(diff_time(diff, net)).text, text_str(&name));
    vec_free(&name);
}

/* A share is of the change that was stated, and is given only where the rows that moved this way add up to about that.
 * Returns the row that is named first, or NULL. */
static const DiffRow *explain(const Diff *diff, Text *text) {
    double change = change_of(diff->judged.at), explained = 0;
    const char *noun = change < 0 ? "decrease" : "increase";
    Blames blames = diff_blame(diff);
    Text names = {0};

    size_t named = 0;
    for (; named < MIN(blames.rows.count, NAMED_ROWS) && explained < blames.all * ENOUGH_EXPLAINED; named++) {
        name_row(diff, &blames.rows.at[named], change < 0 ? -1 : 1, &names);
        explained += blames.rows.at[named].amount;
    }

    bool adds_up =
        diff->stat == STAT_TOTAL && MAX(blames.all, fabs(change)) <= MIN(blames.all, fabs(change)) * NEVER_SAME_FROM;
    double share = percent_of(explained, fabs(change));
    bool is_little = diff->stat == STAT_TOTAL && explained < fabs(change) * WORTH_NAMING;
    if (!named || is_little) explain_by_turnover(diff, text);
    else if (diff->query[0].run->sums_over_cores)
        text_printf(text, "; summed over cores, it is mostly in %s", text_str(&names));
    else if (!diff->merged[0].run && sums_over_workers(diff->query[0].run))
        text_printf(text, "; summed over %ss, it is mostly in %s", diff->query[0].run->family->worker_key,
                    text_str(&names));
    else if (adds_up && round(share) <= 100)
        text_printf(text, "; %.0f%% of the %s is in %s", share, noun, text_str(&names));
    else text_printf(text, "; the largest %s%s in %s", noun, named > 1 ? "s are" : " is", text_str(&names));

    const DiffRow *first = named && !is_little ? &diff->rows.at[blames.rows.at[0].row] : NULL;
    vec_free(&names);
    vec_free(&blames.rows);
    return first;
}

/* With enough digits to show the change. */
static void quote_sides(const Diff *diff, const Judged *judged, Text *text) {
    enum { STEPS_IN_A_CHANGE = 10 };
    Time step = diff_time(diff, fabs(change_of(judged)) / STEPS_IN_A_CHANGE);

    text_printf(text, ", %s to %s", label_instant(diff_time(diff, judged->side[0]), step).text,
                label_instant(diff_time(diff, judged->side[1]), step).text);
}

/* "1.20 ms slower on the device (+40.0% busy time)" */
static void describe_figure(const Diff *diff, const Judged *judged, Text *text) {
    double change = change_of(judged);

    if (change == 0) text_add(text, judged == diff->judged.at ? "takes as long as A" : "takes as long");
    else
        text_printf(text, "%s%s %s", judged == diff->judged.at || change_of(judged - 1) == 0 ? "is " : "",
                    label_time(diff_time(diff, fabs(change))).text, change > 0 ? "slower" : "faster");
    if (judged->place) text_printf(text, " %s", judged->place);
    if (diff->stat != STAT_TOTAL) text_add(text, " per call");
    else if (diff->query[0].selection->steps && judged == diff->judged.at)
        text_printf(text, " per %s", run_sequence_key(diff->query[0].run));

    text_add(text, " (");
    if (change != 0 && judged->side[0] > 0) text_printf(text, "%+.1f%% ", percent_of(change, judged->side[0]));
    if (judged->ledger && !judged->place && !run_has_launches(diff->query[0].run))
        text_printf(text, "%s ", judged->ledger);
    text_printf(text, "%s time", judged->basis);
    if (judged->is_quoted && change != 0) quote_sides(diff, judged, text);
    text_char(text, ')');
}

static void describe_figures(const Diff *diff, Text *text) {
    const Judged *verdict = diff->judged.at;
    text_add(text, diff->query[1].run->prediction ? "B (predicted) " : "B ");
    describe_figure(diff, verdict, text);

    for (size_t i = 1; i < MIN(diff->judged.count, FIGURES_SAID); i++) {
        const Judged *other = &diff->judged.at[i];
        if (!(other->side[0] > 0 && other->side[1] > 0)) continue;

        text_add(text, change_of(other) * change_of(verdict) < 0 ? ", but " : " and ");
        describe_figure(diff, other, text);
    }
}

static uint64_t selected_work(const Diff *diff, int side) {
    const Ops *ops = diff->ops[side];
    uint64_t count = 0;

    for (size_t i = 0; i < ops->groups.count; i++)
        if (ops->groups.at[i].slowest != NONE && span_is_work(diff->query[side].run, ops->groups.at[i].slowest))
            count += ops->groups.at[i].calls;
    return count;
}

/* Of two recordings that were stopped by the clock, the slower gets less done, and so has the smaller totals. */
static void caution_of_equal_lengths(Diff *diff) {
    const double alike = 1.01, unlike = 1.05;
    const Run *a = diff->query[0].run, *b = diff->query[1].run;
    if (diff->stat != STAT_TOTAL || a == b || diff->query[0].selection->has_terms) return;
    if (differ_by((double)a->wall, (double)b->wall, alike)) return;

    uint64_t in_a = selected_work(diff, 0), in_b = selected_work(diff, 1);
    if (!in_a || !in_b || !differ_by((double)in_a, (double)in_b, unlike)) return;
    warn(&diff->warnings, WARN_CALL_COUNT, (Location){0},
         "A has %s device events and B has %s in the same time: if both were recorded for a fixed time, the one with "
         "fewer got less done; try --step with --per-step, or --stat avg.",
         label_count(in_a).text, label_count(in_b).text);
}

/* Where the rows mean something other than a reader would take them for. */
static void caution_of_sums(Diff *diff) {
    const Query *a = &diff->query[0], *b = &diff->query[1];
    uint32_t cores_of_a = selected_cores(a->selection), cores_of_b = selected_cores(b->selection);

    if (cores_of_a != cores_of_b)
        warn(&diff->warnings, WARN_MIXED, (Location){0}, "A has %u core%s and B has %u, and rows are summed over them.",
             cores_of_a, plural(cores_of_a), cores_of_b);
    if (run_is_aggregated(a->run) != run_is_aggregated(b->run))
        warn(&diff->warnings, WARN_MIXED, (Location){0},
             "Only %s is aggregated, so its own times include nested regions: go by the totals of single rows.",
             run_is_aggregated(a->run) ? "A" : "B");
}

static void caution_of_lengths(Diff *diff) {
    uint32_t in_a = selected_steps(diff->query[0].selection, diff->query[0].run);
    uint32_t in_b = selected_steps(diff->query[1].selection, diff->query[1].run);
    if (!in_a && !in_b) caution_of_equal_lengths(diff);
    if (in_a == in_b || diff->query[0].selection->steps) return;

    warn(&diff->warnings, WARN_CALL_COUNT, (Location){0}, "A has %u %s and B has %u%s.", in_a,
         in_a == 1 ? run_sequence_key(diff->query[0].run) : run_sequence_noun(diff->query[0].run), in_b,
         diff->stat == STAT_TOTAL ? ": totals grow with length, so try --per-step or --stat avg" : "");
}

static void add_cautions(Diff *diff) {
    const Family *a = diff->query[0].run->family, *b = diff->query[1].run->family;
    Location nowhere = {0};
    if (a->is_digest && diff->stat == STAT_P50)
        warn(&diff->warnings, WARN_MIXED, nowhere,
             "The medians of digests are right to 1%% each, so a change of up to 2%% may be none.");
    if (a != b) {
        warn(&diff->warnings, WARN_MIXED, nowhere, "A is %s and B is %s: rows are matched by name alone.", a->title,
             b->title);
        return;
    }

    caution_of_lengths(diff);
    caution_of_sums(diff);
}

void diff_write_headline(Diff *diff) {
    Text text = {0};
    add_cautions(diff);

    if (diff->query[0].run->prediction) text_add(&text, "A is predicted. ");
    if (diff->loss) text_printf(&text, "B %s, so its times prove nothing. As it stands, ", diff->loss);
    if (diff_side_is_empty(diff, 0) || diff_side_is_empty(diff, 1)) {
        text_printf(&text, "%s has no spans to compare.", diff_side_is_empty(diff, 0) ? "A" : "B");
    } else {
        describe_figures(diff, &text);
        const DiffRow *blamed = change_of(diff->judged.at) != 0 ? explain(diff, &text) : NULL;
        text_char(&text, '.');
        diff_add_remarks(diff, blamed, &text);
    }
    diff->headline = text_take(&text);
}
