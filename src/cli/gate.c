/* --fail-over and --fail-above: what turns a verdict into an exit status. */
#include "batch.h"

enum { ROWS_BLAMED = 5 };

static void blame_rows(Table *table) {
    const Diff *diff = table->data;
    Blames blames = diff_blame(diff);

    for (size_t i = 0; i < MIN(blames.rows.count, ROWS_BLAMED); i++) {
        const Blame *blame = &blames.rows.at[i];
        const char *name = diff_row_name(diff, &diff->rows.at[blame->row]);
        bool by_own_time = diff_contribution(diff, &diff->rows.at[blame->row]) == blame->amount;
        const char *cause = table_cell(table, blame->row, table_column(table, "cause")).text;

        if (by_own_time)
            complain("  +%s  %s (%s)", label_time(diff_time(diff, blame->amount)).text, name ? name : "-", cause);
        else complain("  +%s  %s", label_time(diff_time(diff, blame->amount)).text, name ? name : "-");
    }
    vec_free(&blames.rows);
}

/* A gate must not pass because there was nothing to measure. */
static bool can_be_judged(const Diff *diff, const char *option, bool alone) {
    const Run *after = diff->query[1].run;

    if (alone && diff_side_is_empty(diff, 1)) complain("%s: no span of %s matches", option, after->name);
    else if (diff_side_is_empty(diff, 0) || diff_side_is_empty(diff, 1))
        complain("%s: side %c matches no span", option, diff_side_is_empty(diff, 0) ? 'A' : 'B');
    else if (diff->loss) complain("%s: %s %s, so its times prove nothing", option, after->name, diff->loss);
    else return true;
    return false;
}

static bool is_within_share(Table *table, double percent) {
    const Diff *diff = table->data;
    const Judged *verdict = diff->judged.at;
    const double rounding = 1e-12; /* of sums that were divided */
    if ((verdict->side[1] - verdict->side[0]) * 100 <= verdict->side[0] * (percent + 100 * rounding)) return true;

    complain("--fail-over %g%%: %s", percent, diff->headline);
    blame_rows(table);
    return false;
}

static bool check_limit(Batch *batch, const Diff *diff) {
    const Run *run = diff->query[1].run;
    Time limit = batch->options->fail_above;
    long double ticks = clock_ticks(run->clock, limit);
    if (isnan(ticks))
        return fail(&batch->error, "%s: give --fail-above in %s", run->name,
                    run->clock.counts_cycles ? "cycles, as in 900cy, or the clock with --mhz" : "ns, us, ms or s");

    double most = diff->in_cycles || isnan(limit.ns) ? diff_units(diff, 1, ticks) : (double)limit.ns;
    for (size_t i = 0; i < diff->judged.count; i++) {
        const Judged *judged = &diff->judged.at[i];
        if (judged->use != FIGURE_JUDGED || judged->side[1] <= most) continue;

        complain("--fail-above %s: %s takes %s%s%s (%s time)", label_time(limit).text, run->name,
                 label_time(diff_time(diff, judged->side[1])).text, judged->place ? " " : "",
                 judged->place ? judged->place : "", judged->basis);
        batch->failed_check = true;
    }
    return true;
}

bool gate_check_diff(Batch *batch, Table *table) {
    const Options *options = batch->options;
    if (!options_gate(options)) return true;

    if (!can_be_judged(table->data, isnan(options->fail_over) ? "--fail-above" : "--fail-over", false)) {
        batch->failed_check = true;
        return true;
    }
    if (!isnan(options->fail_over) && !is_within_share(table, options->fail_over)) batch->failed_check = true;
    return isnan(time_size(options->fail_above)) || check_limit(batch, table->data);
}

/* A run against itself has the figures that any comparison would judge it by. */
bool gate_check_run(Batch *batch, Run *run, Selection *selection) {
    if (!options_gate(batch->options)) return true;
    if (batch->options->request.per_step &&
        !selection_keep_steps(selection, run, batch->options->request.skip_first, &batch->error))
        return false;

    Query query = batch_query(batch, run, selection);
    Diff *diff = diff_compute(&query, &query, &batch->error);
    if (!diff) return false;

    bool judged = can_be_judged(diff, "--fail-above", true), ok = !judged || check_limit(batch, diff);
    batch->failed_check |= !judged;
    diff_free(diff);
    return ok;
}
