/* Taking a view away: to the clipboard, as a command line, or to a file. */
#include "state.h"
#include "tracetop/base/utf8.h"
#include "tracetop/query/activity.h"
#include "tracetop/report/report.h"
#include "tracetop/report/save.h"

#include <unistd.h>

static void copy_text(App *app, const char *raw) {
    Text text = {0};
    text_display(&text, raw, false);

    if (app->host->copy) app->host->copy(text_str(&text));
    app_say(app, "Sent to the clipboard: %s", text_str(&text));
    vec_free(&text);
}

static void copy_command(App *app) {
    Text command = {0};
    const char *obstacle = app_write_command(app, &command);

    if (obstacle)
        app_say(app, "No command prints this view: %s.%s", obstacle, app_table(app)->table ? " x exports it." : "");
    else copy_text(app, text_str(&command));
    vec_free(&command);
}

static void copy_row(App *app) {
    const TableView *view = app_table(app);
    uint32_t item = view->table ? table_view_item(view) : NONE, span = app_span(app);
    Text row = {0};
    if (item != NONE) report_row_text(view->table, item, &row);

    if (row.count && app->host->copy) app->host->copy(text_str(&row)); /* with its tabs */
    if (row.count) app_say(app, "Sent to the clipboard: %s", text_str(&row));
    else if (span != NONE) copy_text(app, span_name(app_run(app), span));
    else app_say(app, "There is nothing here to copy.");
    vec_free(&row);
}

/* What a file calls the view. */
static const char *export_name(const App *app) {
    if (app->place.pane == PANE_COMPARE) return "diff";
    return app_report_name(app) ? app_report_name(app) : "callers";
}

static bool write_view(App *app, const char *path, Output *output, Error *error) {
    bool as_trace = ends_with(path, ".gz") || ends_with(path, ".trace.json");
    if (as_trace && app->place.pane == PANE_COMPARE)
        return fail(error, "a comparison is no trace; export it as .csv, .json or .txt");
    if (as_trace) return save_trace(app_run(app), &app->selection, output, &app->progress, error);

    Report report = {.name = export_name(app),
                     .format = ends_with(path, ".csv")    ? FORMAT_CSV
                               : ends_with(path, ".json") ? FORMAT_JSON
                                                          : FORMAT_TEXT,
                     .ascii = app->grid.ascii,
                     .warnings = &app_run(app)->warnings};
    Query query = app_table(app)->table && app->place.pane != PANE_COMPARE ? app_table_query(app) : app_query(app);
    query.top = 0;
    query.on_screen = false;
    TableView *shown = app_table(app);
    if (app->place.pane == PANE_COMPARE) {
        if (shown->table) report_write(&report, shown->table, output);
        return shown->table || fail(error, "V turns to a view that can be exported");
    }
    const View *view = shown->table ? app_view(app) : view_of_report(query.run, report.name);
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
    if (action == DO_COPY) copy_row(app);
    if (action == DO_COPY_COMMAND) copy_command(app);
    if (action == DO_EXPORT)
        prompt_open(app, "Export (.csv .json .txt, or a trace as .gz): ",
                    app->place.pane == PANE_TIMELINE ? "selection.json.gz"
                                                     : label_format("%s.csv", export_name(app)).text,
                    ask_export);
    return action == DO_COPY || action == DO_COPY_COMMAND || action == DO_EXPORT;
}
