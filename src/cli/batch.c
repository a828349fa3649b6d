#include "tracetop/cli/batch.h"
#include "tracetop/base/utf8.h"
#include "tracetop/report/save.h"

#include <stdio.h>
#include <sys/ioctl.h>
#include <unistd.h>

static bool progress_is_shown;

static void clear_progress(void) {
    if (progress_is_shown) fprintf(stderr, "\r%40s\r", "");
    progress_is_shown = false;
}

static bool show_progress(Progress *progress, const char *task, double fraction) {
    enum { FIRST_AFTER_MS = 500, EVERY_MS = 100 };
    static int64_t next_ms;
    (void)progress;
    int64_t ms = monotonic_ms();
    if (!next_ms) next_ms = ms + FIRST_AFTER_MS;
    if (ms < next_ms) return true;
    next_ms = ms + EVERY_MS;
    progress_is_shown = isatty(STDERR_FILENO);
    if (progress_is_shown) fprintf(stderr, "\r%-24.24s %3.0f%% ", task, MIN(fraction, 1) * 100);
    return true;
}

void complain(const char *format, ...) {
    Text raw = {0}, shown = {0};
    va_list arguments;
    va_start(arguments, format);
    text_vprintf(&raw, format, arguments);
    va_end(arguments);
    text_display(&shown, text_str(&raw), false);
    clear_progress();
    fprintf(stderr, "tracetop: %s\n", text_str(&shown));
    vec_free(&raw);
    vec_free(&shown);
}

static void note_failures(Batch *batch, TextList *failures) {
    for (size_t i = 0; i < failures->count; i++) {
        complain("%s", failures->at[i]);
        warn(&batch->warnings, WARN_UNREADABLE, (Location){0}, "%s", failures->at[i]);
        batch->unreadable = true;
    }
    text_list_free(failures);
}

bool batch_each_run(Batch *batch, size_t at_once, bool (*use)(Batch *, Run *, void *), void *context) {
    const RunSpecs *specs = &batch->options->request.runs;
    LoadOptions load = batch->options->request.load;
    load.progress = &batch->progress;
    for (size_t i = 0; i < specs->count; i++) batch->progress.bytes_total += spec_bytes(&specs->at[i]);
    Loaded *loaded = xmalloc(at_once, sizeof *loaded);
    bool ok = true;
    for (size_t done = 0; ok && done < specs->count; done += at_once) {
        size_t count = MIN(at_once, specs->count - done);
        load_runs(specs->at + done, count, &load, loaded);
        for (size_t i = 0; i < count; i++) {
            Run *run = loaded[i].run;
            note_failures(batch, &loaded[i].failures);
            warn_of_empty_files(&batch->warnings, &loaded[i].empty_files);
            text_list_free(&loaded[i].empty_files);
            batch->runs_read += run != NULL;
            if (run) warnings_add(&batch->warnings, &run->warnings, false);
            if (run && ok) ok = use(batch, run, context);
            else run_free(run);
        }
    }
    free(loaded);
    clear_progress();
    if (!ok || batch->runs_read) return ok;
    batch->error.message[0] = '\0'; /* each file has had its say */
    return !batch->unreadable && fail(&batch->error, "%s: the folder holds no trace", batch->options->files.at[0]);
}

static int terminal_width(void) {
    struct winsize size;
    return ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 ? size.ws_col : 0;
}

Query batch_query(Batch *batch, Run *run, const Selection *selection) {
    enum { USUAL_WIDTH = 100 };
    const Request *request = &batch->options->request;
    return (Query){.run = run,
                   .selection = selection,
                   .group = request->group,
                   .skip_first = request->skip_first,
                   .stat = request->stat,
                   .top = request->sort ? 0 : batch->options->top,
                   .launch = request->launch,
                   .ascii = request->ascii,
                   .width = terminal_width() ? terminal_width() : USUAL_WIDTH,
                   .progress = &batch->progress};
}

bool batch_write_table(Batch *batch, const char *name, Table *table) {
    const Options *options = batch->options;
    const char *sort = options->request.sort;
    if (!key_check_verdict(&batch->keys, &batch->warnings, &batch->error)) return false;

    const TableColumn *column = sort ? table_find_sort(table, name, sort, &batch->error) : NULL;
    if (sort && !column) return false;

    if (column) table_sort_as_asked(table, column, *sort == '+');
    if (options->top_given && !options->top) table->rows.count = 0;
    clear_progress();
    report_write(&(Report){name, options->format, options->top, options->request.ascii, options->request.colour,
                           terminal_width(), &batch->warnings},
                 table, batch->output);
    return true;
}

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

Status batch_run(const Options *options) {
    Batch batch = {.options = options,
                   .progress = {.show = show_progress, .owner = pthread_self()},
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
