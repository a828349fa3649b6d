/* The summary report: the run as one row, or its Overview as text. */
#include "tracetop/base/utf8.h"
#include "tracetop/query/activity.h"
#include "tracetop/query/analysis.h"
#include "tracetop/query/findings.h"
#include "tracetop/query/sheet.h"

/* Widths, in columns of text. */
enum { LEAST_NAME = 24, NAME_LIMIT = 64, FIGURES_WIDTH = 22, MARGIN = 2, STRIP_NAME = 7 };

enum { FILE_NAME, FAMILY, SPANS, TRACKS, WALL, REPAIRS, COLUMN_COUNT };

static const TableColumn COLUMNS[COLUMN_COUNT] = {
    [FILE_NAME] = {.id = "file", .title = "File", .type = TYPE_NAME},
    [FAMILY] = {.id = "family", .title = "Family", .type = TYPE_TEXT},
    [SPANS] = {.id = "spans", .title = "Spans", .type = TYPE_COUNT},
    [TRACKS] = {.id = "tracks", .title = "Tracks", .type = TYPE_COUNT},
    [WALL] = {.id = "wall_ns", .title = "Wall", .type = TYPE_TIME},
    [REPAIRS] = {.id = "repairs", .title = "Repairs", .type = TYPE_COUNT},
};

void summary_line(const Run *run, Text *text) {
    uint32_t tracks = run_counted_tracks(run);

    if (run->family->is_digest)
        text_printf(text, "%s  %s rank%s", run->family->title, label_count(run_ranks(run)).text,
                    plural(run_ranks(run)));
    else
        text_printf(text, "%s  %s span%s  %s track%s", run->family->title, label_count(run->span_count).text,
                    plural(run->span_count), label_count(tracks).text, plural(tracks));
    if (run->wall >= 0) text_printf(text, "  %s", run_label(run, run->wall).text);
    if (run->parts.count > 1) text_printf(text, "  %zu files", run->parts.count);
}

static uint32_t count_selected_tracks(const Selection *selection) {
    const Run *run = selection->run;
    uint32_t count = 0;

    for (size_t i = 0; i < run->tracks.count; i++) {
        const Track *track = &run->tracks.at[i];
        uint32_t end = MIN(track->end, run->span_count);

        if (bits_next(&selection->spans, track->first, end) < end) count++;
    }
    return count;
}

/* Each figure of the row is a total too. Only the counts add up over runs. */
static void add_totals(Table *table, const Cell *cells) {
    for (size_t i = 0; i < COLUMN_COUNT; i++) {
        const TableColumn *column = &COLUMNS[i];
        if (type_is_text(column->type)) continue;

        table_add_total(table, column->id, column->type, cells[i], column->type == TYPE_COUNT);
    }
}

Table *summary_table(const Query *query, Error *error) {
    (void)error;
    const Run *run = query->run;
    Ticks wall = selected_wall(query->selection);
    long double spans = query->selection->count, tracks = count_selected_tracks(query->selection);
    if (run_stand_in(run)) run_stand_in(run)->count(query->selection, &spans, &tracks);

    const Cell cells[COLUMN_COUNT] = {
        [FILE_NAME] = text_cell(run->name),
        [FAMILY] = text_cell(run->family->name),
        [SPANS] = number_cell(spans),
        [TRACKS] = number_cell(tracks),
        [WALL] = wall < 0 ? NULL_CELL : duration_cell(run, wall),
        [REPAIRS] = number_cell((long double)repair_count(&run->warnings)),
    };

    Table *table = sheet_new(query, COLUMNS, COLUMN_COUNT);
    sheet_add_row(table, cells, NO_LINK);
    add_totals(table, cells);

    for (size_t i = 0; i < run->analyses.count; i++) {
        const Analysis *analysis = run->analyses.at[i];
        if (analysis->totals) analysis->totals(query, table);
    }
    return table;
}

static void print_bar(const Query *query, const Finding *line, ListedName *name, Text *text) {
    int padding = name->width - display_width(text_str(&name->shown), query->ascii);

    text_printf(text, "%s%*s %9s %6s ", text_str(&name->shown), padding, "", line->value.text, line->share.text);
    text_bar(text, line->fraction, query->width - name->width - FIGURES_WIDTH, query->ascii);
}

static void print_strip(const Query *query, const Finding *line, Text *text) {
    text_printf(text, "%-*s", STRIP_NAME, line->text);
    activity_strip(line->buckets, query->width - MARGIN - STRIP_NAME, query->ascii, text);
}

static const char *line_opening(LineKind kind) {
    switch (kind) {
    case LINE_HEADING: return "\n";
    case LINE_ALERT: return "! ";
    default: return "  ";
    }
}

static void print_line(const Query *query, const Finding *line, ListedName *name, Text *text) {
    if (line->audience == FOR_SCREEN) return;

    text_add(text, line_opening(line->kind));

    if (line->kind == LINE_BAR) print_bar(query, line, name, text);
    else if (line->kind == LINE_STRIP) print_strip(query, line, text);
    else text_display(text, line->text, query->ascii);
    text_char(text, '\n');
}

static void print_lines(const Query *query, const Findings *overview, Text *text) {
    size_t count = overview->lines.count;
    ListedName *names = xcalloc(count, sizeof *names);

    for (size_t i = 0; i < count; i++) {
        const Finding *line = &overview->lines.at[i];
        names[i].raw = line->kind == LINE_BAR && line->audience != FOR_SCREEN ? line->text : "";
        names[i].width = CLAMP(query->width / 2, LEAST_NAME, NAME_LIMIT);
    }
    fit_names_apart(names, count, query->ascii);

    for (size_t i = 0; i < count; i++) {
        print_line(query, &overview->lines.at[i], &names[i], text);
        vec_free(&names[i].shown);
    }
    free(names);
}

bool summary_print(const Query *query, Text *text, Error *error) {
    Findings *overview = overview_compute(query, error);
    if (!overview) return false;

    text_display(text, query->run->name, query->ascii);
    text_add(text, "  ");
    summary_line(query->run, text);
    text_char(text, '\n');

    print_lines(query, overview, text);
    findings_free(overview);
    return true;
}

bool summary_add_findings(const Query *query, Table *table, Error *error) {
    Findings *overview = overview_compute(query, error);
    if (!overview) return false;

    for (size_t i = 0; i < overview->lines.count; i++) {
        const Finding *line = &overview->lines.at[i];
        bool is_sentence = line->kind == LINE_FINDING || line->kind == LINE_ALERT;
        if (is_sentence && line->audience != FOR_SCREEN) table_note(table, "%s", line->text);
    }
    findings_free(overview);
    return true;
}
