#include "batch.h"
#include "tracetop/query/diff.h"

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

static bool add_filters(Batch *batch, const TextList *expressions, Filter *filter) {
    for (size_t i = 0; i < expressions->count; i++)
        if (!filter_add(filter, expressions->at[i], false, &batch->error)) return false;
    return true;
}

static bool select_side(Batch *batch, Run *run, int side, Selection *selection) {
    const Request *request = &batch->options->request;
    TimeRange range = batch->range;
    Filter filter = {0};

    bool ok = add_filters(batch, &request->side_filters[side], &filter) &&
              add_filters(batch, &request->filters, &filter) &&
              (!request->side_ranges[side] || range_parse(request->side_ranges[side], &range, &batch->error));
    key_check_want(&batch->keys, &filter, NULL);
    ok = ok && selection_make(selection, run, &filter, range, &batch->progress, &batch->error);
    filter_free(&filter);
    return ok && (!request->per_step ||
                  selection_keep_steps(selection, run, batch->options->request.skip_first, &batch->error));
}

static bool compare_runs(Batch *batch, Run *a, Run *b) {
    Selection selections[2] = {{0}};
    bool ok = select_side(batch, a, 0, &selections[0]) && select_side(batch, b, 1, &selections[1]);
    Query queries[2] = {batch_query(batch, a, &selections[0]), batch_query(batch, b, &selections[1])};
    Diff *diff = ok ? diff_compute(&queries[0], &queries[1], &batch->error) : NULL;
    Table *table = diff ? diff_table(diff) : NULL;
    key_check_offer(&batch->keys, a);
    key_check_offer(&batch->keys, b);
    if (diff) warnings_add(&batch->warnings, &diff->warnings, false);
    ok = table && batch_write_table(batch, "diff", table);
    ok = ok && gate_check_diff(batch, table);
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
