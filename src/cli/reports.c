/* --report: one view of every run. */
#include "batch.h"
#include "tracetop/base/parallel.h"
#include "tracetop/base/utf8.h"
#include "tracetop/query/findings.h"
#include "tracetop/query/views.h"
#include "tracetop/report/gather.h"

#define DEFAULT_REPORT "summary"

/* However many files there are, no more runs than this are in memory. */
enum { RUNS_AT_ONCE = 4 };

typedef struct {
    const char *name;
    Table *gathered; /* the rows so far, when there are several runs */
    Text printed;    /* or their text, for a report with a text form of its own */
    bool written;
} Job;

static bool has_several_runs(const Batch *batch) { return batch_run_count(batch) > 1; }

static bool gather_table(Batch *batch, Job *job, Table *table) {
    if (!job->gathered) job->gathered = gather_new(&batch->error);
    if (!job->gathered) return false;

    return gather_add(job->gathered, table, batch_rows_needed(batch), &batch->error);
}

static bool use_table(Batch *batch, Job *job, Table *table) {
    /* Stacks have no columns to unite, so each run's are written as they come. */
    if (batch->options->format == FORMAT_FOLDED) {
        job->written = !has_several_runs(batch);
        return folded_is_possible(table->run, &batch->error) && batch_write_table(batch, job->name, table);
    }

    if (has_several_runs(batch)) return gather_table(batch, job, table);

    job->written = batch_write_table(batch, job->name, table);
    return job->written;
}

static bool answer_as_table(Batch *batch, Job *job, const View *view, const Query *query) {
    Table *table = view_build(view, query, &batch->error);
    key_check_offer(&batch->keys, query->run);
    if (!table) return false;

    bool is_for_reading = batch->options->format == FORMAT_MARKDOWN && same_text(job->name, "summary");
    bool ok = (!is_for_reading || summary_add_findings(query, table, &batch->error)) && use_table(batch, job, table);
    table_free(table);
    return ok;
}

static bool answer_as_text(Batch *batch, Job *job, const View *view, const Query *query) {
    if (job->printed.count) text_char(&job->printed, '\n');

    bool names_its_run = same_text(job->name, "summary");
    if (has_several_runs(batch) && !names_its_run) {
        text_display(&job->printed, query->run->name, query->ascii);
        text_add(&job->printed, ":\n");
    }

    report_mark_prediction(query->run->prediction, query->ascii, &job->printed);
    bool ok = view->print(query, &job->printed, &batch->error);
    key_check_offer(&batch->keys, query->run);
    return ok;
}

static bool answer(Batch *batch, Job *job, const View *view, const Query *query) {
    const Options *options = batch->options;
    bool takes_own_text = view->print && options->format == FORMAT_TEXT && !options->request.sort;

    if (takes_own_text) return answer_as_text(batch, job, view, query);
    return answer_as_table(batch, job, view, query);
}

static bool answer_and_judge(Batch *batch, Job *job, const View *view, Run *run) {
    Selection selection;

    bool ok = batch_select(batch, run, &selection);
    if (ok) {
        Query query = batch_query(batch, run, &selection);
        ok = answer(batch, job, view, &query) && gate_check_run(batch, run, &selection);
    }

    selection_free(&selection);
    return ok;
}

static void pass_over_run(Batch *batch, const Run *run, const char *report) {
    Text names = {0};
    list_reports(run, &names);

    if (run->family->is_digest)
        error_set(&batch->notice, ERROR_FAILED, "%s: the %s report needs the traces; digests have: %s", run->name,
                  report, text_str(&names));
    else
        error_set(&batch->notice, ERROR_FAILED, "%s: the %s report does not apply to this family (%s); these do: %s",
                  run->name, report, run->family->name, text_str(&names));
    if (!batch->is_interim) complain("%s", batch->notice.message);
    batch->unreadable = true;
    vec_free(&names);
}

static bool report_on_run(Batch *batch, Run *run, void *context) {
    Job *job = context;
    const View *view = view_of_report(run, job->name);

    bool ok = true;
    if (view) ok = answer_and_judge(batch, job, view, run);
    else pass_over_run(batch, run, job->name);

    batch_release(batch, run);
    return ok;
}

static bool write_gathered(Batch *batch, const Job *job) {
    Table *table = job->gathered;
    const TableColumn *usual = table_column(table, table->sorted_by);

    if (usual && !batch->options->request.sort) table_sort(table, usual, table->ascending);
    return batch_write_table(batch, job->name, table);
}

/* Writes whatever had to wait for the last run. */
static bool finish_job(Batch *batch, Job *job) {
    if (job->gathered) return write_gathered(batch, job);
    if (job->written) return true;
    if (!batch_check_keys(batch)) return false;

    text_append(output_text(batch->output), text_slice(&job->printed));
    return true;
}

bool batch_report(Batch *batch) {
    const char *report = batch->options->report;
    const char *usual = batch->options->format == FORMAT_FOLDED ? "tree" : DEFAULT_REPORT;
    Job job = {.name = report ? report : usual};
    size_t threads = parallel_threads();

    bool ok = batch_each_run(batch, MIN(threads, RUNS_AT_ONCE), report_on_run, &job) && finish_job(batch, &job);

    table_free(job.gathered);
    vec_free(&job.printed);
    return ok;
}
