#include "tracetop/cli/batch.h"
#include "tracetop/query/diff.h"

enum { ROWS_BLAMED = 5 };

typedef struct {
    Run *runs[2];
    size_t count;
} Pair;

static bool keep_run(Batch *batch, Run *run, void *context) {
    Pair *pair = context;
    (void)batch;
    pair->runs[pair->count++] = run;
    return true;
}

static void blame_rows(Table *table) {
    const Diff *diff = table->data;
    table->sorts_by_size = false;
    table_sort(table, table_column(table, "delta_self_ns"), false);
    for (size_t row = 0, blamed = 0; row < table->rows.count && blamed < ROWS_BLAMED; row++) {
        const DiffRow *changed = &diff->rows.at[table->rows.at[row]];
        if (diff_contribution(diff, changed) <= 0 || (blamed && diff_change(diff, changed) == CHANGE_SAME)) continue;
        const char *name = diff_row_name(diff, changed);
        complain("  +%s  %s (%s)", label_time(diff_time(diff, diff_contribution(diff, changed))).text,
                 name ? name : "-", table_cell(table, table->rows.at[row], table_column(table, "cause")).text);
        blamed++;
    }
}

/* A gate must not pass because there was nothing to measure. */
static bool passes_gate(Table *table, double limit) {
    const Diff *diff = table->data;
    const Run *after = diff->query[1].run;
    if (diff_side_is_empty(diff, 0) || diff_side_is_empty(diff, 1)) {
        complain("--fail-over: side %c matches no span", diff_side_is_empty(diff, 0) ? 'A' : 'B');
    } else if (warning_count(&after->warnings, WARN_TRUNCATED) || warning_count(&after->warnings, WARN_CORRUPT)) {
        complain("--fail-over: %s was cut off, so its times prove nothing", after->name);
    } else if ((diff->whole[1] - diff->whole[0]) * 100 > diff->whole[0] * limit) {
        complain("--fail-over %g%%: %s", limit, diff->headline);
        blame_rows(table);
    } else {
        return true;
    }
    return false;
}

static bool select_side(Batch *batch, Run *run, const char *own_filter, Selection *selection) {
    const Request *request = &batch->options->request;
    Filter filter = {0};
    bool ok = !own_filter || filter_add(&filter, own_filter, false, &batch->error);
    for (size_t i = 0; ok && i < request->filters.count; i++)
        ok = filter_add(&filter, request->filters.at[i], false, &batch->error);
    key_check_want(&batch->keys, &filter, NULL);
    ok = ok && selection_make(selection, run, &filter, batch->range, &batch->progress, &batch->error);
    filter_free(&filter);
    return ok;
}

static bool compare_runs(Batch *batch, Run *a, Run *b) {
    const Options *options = batch->options;
    Selection selections[2] = {{0}};
    bool ok = select_side(batch, a, options->request.side_filters[0], &selections[0]) &&
              select_side(batch, b, options->request.side_filters[1], &selections[1]);
    Query queries[2] = {batch_query(batch, a, &selections[0]), batch_query(batch, b, &selections[1])};
    Diff *diff = ok ? diff_compute(&queries[0], &queries[1], &batch->error) : NULL;
    Table *table = diff ? diff_table(diff) : NULL;
    key_check_offer(&batch->keys, a);
    key_check_offer(&batch->keys, b);
    if (diff) warnings_add(&batch->warnings, &diff->warnings, false);
    ok = table && batch_write_table(batch, "diff", table);
    if (ok && !isnan(options->fail_over)) batch->failed_check = !passes_gate(table, options->fail_over);
    table_free(table);
    for (int side = 0; side < 2; side++) selection_free(&selections[side]);
    return ok;
}

bool batch_diff(Batch *batch) {
    Pair pair = {0};
    bool ok = batch_each_run(batch, 2, keep_run, &pair);
    if (ok && pair.count < batch->options->request.runs.count)
        ok = fail(&batch->error, "--diff needs a trace on both sides");
    ok = ok && compare_runs(batch, pair.runs[0], pair.runs[pair.count - 1]);
    while (pair.count) run_free(pair.runs[--pair.count]);
    return ok;
}
