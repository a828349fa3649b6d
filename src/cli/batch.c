#include "batch.h"
#include "tracetop/base/utf8.h"

#include <stdio.h>
#include <sys/ioctl.h>
#include <unistd.h>

static bool progress_is_shown;

static void clear_progress(void) {
    if (progress_is_shown) fprintf(stderr, "\r%40s\r", "");
    progress_is_shown = false;
}

bool batch_show_progress(Progress *progress, const char *task, double fraction) {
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
                   .parameters.turn = request->launch,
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
