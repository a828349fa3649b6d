/* TensorCast's own table, byte for byte. */
#include "tensorcast.h"
#include "tracetop/base/utf8.h"

#include <inttypes.h>

#define COLUMN_GAP "  "

enum { PERCENT_WIDTH = 7 };
enum { HEADING_LINE, FIRST_ROW_LINE };

typedef enum { FLUSH_LEFT, FLUSH_RIGHT } Flush;

typedef struct {
    TextList cells; /* by line */
    int width;
    Flush flush;
} TextColumn;

typedef VEC(TextColumn) TextColumns;

/* The caller frees the result. */
static char *format_seconds(double seconds) {
    if (seconds >= 1) return xformat("%.3fs", seconds);
    if (seconds >= 1e-3) return xformat("%.3fms", seconds * 1e3);
    if (seconds >= 1e-6) return xformat("%.3fus", seconds * 1e6);
    return xformat("%.3fns", seconds * 1e9);
}

/* Adds to the last column. Takes over `raw`. */
static void add_cell(TextColumns *columns, char *raw) {
    TextColumn *column = &vec_last(columns);
    Text clean = {0};

    text_display(&clean, raw, false);
    free(raw);

    int width = display_width(text_str(&clean), false);
    column->width = MAX(column->width, width);
    vec_push(&column->cells, text_take(&clean));
}

/* Takes over `heading`. */
static void add_column(TextColumns *columns, char *heading, Flush flush, int least_width) {
    vec_push(columns, (TextColumn){.width = least_width, .flush = flush});
    add_cell(columns, heading);
}

/* The caller frees the result. */
static char *key_heading(const Run *run, const Averages *averages, const Key *key) {
    if (same_text(key->name, "bound")) return xformat("Bound (%s)", averages_model_name(run, averages, 0));
    if (same_text(key->name, "shapes")) return xstrdup("Input Shapes");
    return xstrdup(key->title ? key->title : key->name);
}

static void add_key_column(TextColumns *columns, Run *run, const Averages *averages, const Key *key) {
    add_column(columns, key_heading(run, averages, key), FLUSH_LEFT, 0);

    for (size_t row = 0; row < averages->rows.count; row++) {
        const char *value = run_text(run, key_text(run, key, averages->rows.at[row].span));
        add_cell(columns, xstrdup(value ? value : ""));
    }
}

static void add_model_columns(TextColumns *columns, const Run *run, const Averages *averages, size_t model) {
    const char *name = averages_model_name(run, averages, model);
    size_t rows = averages->rows.count;

    add_column(columns, xformat("%s total", name), FLUSH_RIGHT, 0);
    for (size_t row = 0; row < rows; row++)
        add_cell(columns, format_seconds(estimate_of(averages, row, model)->seconds));

    add_column(columns, xformat("%s avg", name), FLUSH_RIGHT, 0);
    for (size_t row = 0; row < rows; row++) {
        double mean = estimate_of(averages, row, model)->seconds / (double)averages->rows.at[row].calls;
        add_cell(columns, format_seconds(mean));
    }

    if (!averages->by_bound) return;

    for (int part = 0; part < PARTS; part++) {
        add_column(columns, xformat("%s %s %%", name, PART_NAMES[part]), FLUSH_RIGHT, PERCENT_WIDTH);
        for (size_t row = 0; row < rows; row++) {
            double percent = estimate_percent(estimate_of(averages, row, model), (Part)part);
            add_cell(columns, xformat("%.2f%%", percent));
        }
    }
}

static TextColumns make_columns(Run *run, const Averages *averages) {
    TextColumns columns = {0};

    for (size_t i = 0; i < averages->keys.count; i++) add_key_column(&columns, run, averages, averages->keys.at[i]);
    for (size_t model = 0; model < averages->models.count; model++) add_model_columns(&columns, run, averages, model);

    add_column(&columns, xstrdup("# of Calls"), FLUSH_RIGHT, 0);
    for (size_t row = 0; row < averages->rows.count; row++)
        add_cell(&columns, xformat("%" PRIu64, averages->rows.at[row].calls));
    return columns;
}

static void free_columns(TextColumns *columns) {
    for (size_t i = 0; i < columns->count; i++) text_list_free(&columns->at[i].cells);
    vec_free(columns);
}

static void print_dashes(const TextColumns *columns, Text *text) {
    for (size_t i = 0; i < columns->count; i++) {
        if (i > 0) text_add(text, COLUMN_GAP);
        text_repeat(text, "-", (size_t)columns->at[i].width);
    }
    text_char(text, '\n');
}

/* As Python's str.center, which puts an odd space on the left only in an odd width. */
static int centred_indent(int padding, int width) {
    if (padding % 2 == 1 && width % 2 == 1) return padding / 2 + 1;
    return padding / 2;
}

static void print_cell(const TextColumn *column, size_t line, Text *text) {
    const char *cell = column->cells.at[line];
    int padding = column->width - display_width(cell, false);
    int indent = 0;

    if (line == HEADING_LINE) indent = centred_indent(padding, column->width);
    else if (column->flush == FLUSH_RIGHT) indent = padding;

    text_printf(text, "%*s%s%*s", indent, "", cell, padding - indent, "");
}

static void print_line(const TextColumns *columns, size_t line, Text *text) {
    for (size_t i = 0; i < columns->count; i++) {
        if (i > 0) text_add(text, COLUMN_GAP);
        print_cell(&columns->at[i], line, text);
    }
    text_char(text, '\n');
}

static void print_totals(const Run *run, const Averages *averages, Text *text) {
    for (size_t model = 0; model < averages->models.count; model++) {
        char *total = format_seconds(averages_total_seconds(averages, model));

        text_add(text, "Total time for ");
        text_display(text, averages_model_name(run, averages, model), false);
        text_printf(text, ": %s\n", total);
        free(total);
    }
}

static void print_table(const Query *query, const Averages *averages, Text *text) {
    TextColumns columns = make_columns(query->run, averages);
    size_t shown = averages->rows.count;
    if (query->top) shown = MIN(shown, query->top);

    print_dashes(&columns, text);
    print_line(&columns, HEADING_LINE, text);
    print_dashes(&columns, text);
    for (size_t row = 0; row < shown; row++) print_line(&columns, FIRST_ROW_LINE + row, text);
    print_dashes(&columns, text);

    print_totals(query->run, averages, text);
    free_columns(&columns);
}

static void print_stage_title(const Run *run, const Averages *averages, Text *text) {
    const Track *track = span_track(run, averages->rows.at[0].span);

    text_char(text, '[');
    text_display(text, run_text(run, track->slot[TRACK_LABEL]), false);
    text_add(text, "]\n");
}

/* A pipeline gets a table for each stage and transfer, as it does upstream. */
static bool print_stages(const Query *query, Text *text, Error *error) {
    const Run *run = query->run;
    const IndexList *streams = key_distinct(run, run_find_key(run, "stream"));
    size_t before = text->count;

    for (size_t i = 0; i < streams->count; i++) {
        Averages averages;
        if (!averages_compute(query, streams->at[i], &averages, error)) return false;

        if (averages.rows.count) {
            if (text->count > before) text_char(text, '\n');
            print_stage_title(run, &averages, text);
            print_table(query, &averages, text);
        }
        averages_free(&averages);
    }
    return true;
}

static bool print_whole(const Query *query, Text *text, Error *error) {
    Averages averages;
    if (!averages_compute(query, NO_STR, &averages, error)) return false;

    if (averages.rows.count) print_table(query, &averages, text);
    averages_free(&averages);
    return true;
}

bool averages_print(const Query *query, Text *text, Error *error) {
    const Run *run = query->run;
    bool is_pipeline = run->span_count && is_staged(run, 0);
    size_t before = text->count;

    bool ok = is_pipeline ? print_stages(query, text, error) : print_whole(query, text, error);
    if (ok && text->count == before) text_add(text, "No events recorded.\n");
    return ok;
}
