/* TensorCast's own table, byte for byte. */
#include "tensorcast.h"
#include "tracetop/base/utf8.h"

enum { PERCENT_WIDTH = 7 };

typedef struct {
    TextList cells; /* the heading, then a cell for each row */
    int width;
    bool left;
} TextColumn;

typedef VEC(TextColumn) TextColumns;

static char *format_seconds(double seconds) {
    if (seconds >= 1) return xformat("%.3fs", seconds);
    if (seconds >= 1e-3) return xformat("%.3fms", seconds * 1e3);
    return seconds >= 1e-6 ? xformat("%.3fus", seconds * 1e6) : xformat("%.3fns", seconds * 1e9);
}

/* Takes over `raw`. */
static void add_cell(TextColumns *columns, char *raw) {
    TextColumn *column = &vec_last(columns);
    Text clean = {0};
    text_display(&clean, raw, false);
    free(raw);
    column->width = MAX(column->width, display_width(text_str(&clean), false));
    vec_push(&column->cells, text_take(&clean));
}

static void add_column(TextColumns *columns, char *heading, bool left, int least_width) {
    vec_push(columns, (TextColumn){.width = least_width, .left = left});
    add_cell(columns, heading);
}

static void add_model_columns(TextColumns *columns, const Averages *averages, size_t m, const char *model) {
    for (int figure = 0; figure < 2 + PARTS * averages->by_bound; figure++) {
        if (figure < 2) add_column(columns, xformat("%s %s", model, figure ? "avg" : "total"), false, 0);
        else add_column(columns, xformat("%s %s %%", model, PART_NAMES[figure - 2]), false, PERCENT_WIDTH);
        for (size_t row = 0; row < averages->rows.count; row++) {
            const Estimate *estimate = estimate_of(averages, row, m);
            if (figure < 2)
                add_cell(columns,
                         format_seconds(estimate->seconds / (figure ? (double)averages->rows.at[row].calls : 1)));
            else add_cell(columns, xformat("%.2f%%", estimate_percent(estimate, (Part)(figure - 2))));
        }
    }
}

static const char *model_name(const Run *run, const Averages *averages, size_t m) {
    return run_text(run, run->ledgers.at[averages->models.at[m]]);
}

static TextColumns make_columns(Run *run, const Averages *averages) {
    TextColumns columns = {0};
    for (size_t k = 0; k < averages->keys.count; k++) {
        const Key *key = averages->keys.at[k];
        if (same_text(key->name, "bound"))
            add_column(&columns, xformat("Bound (%s)", model_name(run, averages, 0)), true, 0);
        else
            add_column(&columns,
                       xstrdup(same_text(key->name, "shapes") ? "Input Shapes"
                               : key->title                   ? key->title
                                                              : key->name),
                       true, 0);
        for (size_t row = 0; row < averages->rows.count; row++) {
            const char *value = run_text(run, key_text(run, key, averages->rows.at[row].span));
            add_cell(&columns, xstrdup(value ? value : ""));
        }
    }
    for (size_t m = 0; m < averages->models.count; m++)
        add_model_columns(&columns, averages, m, model_name(run, averages, m));
    add_column(&columns, xstrdup("# of Calls"), false, 0);
    for (size_t row = 0; row < averages->rows.count; row++)
        add_cell(&columns, xformat("%llu", (unsigned long long)averages->rows.at[row].calls));
    return columns;
}

#define DASHES SIZE_MAX

static void print_line(const TextColumns *columns, size_t line, Text *text) {
    for (size_t i = 0; i < columns->count; i++) {
        const TextColumn *column = &columns->at[i];
        if (i) text_add(text, "  ");
        if (line == DASHES) {
            text_repeat(text, "-", (size_t)column->width);
            continue;
        }
        int pad = column->width - display_width(column->cells.at[line], false);
        int before = line == 0 ? pad / 2 + (pad & column->width & 1) : column->left ? 0 : pad; /* Python's str.center */
        text_printf(text, "%*s%s%*s", before, "", column->cells.at[line], pad - before, "");
    }
    text_char(text, '\n');
}

static void print_table(const Query *query, const Averages *averages, Text *text) {
    TextColumns columns = make_columns(query->run, averages);
    print_line(&columns, DASHES, text);
    print_line(&columns, 0, text);
    print_line(&columns, DASHES, text);
    for (size_t row = 0; row < averages->rows.count && (!query->top || row < query->top); row++)
        print_line(&columns, row + 1, text);
    print_line(&columns, DASHES, text);
    for (size_t m = 0; m < averages->models.count; m++) {
        double total = 0;
        for (size_t row = 0; row < averages->rows.count; row++) total += estimate_of(averages, row, m)->seconds;
        char *time = format_seconds(total);
        text_add(text, "Total time for ");
        text_display(text, model_name(query->run, averages, m), false);
        text_printf(text, ": %s\n", time);
        free(time);
    }
    for (size_t i = 0; i < columns.count; i++) text_list_free(&columns.at[i].cells);
    vec_free(&columns);
}

/* A pipeline gets a table for each stage and transfer, as it does upstream. */
bool averages_print(const Query *query, Text *text, Error *error) {
    const Run *run = query->run;
    bool staged = run->span_count && span_slot(run, 0, SITE_RECORDED_NAME);
    const IndexList *streams = key_distinct(run, run_find_key(run, "stream"));
    size_t before = text->count;
    for (size_t i = 0; i < (staged ? streams->count : 1); i++) {
        Averages averages;
        bool ok = averages_compute(query, staged ? streams->at[i] : NO_STR, &averages, error);
        if (ok && averages.rows.count && staged) {
            text_add(text, text->count > before ? "\n[" : "[");
            text_display(text, run_text(run, span_track(run, averages.rows.at[0].span)->slot[TRACK_LABEL]), false);
            text_add(text, "]\n");
        }
        if (ok && averages.rows.count) print_table(query, &averages, text);
        averages_free(&averages);
        if (!ok) return false;
    }
    if (text->count == before) text_add(text, "No events recorded.\n");
    return true;
}
