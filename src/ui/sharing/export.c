#include "export.h"
#include "command.h"
#include "tracetop/base/utf8.h"
#include "tracetop/report/report.h"
#include "tracetop/report/save.h"

#include <unistd.h>

static void copy(Session *session, const char *text) {
    if (session->host->copy) session->host->copy(text);
    session_say(session, "Sent to the clipboard: %s", text);
}

void copy_command(Pane *pane) {
    Text command = {0};
    const char *obstacle = write_command(pane, &command), *advice = pane_table(pane) ? " x exports it." : "";

    if (obstacle) session_say(pane->session, "No command prints this view: %s.%s", obstacle, advice);
    else copy(pane->session, text_str(&command));
    vec_free(&command);
}

void copy_row(Pane *pane) {
    const TableView *widget = pane_table(pane);
    uint32_t item = widget ? table_view_item(widget) : NONE, span = pane_span(pane);
    Text text = {0};

    if (item != NONE) report_row_text(widget->table, item, &text);
    if (!text.count && span != NONE) text_display(&text, span_name(session_run(pane->session), span), false);

    if (text.count || span != NONE) copy(pane->session, text_str(&text));
    else session_say(pane->session, "There is nothing here to copy.");
    vec_free(&text);
}

/* What a file calls the view. */
static const char *export_name(Pane *pane) {
    if (pane->class->compares) return "diff";
    return pane_report(pane) ? pane_report(pane) : pane_view(pane)->id;
}

static ReportFormat format_of_path(const char *path) {
    if (ends_with(path, ".csv")) return FORMAT_CSV;
    if (ends_with(path, ".md") || ends_with(path, ".markdown")) return FORMAT_MARKDOWN;
    if (ends_with(path, ".folded")) return FORMAT_FOLDED;
    return ends_with(path, ".json") ? FORMAT_JSON : FORMAT_TEXT;
}

/* The table is built again, since the screen holds only the first rows of a long list. */
static bool write_report(Pane *pane, Report *report, Output *output, Error *error) {
    const TableView *widget = pane_table(pane);
    Query query = session_query(pane->session, pane_grouping(pane));
    query.top = 0;
    query.on_screen = false;

    const View *view = widget ? pane_view(pane) : view_of_report(query.run, report->name);
    if (!widget && report->format == FORMAT_TEXT) {
        report_mark_prediction(query.run->prediction, report->ascii, output_text(output));
        return view->print(&query, output_text(output), error);
    }

    Table *table = view_build(view, &query, error);
    if (!table) return false;

    const TableColumn *sort = widget ? table_view_sort_column(widget, table) : NULL;
    if (sort) table_sort(table, sort, widget->ascending);
    report_write(report, table, output);
    table_free(table);
    return true;
}

static bool write_view(Pane *pane, const char *path, Output *output, Error *error) {
    Session *session = pane->session;
    Run *run = session_run(session);

    if (ends_with(path, ".gz") || ends_with(path, ".trace.json")) {
        if (pane->class->compares) return fail(error, "a comparison is no trace; export it as .csv, .json or .txt");
        return save_trace(run, &session->selection, output, &session->progress, error);
    }

    Report report = {.name = export_name(pane),
                     .format = format_of_path(path),
                     .ascii = session->grid.ascii,
                     .warnings = &run->warnings};
    if (report.format == FORMAT_FOLDED) {
        if (!same_text(report.name, "tree"))
            return fail(error, "only the calls and flame graphs of Tree can be folded");
        if (!folded_is_possible(run, error)) return false;
        report.of_device = pane_view(pane)->flame == FLAME_DEVICE;
    }

    if (!pane->class->compares) return write_report(pane, &report, output, error);
    if (!pane_table(pane)) return fail(error, "V turns to a view that can be exported");

    report_write(&report, pane_table(pane)->table, output);
    return true;
}

static void export_to(Pane *pane, const char *path) {
    Session *session = pane->session;
    TextList inputs = {0};
    for (size_t i = 0; i < session->runs.count; i++)
        specs_list_inputs(&(RunSpecs){&session->runs.at[i]->spec, 1, 1}, &session->request->load, &inputs);

    Error error;
    Output *output = output_open(same_text(path, "-") ? "./-" : path, &inputs, &error);
    bool written = output && write_view(pane, path, output, &error);

    if (output_finish(output, written, &error)) session_say(session, "Wrote %s", path);
    else session_say(session, "%s", error.message);
    text_list_free(&inputs);
}

static void accept_replacing(void *context, const char *answer) {
    const Export *export = context;
    if (*answer == 'y' || *answer == 'Y') export_to(export->workspace->pane, export->path);
}

static void accept_path(void *context, const char *path) {
    Export *export = context;
    Workspace *workspace = export->workspace;
    export->path = session_keep(&workspace->session, path);

    if (access(path, F_OK) != 0) export_to(workspace->pane, path);
    else prompt_open(&workspace->prompt, "It exists. Replace it? (y/n) ", "", accept_replacing, export);
}

void export_ask(Export *export, Workspace *workspace) {
    Pane *pane = workspace->pane;
    bool is_flame = pane_view(pane)->flame && !pane->class->compares;
    Label table_path = label_format("%s.%s", export_name(pane), is_flame ? "folded" : "csv");

    export->workspace = workspace;
    prompt_open(&workspace->prompt, "Export (.csv .json .txt .md .folded; trace .gz): ",
                pane->class->shows_time ? "selection.json.gz" : table_path.text, accept_path, export);
}
