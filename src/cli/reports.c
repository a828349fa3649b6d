#include "batch.h"
#include "tracetop/base/parallel.h"
#include "tracetop/base/utf8.h"
#include "tracetop/query/views.h"
#include "tracetop/report/gather.h"

/* However many files there are, no more runs than this are in memory. */
enum { RUNS_AT_ONCE = 4 };

typedef struct {
    const char *name;
    Table *gathered; /* the rows so far, when there are several runs */
    Text printed;    /* or their text, for a report with a text form of its own */
    bool written;
} Job;

static bool use_table(Batch *batch, Job *job, Table *table) {
    const Options *options = batch->options;
    if (options->request.runs.count == 1) return job->written = batch_write_table(batch, job->name, table);
    return (job->gathered || (job->gathered = gather_new(&batch->error)) != NULL) &&
           gather_add(job->gathered, table, options->request.sort ? 0 : options->top, &batch->error);
}

static bool answer(Batch *batch, Job *job, const View *view, const Query *query) {
    if (view->print && batch->options->format == FORMAT_TEXT && !batch->options->request.sort) {
        if (job->printed.count) text_char(&job->printed, '\n');
        if (batch->options->request.runs.count > 1 && !same_text(job->name, "summary")) {
            text_display(&job->printed, query->run->name, query->ascii);
            text_add(&job->printed, ":\n");
        }
        bool ok = view->print(query, &job->printed, &batch->error);
        key_check_offer(&batch->keys, query->run);
        return ok;
    }
    Table *table = view_build(view, query, &batch->error);
    key_check_offer(&batch->keys, query->run);
    bool ok = table && use_table(batch, job, table);
    table_free(table);
    return ok;
}

static bool report_on_run(Batch *batch, Run *run, void *context) {
    Job *job = context;
    const View *view = view_of_report(run, job->name);
    Selection selection = {0};
    bool ok = true;
    if (!view) {
        Text names = {0};
        list_reports(run, &names);
        complain("%s: the %s report does not apply to this family (%s); these do: %s", run->name, job->name,
                 run->family->name, text_str(&names));
        batch->unreadable = true;
        vec_free(&names);
    } else if ((ok = selection_make(&selection, run, &batch->filter, batch->range, &batch->progress, &batch->error))) {
        Query query = batch_query(batch, run, &selection);
        ok = answer(batch, job, view, &query) && gate_check_run(batch, run, &selection);
    }
    selection_free(&selection);
    run_free(run);
    return ok;
}

bool batch_report(Batch *batch) {
    Job job = {.name = batch->options->report ? batch->options->report : "summary"};
    bool ok = batch_each_run(batch, MIN(parallel_threads(), RUNS_AT_ONCE), report_on_run, &job);
    if (ok && job.gathered) {
        const TableColumn *usual = table_column(job.gathered, job.gathered->sorted_by);
        if (usual && !batch->options->request.sort) table_sort(job.gathered, usual, job.gathered->ascending);
        ok = batch_write_table(batch, job.name, job.gathered);
    } else if (ok && !job.written && (ok = key_check_verdict(&batch->keys, &batch->warnings, &batch->error))) {
        text_append(output_text(batch->output), text_slice(&job.printed));
    }
    table_free(job.gathered);
    vec_free(&job.printed);
    return ok;
}
