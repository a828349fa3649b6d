/* The timeline report: a row for each track, as a table or as a picture. */
#include "buckets.h"
#include "tracetop/base/cover.h"
#include "tracetop/base/utf8.h"
#include "tracetop/query/activity.h"
#include "tracetop/query/sheet.h"

/* Widths, in columns of text. */
enum { LEAST_NAME = 5, NAME_LIMIT = 32, FIGURES_WIDTH = 28, LEAST_STRIP = 20, RULER_LABEL = 14 };

enum { TRACK, SPANS, BUSY, OF_WALL, PID, TID, COLUMN_COUNT };

static const TableColumn COLUMNS[COLUMN_COUNT] = {
    [TRACK] = {.id = "track", .title = "Track", .type = TYPE_NAME},
    [SPANS] = {.id = "spans", .title = "Spans", .type = TYPE_COUNT},
    [BUSY] = {.id = "busy_ns", .title = "Busy", .type = TYPE_TIME},
    [OF_WALL] = {.id = "pct_busy", .title = "Wall", .type = TYPE_PERCENT},
    [PID] = {.id = "pid", .type = TYPE_TEXT, .prominence = SHOW_IF_ROOM},
    [TID] = {.id = "tid", .type = TYPE_TEXT, .prominence = SHOW_IF_ROOM},
};

static void add_track_row(Table *table, const Track *track, uint32_t spans, Ticks busy) {
    const Run *run = table->run;
    Cell cells[COLUMN_COUNT] = {
        [TRACK] = text_cell(run_text(run, track->slot[TRACK_TITLE])),
        [SPANS] = number_cell(spans),
        [BUSY] = NULL_CELL,
        [OF_WALL] = NULL_CELL,
        [PID] = text_cell(run_text(run, track->slot[TRACK_PID])),
        [TID] = text_cell(run_text(run, track->slot[TRACK_TID])),
    };

    if (track->kind != TRACK_TOTALS) {
        Ticks wall = ledger_wall(table->selection, span_ledger(run, track->first));
        cells[BUSY] = duration_cell(run, busy);
        if (wall >= 0) cells[OF_WALL] = number_cell(percent_of((long double)busy, (long double)wall));
    }
    sheet_add_row(table, cells, (Link){.pane = PANE_TIMELINE, .span = track->first});
}

Table *tracks_table(const Query *query, Error *error) {
    (void)error;
    const Run *run = query->run;
    Table *table = sheet_new(query, COLUMNS, COLUMN_COUNT);
    uint32_t all_spans = 0;

    for (size_t i = 0; i < run->tracks.count; i++) {
        const Track *track = &run->tracks.at[i];
        uint32_t spans = 0;
        Ticks busy = selected_busy(query->selection, track, &spans);

        if (spans) add_track_row(table, track, spans, busy);
        all_spans += spans;
    }

    table_add_total(table, "rows", TYPE_COUNT, number_cell(table->item_count), true);
    table_add_total(table, "spans", TYPE_COUNT, number_cell(all_spans), true);
    table->look.bar = COLUMNS[BUSY].id;
    return table;
}

long double round_step(long double least) {
    long double power = powl(10, floorl(log10l(least)));

    if (least <= power) return power;
    if (least <= 2 * power) return 2 * power;
    if (least <= 5 * power) return 5 * power;
    return 10 * power;
}

typedef struct {
    const Query *query;
    Table *table;
    Ticks from, to;
    int name_width, strip_width;
} Picture;

static Cell cell_at(Table *table, uint32_t row, int column) {
    return table_cell(table, row, &table->columns.at[column]);
}

static int measure_names(Table *table, bool ascii) {
    int widest = LEAST_NAME;

    for (uint32_t row = 0; row < table->item_count; row++) {
        int width = display_width(cell_at(table, row, TRACK).text, ascii);
        widest = MAX(widest, width);
    }
    return MIN(widest, NAME_LIMIT);
}

static void print_ruler(const Picture *picture, Text *text) {
    Time length = query_time(picture->query, MAX((long double)picture->to - (long double)picture->from, 1));
    bool in_cycles = isnan(length.ns);
    long double start = time_size(query_time(picture->query, (long double)picture->from));
    long double per_column = time_size(length) / picture->strip_width;
    long double step = round_step(per_column * RULER_LABEL);
    int column = 0;

    for (int mark = 0; mark <= picture->strip_width; mark++) {
        long double at = (ceill(start / step) + mark) * step;
        int place = (int)((at - start) / per_column);
        Label label = label_instant(time_of_size(at, in_cycles), time_of_ns(step));
        int end = place + (int)strlen(label.text);
        if (end >= picture->strip_width) break;
        if (place < column) continue;

        text_printf(text, "%*s|%s", place - column, "", label.text);
        column = end + 1;
    }
    text_char(text, '\n');
}

static void print_strip(const Picture *picture, const Track *track, Text *text) {
    const Selection *selection = picture->query->selection;
    size_t width = (size_t)picture->strip_width;
    double *busy = xcalloc(width, sizeof *busy);
    Buckets buckets = buckets_new(busy, width, picture->from, picture->to);
    Cover cover = NO_COVER;

    FOR_BITS_IN (span, &selection->spans, track->first, track->end) {
        Ticks start = selected_start(selection, span);
        Ticks end = selected_end(selection, span);

        if (end >= cover.until) buckets_add(&buckets, MAX(cover.until, start), end);
        cover_add(&cover, start, end);
    }
    buckets_finish(&buckets);

    while (width && !(busy[width - 1] > 0)) width--;
    for (size_t column = 0; column < width; column++) text_utf8(text, level_glyph(busy[column], picture->query->ascii));
    free(busy);
}

static void print_row(const Picture *picture, uint32_t row, Text *text) {
    Table *table = picture->table;
    bool ascii = picture->query->ascii;

    size_t name_start = text->count;
    text_fit_name(text, cell_at(table, row, TRACK).text, picture->name_width, ascii);
    int padding = picture->name_width - display_width(text_str(text) + name_start, ascii);

    Label spans = label_count((uint64_t)cell_at(table, row, SPANS).number);
    Label busy = label_time(cell_time(cell_at(table, row, BUSY)));
    Label share = label_percent(cell_at(table, row, OF_WALL).number);
    text_printf(text, "%*s %9s %8s %6s  ", padding, "", spans.text, busy.text, share.text);

    const Track *track = span_track(table->run, table_describe(table, row).link.span);
    if (track->kind != TRACK_TOTALS) print_strip(picture, track, text);
    text_char(text, '\n');
}

bool tracks_print(const Query *query, Text *text, Error *error) {
    const Run *run = query->run;
    Table *table = tracks_table(query, error);
    int name_width = measure_names(table, query->ascii);
    Picture picture = {.query = query,
                       .table = table,
                       .from = CLAMP(query->selection->from, 0, run->extent),
                       .to = CLAMP(query->selection->to, 0, run->extent),
                       .name_width = name_width,
                       .strip_width = MAX(query->width - name_width - FIGURES_WIDTH, LEAST_STRIP)};

    if (run->timeline_note) text_printf(text, "%s\n", run->timeline_note);
    text_printf(text, "%-*s %9s %8s %6s  ", name_width, COLUMNS[TRACK].title, COLUMNS[SPANS].title, COLUMNS[BUSY].title,
                COLUMNS[OF_WALL].title);
    print_ruler(&picture, text);

    uint32_t rows = table->item_count;
    if (query->top) rows = MIN(rows, query->top);
    for (uint32_t row = 0; row < rows; row++) print_row(&picture, row, text);
    if (!rows) text_add(text, "No spans.\n");

    table_free(table);
    return true;
}
