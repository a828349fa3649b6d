/* --diff: two runs, or two parts of one. */
#include "batch.h"
#include "tracetop/query/diff.h"

#include <assert.h>

typedef struct {
    Run *runs[2];
    size_t count;
} Pair;

static bool keep_run(Batch *batch, Run *run, void *context) {
    Pair *pair = context;
    (void)batch;
    assert(pair->count < COUNT_OF(pair->runs));

    pair->runs[pair->count] = run;
    pair->count++;
    return true;
}

/* A side's own filters add to the common ones, and its own range replaces the common one. */
static bool parse_side(Batch *batch, int side, Filter *filter, TimeRange *range) {
    const Request *request = &batch->options->request;
    if (!batch_add_filters(batch, &request->side_filters[side], filter)) return false;
    if (!batch_add_filters(batch, &request->filters, filter)) return false;

    *range = batch->range;
    if (!request->side_ranges[side]) return true;
    return range_parse(request->side_ranges[side], range, &batch->error);
}

static bool select_side(Batch *batch, Run *run, int side, Selection *selection) {
    Filter filter = {0};
    TimeRange range;

    bool ok = parse_side(batch, side, &filter, &range);
    if (ok) {
        key_check_want(&batch->keys, &filter, NULL);
        ok = selection_make(selection, run, &filter, range, &batch->progress, &batch->error);
    }
    filter_free(&filter);

    if (!ok || !batch->options->request.per_step) return ok;
    return selection_keep_steps(selection, run, batch->options->request.skip_first, &batch->error);
}

static bool write_comparison(Batch *batch, const Query *a, const Query *b) {
    Diff *diff = diff_compute(a, b, &batch->error);
    if (!diff) return false;

    Table *table = diff_table(diff);
    key_check_offer(&batch->keys, a->run);
    key_check_offer(&batch->keys, b->run);
    warnings_add(&batch->warnings, &diff->warnings, false);

    bool ok = batch_write_table(batch, "diff", table) && gate_check_diff(batch, table);
    table_free(table);
    return ok;
}

static bool compare_runs(Batch *batch, Run *a, Run *b) {
    Selection of_a = {0}, of_b = {0};

    bool ok = select_side(batch, a, 0, &of_a) && select_side(batch, b, 1, &of_b);
    if (ok) {
        Query before = batch_query(batch, a, &of_a);
        Query after = batch_query(batch, b, &of_b);
        ok = write_comparison(batch, &before, &after);
    }

    selection_free(&of_a);
    selection_free(&of_b);
    return ok;
}

/* Its other warnings are those of the real run. */
static void note_prediction(Batch *batch, const Run *run) {
    for (size_t i = 0; i < run->warnings.list.count; i++) {
        Warning *warning = &run->warnings.list.at[i];
        if (warning->kind == WARN_PREDICTED)
            warnings_add(&batch->warnings, &(Warnings){.list = {warning, 1, 1}}, false);
    }
}

/* A single run stays as it is for side A, and is read again for B. */
static bool predict_side_b(Batch *batch, Pair *pair) {
    const Request *request = &batch->options->request;
    LoadOptions load = request->load;
    load.progress = &batch->progress;

    if (pair->count == 1) {
        batch->progress.bytes_done = 0;
        Run *predicted = load_prediction(&request->runs.at[0], pair->runs[0], &load, &batch->error);
        if (!predicted) return false;
        keep_run(batch, predicted, pair);
    } else if (!load_predict_in_place(pair->runs[1], &load, &batch->error)) {
        return false;
    }

    note_prediction(batch, pair->runs[1]);
    return true;
}

/* A single run is both sides. */
static bool compare_pair(Batch *batch, Pair *pair) {
    if (pair->count < batch->options->request.runs.count)
        return fail(&batch->error, "--diff needs a trace on both sides");
    if (batch->options->request.load.what_if.count && !predict_side_b(batch, pair)) return false;

    return compare_runs(batch, pair->runs[0], pair->runs[pair->count - 1]);
}

bool batch_diff(Batch *batch) {
    batch->load.what_if = (TextList){0}; /* it is for side B alone */

    Pair pair = {0};
    bool ok = batch_each_run(batch, COUNT_OF(pair.runs), keep_run, &pair) && compare_pair(batch, &pair);

    for (size_t i = 0; i < pair.count; i++) batch_release(batch, pair.runs[i]);
    return ok;
}
