/* --fail-over and --fail-above: what turns a verdict into an exit status. */
#include "batch.h"

enum { ROWS_BLAMED = 5 };

/* The sides of a comparison. */
enum { BEFORE, AFTER };

static void blame_row(Table *table, const Blame *blame) {
    const Diff *diff = table->data;
    const DiffRow *row = &diff->rows.at[blame->row];
    Label amount = label_time(diff_time(diff, blame->amount));

    const char *name = diff_row_name(diff, row);
    if (!name) name = "-";

    bool by_own_time = diff_contribution(diff, row) == blame->amount;
    if (by_own_time) {
        Cell cause = table_cell(table, blame->row, table_column(table, "cause"));
        complain("  +%s  %s (%s)", amount.text, name, cause.text);
    } else {
        complain("  +%s  %s", amount.text, name);
    }
}

static void blame_rows(Table *table) {
    Blames blames = diff_blame(table->data);

    for (size_t i = 0; i < MIN(blames.rows.count, ROWS_BLAMED); i++) blame_row(table, &blames.rows.at[i]);
    vec_free(&blames.rows);
}

/* A gate must not pass because there was nothing to measure. */
static bool can_be_judged(const Diff *diff, const char *option, bool alone) {
    const Run *after = diff->query[AFTER].run;

    if (alone && diff_side_is_empty(diff, AFTER)) complain("%s: no span of %s matches", option, after->name);
    else if (diff_side_is_empty(diff, BEFORE)) complain("%s: side A matches no span", option);
    else if (diff_side_is_empty(diff, AFTER)) complain("%s: side B matches no span", option);
    else if (diff->loss) complain("%s: %s %s, so its times prove nothing", option, after->name, diff->loss);
    else return true;
    return false;
}

static void check_share(Batch *batch, Table *table) {
    const double rounding = 1e-12; /* of sums that were divided */
    const Diff *diff = table->data;
    double percent = batch->options->fail_over;

    const Judged *verdict = &diff->judged.at[0];
    double before = verdict->side[BEFORE];
    double growth = verdict->side[AFTER] - before;
    if (growth * 100 <= before * (percent + 100 * rounding)) return;

    complain("--fail-over %g%%: %s", percent, diff->headline);
    blame_rows(table);
    batch->failed_check = true;
}

static void complain_of_excess(const Diff *diff, const Judged *judged, Time limit) {
    const Run *run = diff->query[AFTER].run;
    Text taken = {0};

    text_add(&taken, label_time(diff_time(diff, judged->side[AFTER])).text);
    if (judged->place) text_printf(&taken, " %s", judged->place);

    complain("--fail-above %s: %s %s %s (%s time)", label_time(limit).text, run->name,
             run->prediction ? "is predicted to take" : "takes", text_str(&taken), judged->basis);
    vec_free(&taken);
}

static const char *units_of_limit(const Run *run) {
    if (run->clock.counts_cycles) return "cycles, as in 900cy, or the clock with --mhz";
    return "ns, us, ms or s";
}

static bool check_limit(Batch *batch, const Diff *diff) {
    const Run *run = diff->query[AFTER].run;
    Time limit = batch->options->fail_above;

    long double ticks = clock_ticks(run->clock, limit);
    if (isnan(ticks)) return fail(&batch->error, "%s: give --fail-above in %s", run->name, units_of_limit(run));

    bool needs_clock = diff->in_cycles || isnan(limit.ns);
    double most = needs_clock ? diff_units(diff, AFTER, ticks) : (double)limit.ns;

    for (size_t i = 0; i < diff->judged.count; i++) {
        const Judged *judged = &diff->judged.at[i];
        if (judged->use != FIGURE_JUDGED || judged->side[AFTER] <= most) continue;

        complain_of_excess(diff, judged, limit);
        batch->failed_check = true;
    }
    return true;
}

bool gate_check_diff(Batch *batch, Table *table) {
    const Options *options = batch->options;
    const Diff *diff = table->data;
    if (!options_gate(options) || batch->is_interim) return true;

    const char *option = options_limit_share(options) ? "--fail-over" : "--fail-above";
    if (!can_be_judged(diff, option, false)) {
        batch->failed_check = true;
        return true;
    }

    if (options_limit_share(options)) check_share(batch, table);
    if (!options_limit_time(options)) return true;
    if (diff->stat == STAT_TOTAL) return check_limit(batch, diff);

    /* In the comparison B's statistic is weighted by A's calls, but a limit is on its own. */
    Diff *own = diff_alone(&diff->asked[AFTER], &batch->error);
    bool ok = own && check_limit(batch, own);
    diff_free(own);
    return ok;
}

bool gate_check_run(Batch *batch, Run *run, Selection *selection) {
    if (!options_gate(batch->options) || batch->is_interim) return true;
    if (batch->options->request.per_step &&
        !selection_keep_steps(selection, run, batch->options->request.skip_first, &batch->error))
        return false;

    Query query = batch_query(batch, run, selection);
    Diff *diff = diff_alone(&query, &batch->error);
    if (!diff) return false;

    bool ok = true;
    if (can_be_judged(diff, "--fail-above", true)) ok = check_limit(batch, diff);
    else batch->failed_check = true;

    diff_free(diff);
    return ok;
}
