/* Chooses what a command line that prints asks for, and turns its outcome into the exit status. */
#include "tracetop/cli/commands.h"
#include "batch.h"
#include "tracetop/base/utf8.h"
#include "tracetop/report/save.h"

#include <unistd.h>

static bool validate_run(Batch *batch, Run *run, void *context) {
    const TextList *faults = &run->warnings.faults;
    Text *out = output_text(batch->output);
    (void)context;

    for (size_t i = 0; i < faults->count; i++) {
        if (!output_drain(batch->output)) break;

        text_display(out, faults->at[i], false);
        text_char(out, '\n');
    }

    if (faults->count) batch->failed_check = true;
    run_free(run);
    return true;
}

static bool save_selection(Batch *batch, Run *run, const Selection *selection) {
    const Request *request = &batch->options->request;
    TextList inputs = {0};
    specs_list_inputs(&request->runs, &request->load, &inputs);

    Output *output = output_open(batch->options->save, &inputs, &batch->error);
    bool ok = output && save_trace(run, selection, output, &batch->progress, &batch->error);
    ok = output_finish(output, ok, &batch->error);

    text_list_free(&inputs);
    return ok;
}

static bool save_run(Batch *batch, Run *run, void *context) {
    (void)context;

    Selection selection;
    bool ok = batch_select(batch, run, &selection);
    key_check_offer(&batch->keys, run);
    ok = ok && batch_check_keys(batch) && save_selection(batch, run, &selection);

    selection_free(&selection);
    run_free(run);
    return ok;
}

static bool do_work(Batch *batch) {
    const Options *options = batch->options;
    const Request *request = &options->request;

    if (!batch_parse_request(batch)) return false;

    if (request->load.validate) return batch_each_run(batch, 1, validate_run, NULL);
    if (options->save) return batch_each_run(batch, 1, save_run, NULL);
    if (options_report_diff(options)) return batch_diff(batch);
    return batch_report(batch);
}

static Status status_of(const Batch *batch, bool ok) {
    if (!ok || batch->unreadable) return STATUS_TROUBLE;
    if (batch->failed_check) return STATUS_CHECK_FAILED;
    if (batch->options->strict && repair_count(&batch->warnings)) return STATUS_CHECK_FAILED;
    return STATUS_DONE;
}

Status batch_run(Batch *batch) {
    batch->output = output_to_fd(STDOUT_FILENO, "standard output");
    bool ok = do_work(batch);
    ok = output_finish(batch->output, ok, &batch->error);
    if (batch->is_interim) return ok ? STATUS_DONE : STATUS_TROUBLE;

    if (!batch->load.validate) batch_print_warnings(batch);
    if (!ok && batch->error.message[0]) complain("%s", batch->error.message);
    return status_of(batch, ok);
}

Status run_command(const Options *options) {
    Batch batch;
    batch_init(&batch, options);
    Status status = batch_run(&batch);

    batch_free(&batch);
    return status;
}
