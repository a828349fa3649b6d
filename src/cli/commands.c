/* Chooses what a command line that prints asks for, and turns its outcome into the exit status. */
#include "tracetop/cli/commands.h"
#include "batch.h"
#include "tracetop/base/utf8.h"
#include "tracetop/report/save.h"

#include <unistd.h>

static bool validate_run(Batch *batch, Run *run, void *context) {
    Text *out = output_text(batch->output);
    (void)context;
    for (size_t i = 0; i < run->warnings.faults.count && output_drain(batch->output); i++) {
        text_display(out, run->warnings.faults.at[i], false);
        text_char(out, '\n');
    }
    batch->failed_check |= run->warnings.faults.count > 0;
    run_free(run);
    return true;
}

static bool save_run(Batch *batch, Run *run, void *context) {
    const Request *request = &batch->options->request;
    TextList inputs = {0};
    (void)context;
    specs_list_inputs(&request->runs, &request->load, &inputs);
    Selection selection;
    bool ok = selection_make(&selection, run, &batch->filter, batch->range, &batch->progress, &batch->error);
    key_check_offer(&batch->keys, run);
    Output *output = ok && key_check_verdict(&batch->keys, &batch->warnings, &batch->error)
                         ? output_open(batch->options->save, &inputs, &batch->error)
                         : NULL;
    ok = output && save_trace(run, &selection, output, &batch->progress, &batch->error);
    ok = output_finish(output, ok, &batch->error);
    text_list_free(&inputs);
    selection_free(&selection);
    run_free(run);
    return ok;
}

static bool do_work(Batch *batch) {
    const Request *request = &batch->options->request;
    for (size_t i = 0; i < request->filters.count; i++)
        if (!filter_add(&batch->filter, request->filters.at[i], false, &batch->error)) return false;
    if (request->range && !range_parse(request->range, &batch->range, &batch->error)) return false;
    key_check_want(&batch->keys, &batch->filter, request->group);
    if (request->load.validate) return batch_each_run(batch, 1, validate_run, NULL);
    if (batch->options->save) return batch_each_run(batch, 1, save_run, NULL);
    return request->compare && (!batch->options->report || same_text(batch->options->report, "diff"))
               ? batch_diff(batch)
               : batch_report(batch);
}

/* Remarks that most traces earn stay off standard error; the Overview and JSON have them. */
static void print_warnings(const Batch *batch) {
    const uint64_t quiet = KIND_BIT(WARN_OVERLAP) | KIND_BIT(WARN_IGNORED) | KIND_BIT(WARN_UNREADABLE);

    for (size_t i = 0; i < batch->warnings.list.count; i++) {
        const Warning *warning = &batch->warnings.list.at[i];
        if (quiet & KIND_BIT(warning->kind)) continue;

        for (size_t c = 0; c < warning->causes.count; c++) {
            Text text = {0};
            cause_describe(&warning->causes.at[c], &text);
            complain("%s", text_str(&text));
            vec_free(&text);
        }
    }
}

Status run_command(const Options *options) {
    Batch batch = {.options = options,
                   .progress = {.show = batch_show_progress, .owner = pthread_self()},
                   .output = output_to_fd(STDOUT_FILENO, "standard output")};
    bool ok = do_work(&batch);
    ok = output_finish(batch.output, ok, &batch.error);
    if (!options->request.load.validate) print_warnings(&batch);
    if (!ok && batch.error.message[0]) complain("%s", batch.error.message);
    batch.failed_check |= options->strict && repair_count(&batch.warnings);
    filter_free(&batch.filter);
    key_check_free(&batch.keys);
    warnings_free(&batch.warnings);
    return !ok || batch.unreadable ? STATUS_TROUBLE : batch.failed_check ? STATUS_CHECK_FAILED : STATUS_DONE;
}
