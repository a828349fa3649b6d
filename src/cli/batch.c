#include "batch.h"
#include "tracetop/base/utf8.h"

#include <assert.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum { FIRST_PROGRESS_MS = 500, PROGRESS_INTERVAL_MS = 100, PROGRESS_WIDTH = 40 };

/* Of a text report that goes to no terminal. */
enum { USUAL_WIDTH = 100 };

static bool progress_is_shown;

static void clear_progress(void) {
    if (progress_is_shown) fprintf(stderr, "\r%*s\r", PROGRESS_WIDTH, "");
    progress_is_shown = false;
}

static bool show_progress(Progress *progress, const char *task, double fraction) {
    static int64_t next_ms;
    (void)progress;

    int64_t now_ms = monotonic_ms();
    if (!next_ms) next_ms = now_ms + FIRST_PROGRESS_MS;
    if (now_ms < next_ms) return true;

    next_ms = now_ms + PROGRESS_INTERVAL_MS;
    progress_is_shown = isatty(STDERR_FILENO);
    if (progress_is_shown) fprintf(stderr, "\r%-24.24s %3.0f%% ", task, MIN(fraction, 1) * 100);
    return true;
}

void complain(const char *format, ...) {
    Text raw = {0};
    va_list arguments;
    va_start(arguments, format);
    text_vprintf(&raw, format, arguments);
    va_end(arguments);

    Text shown = {0};
    text_display(&shown, text_str(&raw), false);
    clear_progress();
    fprintf(stderr, "tracetop: %s\n", text_str(&shown));

    vec_free(&raw);
    vec_free(&shown);
}

static void note_failures(Batch *batch, const TextList *failures) {
    for (size_t i = 0; i < failures->count; i++) {
        if (!batch->is_interim) complain("%s", failures->at[i]);
        warn(&batch->warnings, WARN_UNREADABLE, (Location){0}, "%s", failures->at[i]);
        batch->unreadable = true;
    }
}

static void note_run(Batch *batch, const Run *run) {
    batch->runs_read++;
    warnings_add(&batch->warnings, &run->warnings, false);
    if (run->is_growing) batch->is_growing = true;
}

/* Notes what loading had to say, and frees all of `loaded` but its run. */
static void note_loaded(Batch *batch, Loaded *loaded) {
    note_failures(batch, &loaded->failures);
    text_list_free(&loaded->failures);

    warn_of_empty_files(&batch->warnings, &loaded->empty_files);
    text_list_free(&loaded->empty_files);

    if (loaded->run) note_run(batch, loaded->run);
}

static bool fail_without_runs(Batch *batch) {
    if (!batch->unreadable)
        return fail(&batch->error, "%s: the folder holds no trace; open one of its files to learn how to convert it",
                    batch->options->files.at[0]);

    batch->error.message[0] = '\0'; /* each file has had its say */
    return false;
}

static bool each_followed_run(Batch *batch, bool (*use)(Batch *, Run *, void *), void *context) {
    for (size_t i = 0; i < batch->feeds->count; i++) {
        const Update *feed = &batch->feeds->at[i];
        note_failures(batch, &feed->failures);
        if (!feed->run) continue;

        note_run(batch, feed->run);
        if (!use(batch, feed->run, context)) return false;
    }
    return true;
}

static bool each_loaded_run(Batch *batch, size_t at_once, bool (*use)(Batch *, Run *, void *), void *context) {
    const RunSpecs *specs = &batch->options->request.runs;
    assert(at_once > 0);

    LoadOptions load = batch->load;
    load.progress = &batch->progress;
    for (size_t i = 0; i < specs->count; i++) batch->progress.bytes_total += spec_bytes(&specs->at[i]);

    Loaded *loaded = xmalloc(at_once, sizeof *loaded);
    bool ok = true;
    for (size_t done = 0; ok && done < specs->count; done += at_once) {
        size_t count = MIN(at_once, specs->count - done);
        load_runs(specs->at + done, count, &load, loaded);

        for (size_t i = 0; i < count; i++) {
            note_loaded(batch, &loaded[i]);
            if (ok && loaded[i].run) ok = use(batch, loaded[i].run, context);
            else run_free(loaded[i].run);
        }
    }
    free(loaded);
    clear_progress();
    return ok;
}

bool batch_each_run(Batch *batch, size_t at_once, bool (*use)(Batch *, Run *, void *), void *context) {
    bool ok = batch->feeds ? each_followed_run(batch, use, context) : each_loaded_run(batch, at_once, use, context);
    if (ok && !batch->runs_read) return fail_without_runs(batch);
    return ok;
}

void batch_release(const Batch *batch, Run *run) {
    if (!batch->feeds) run_free(run);
}

void batch_init(Batch *batch, const Options *options) {
    *batch = (Batch){
        .options = options,
        .load = options->request.load,
        .progress = {.show = show_progress, .owner = pthread_self()},
    };
}

void batch_free(Batch *batch) {
    filter_free(&batch->filter);
    key_check_free(&batch->keys);
    warnings_free(&batch->warnings);
}

bool batch_parse_request(Batch *batch) {
    const Request *request = &batch->options->request;
    if (!batch_add_filters(batch, &request->filters, &batch->filter)) return false;
    if (request->range && !range_parse(request->range, &batch->range, &batch->error)) return false;

    key_check_want(&batch->keys, &batch->filter, request->group);
    return true;
}

bool batch_add_filters(Batch *batch, const TextList *expressions, Filter *filter) {
    for (size_t i = 0; i < expressions->count; i++)
        if (!filter_add(filter, expressions->at[i], false, &batch->error)) return false;
    return true;
}

bool batch_select(Batch *batch, Run *run, Selection *selection) {
    return selection_make(selection, run, &batch->filter, batch->range, &batch->progress, &batch->error);
}

bool batch_check_keys(Batch *batch) { return key_check_verdict(&batch->keys, &batch->warnings, &batch->error); }

/* 0 if standard output is no terminal. */
static int terminal_width(void) {
    struct winsize size;
    if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) != 0) return 0;
    return size.ws_col;
}

uint32_t batch_rows_needed(const Batch *batch) { return batch->options->request.sort ? 0 : batch->options->top; }

Query batch_query(Batch *batch, Run *run, const Selection *selection) {
    const Request *request = &batch->options->request;
    int width = terminal_width();

    return (Query){
        .run = run,
        .selection = selection,
        .group = request->group,
        .skip_first = request->skip_first,
        .stat = request->stat,
        .top = batch_rows_needed(batch),
        .parameters.turn = request->launch,
        .ascii = request->ascii,
        .width = width ? width : USUAL_WIDTH,
        .progress = &batch->progress,
    };
}

static bool sort_as_asked(Batch *batch, const char *name, Table *table) {
    const char *sort = batch->options->request.sort;
    if (!sort) return true;

    const TableColumn *column = table_find_sort(table, name, sort, &batch->error);
    if (!column) return false;

    bool ascending = sort[0] == '+';
    table_sort_as_asked(table, column, ascending);
    return true;
}

bool batch_write_table(Batch *batch, const char *name, Table *table) {
    const Options *options = batch->options;
    bool is_one_of_several = options->format == FORMAT_FOLDED && batch_run_count(batch) > 1;

    /* A key may be known only to a later run. */
    if (!is_one_of_several && !batch_check_keys(batch)) return false;
    if (!sort_as_asked(batch, name, table)) return false;

    /* To a Report, a `top` of 0 means every row. */
    if (options->top_given && !options->top) table->rows.count = 0;

    Report report = {
        .name = name,
        .format = options->format,
        .top = options->top,
        .ascii = options->request.ascii,
        .colour = options->request.colour,
        .width = terminal_width(),
        .warnings = &batch->warnings,
        .names_run = is_one_of_several,
        .on_one_line = options->request.follow,
        .is_growing = batch->is_growing,
    };
    if (report.format == FORMAT_FOLDED && !batch->is_interim && folded_omits_device(&report, table))
        complain("%s: these stacks have host time; -f target=gpu gives those of device time", table->run->name);

    clear_progress();
    report_write(&report, table, batch->output);
    return true;
}

/* Remarks that most traces earn stay off standard error; the Overview and JSON have them. */
void batch_print_warnings(const Batch *batch) {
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
