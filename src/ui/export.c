/* Taking a view away: to the clipboard, as a command line, or to a file. */
#include "state.h"
#include "tracetop/base/utf8.h"
#include "tracetop/query/activity.h"
#include "tracetop/report/report.h"
#include "tracetop/report/save.h"

#include <unistd.h>

static const char *report_name(const App *app) {
    if (app->place.pane == PANE_COMPARE) return "diff";
    if (app->place.pane == PANE_OVERVIEW || app->place.pane == PANE_TIMELINE)
        return app->place.pane == PANE_OVERVIEW ? "summary" : "timeline";
    /* A view that is no report is a form of the one before it, or of the first with its title. */
    const View *view = app_view(app);
    for (const View *other = app_run(app)->family->views; !view->report && other && other->build; other++)
        if (other->report && (other->build == view->build || same_text(other->title, view->title)))
            return other->report;
    return view->report ? view->report : "tree";
}

static void add_word(Text *command, const char *option, const char *word) {
    if (!word || !*word) return;
    text_printf(command, " %s%s", option, *option ? " " : "");
    bool plain =
        !word[strspn(word, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_+./:,=-")] && *word != '=';
    (plain ? text_add : text_shell_quoted)(command, word);
}

static void add_narrowing(Text *command, const Narrowing *narrowing, const char *option) {
    Text filter = {0}, range = {0};
    text_add(&filter, narrowing->filter);
    for (size_t i = 0; i <= narrowing->scope_count; i++) {
        if (*option == '-' && option[1] == 'f')
            add_word(command, option, i ? narrowing->scopes[i - 1].filter : narrowing->filter);
        else if (i) text_join(&filter, " ", narrowing->scopes[i - 1].filter);
    }
    if (option[1] != 'f') add_word(command, option, text_str(&filter));
    for (int end = 0; narrowing->range.given && end < 2; end++) {
        Time time = end ? narrowing->range.to : narrowing->range.from;
        if (end) text_add(&range, "..");
        if (!isnan(time_size(time))) text_number(&range, time_size(time));
        if (!isnan(time_size(time))) text_add(&range, isnan(time.ns) ? "cy" : "ns");
    }
    add_word(command, "--range", text_str(&range));
    vec_free(&filter);
    vec_free(&range);
}

static void add_files(Text *command, const RunSpec *spec) {
    bool listed = spec->files.count > 1 && !spec->files.at[0].found_in_folder;
    if (spec->files.count > 1) text_add(command, spec->combine ? " --combine" : " --merge");
    for (size_t i = 0; i < (listed ? spec->files.count : 1); i++)
        add_word(command, "", listed || spec->files.count == 1 ? spec->files.at[i].path : spec->name);
}

static void write_command(App *app, Text *command) {
    const LoadOptions *load = &app->request->load;
    const Table *table = app_table(app)->table;
    const View *view = table && app->place.pane != PANE_COMPARE ? app_view(app) : NULL;
    const TableColumn *sorted = table ? table_column(table, table->sorted_by) : NULL;
    text_printf(command, "tracetop -r %s", report_name(app));
    add_narrowing(command, &app->place.narrowing, "-f");
    add_word(command, "-g", app->group[app->place.pane] || !view ? app->group[app->place.pane] : view->group);
    if (sorted && (app_table(app)->sort || (view && !view->report)))
        add_word(command, "-s", label_format("%s%s", table->ascending ? "+" : "", sorted->id).text);
    add_word(command, "--stat", stat_word(app->stat));
    if (app->request->skip_first) text_printf(command, " --skip-first %u", app->request->skip_first);
    if (app->place.launch) text_printf(command, " --launch %u", app->place.launch);
    if (load->mhz > 0) text_printf(command, " --mhz %g", load->mhz);
    const char *const given[][2] = {{"--hierarchy", load->hierarchy},
                                    {"--ops-csv", load->ops_csv},
                                    {"--labels", load->labels},
                                    {"--comm", load->communication}};
    for (size_t i = 0; i < COUNT_OF(given); i++) add_word(command, given[i][0], given[i][1]);
    for (int side = 0; app->place.pane == PANE_COMPARE && side < 2; side++) {
        Narrowing narrowing = compare_narrowing(app, side);
        add_narrowing(command, &narrowing, side ? "--filter-b" : "--filter-a");
        add_files(command, &app->runs.at[narrowing.run]->spec);
    }
    if (app->place.pane != PANE_COMPARE) add_files(command, &app_open_run(app)->spec);
}

static void copy(App *app, bool command) {
    Text raw = {0}, text = {0};
    uint32_t item = app_table(app)->table ? table_view_item(app_table(app)) : NONE, span = app_span(app);
    if (command) write_command(app, &raw);
    else if (item != NONE) report_row_text(app_table(app)->table, item, &text);
    else if (span != NONE) text_add(&raw, span_name(app_run(app), span));
    text_display(&text, text_str(&raw), false);
    if (text.count && app->host->copy) app->host->copy(text_str(&text));
    app_say(app, text.count ? "Sent to the clipboard: %s" : "There is nothing here to copy.%s", text_str(&text));
    vec_free(&raw);
    vec_free(&text);
}

static bool write_view(App *app, const char *path, Output *output, Error *error) {
    if (ends_with(path, ".gz") || ends_with(path, ".trace.json"))
        return save_trace(app_run(app), &app->selection, output, &app->progress, error);
    Report report = {.name = report_name(app),
                     .format = ends_with(path, ".csv")    ? FORMAT_CSV
                               : ends_with(path, ".json") ? FORMAT_JSON
                                                          : FORMAT_TEXT,
                     .ascii = app->grid.ascii,
                     .warnings = &app_run(app)->warnings};
    Query query = app_query(app);
    query.top = 0;
    query.on_screen = false;
    TableView *shown = app_table(app);
    if (app->place.pane == PANE_COMPARE) {
        if (shown->table) report_write(&report, shown->table, output);
        return shown->table || fail(error, "V turns to a view that can be exported");
    }
    const View *view = shown->table ? app_view(app) : view_of_report(query.run->family, report.name);
    if (!shown->table && report.format == FORMAT_TEXT) return view->print(&query, output_text(output), error);
    Table *table =
        view_build(view, &query, error); /* again, since the screen holds only the first rows of a long list */
    const TableColumn *sort = table && shown->sort ? table_column_named(table, shown->sort) : NULL;
    if (sort) table_sort(table, sort, shown->ascending);
    if (table) report_write(&report, table, output);
    table_free(table);
    return table != NULL;
}

static void export_to(App *app, const char *path) {
    TextList inputs = {0};
    for (size_t i = 0; i < app->runs.count; i++)
        specs_list_inputs(&(RunSpecs){&app->runs.at[i]->spec, 1, 1}, &app->request->load, &inputs);
    Error error;
    Output *output = output_open(strcmp(path, "-") == 0 ? "./-" : path, &inputs, &error);
    bool ok = output && write_view(app, path, output, &error);
    ok = output_finish(output, ok, &error);
    app_say(app, ok ? "Wrote %s" : "%s", ok ? path : error.message);
    text_list_free(&inputs);
}

static void confirm_export(App *app, const char *answer) {
    if ((*answer | 0x20) == 'y') export_to(app, app->export_path);
}

static void ask_export(App *app, const char *path) {
    app->export_path = path;
    if (access(path, F_OK) != 0) export_to(app, path);
    else prompt_open(app, "It exists. Replace it? (y/n) ", "", confirm_export);
}

bool app_share(App *app, Action action) {
    if (action == DO_COPY || action == DO_COPY_COMMAND) copy(app, action == DO_COPY_COMMAND);
    if (action == DO_EXPORT)
        prompt_open(app, "Export (.csv .json .txt, or a trace as .gz): ",
                    app->place.pane == PANE_TIMELINE ? "selection.json.gz"
                                                     : label_format("%s.csv", report_name(app)).text,
                    ask_export);
    return action == DO_COPY || action == DO_COPY_COMMAND || action == DO_EXPORT;
}
