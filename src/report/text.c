/* A table as aligned text. */
#include "tracetop/base/utf8.h"
#include "tracetop/report/report.h"

/* Widths, in columns of text. */
enum {
    GUTTER = 2,
    INDENT = 2,
    NAME_LIMIT = 100,
    TEXT_LIMIT = 48,
    ROOMY_NAME = 48,
    LEAST_NAME = 24,
    LEAST_INDENTED_NAME = 4,
    LEAST_BAR = 8,
    BAR_LIMIT = 30,
};

enum { DEEPEST_INDENT = 30, MEASURED_ROWS = 100000 };

#define BOLD "\033[1m"
#define RED "\033[31m"
#define GREEN "\033[32m"
#define CYAN "\033[36m"
#define PLAIN "\033[m"

typedef struct {
    const TableColumn *column;
    int width;
} Field;

typedef struct {
    const Report *report;
    Table *table;
    size_t rows;
    VEC(Field) fields;
    uint32_t *depth; /* by item, in a tree */
    const TableColumn *bar;
    int bar_width; /* 0 for no bars */
    long double longest_bar;
    Text cell;
} Page;

static int indent_of(const Page *page, const TableColumn *column, uint32_t item) {
    if (!page->table->parent || column->type != TYPE_NAME) return 0;
    return INDENT * (int)MIN(page->depth[item], DEEPEST_INDENT);
}

/* Valid until the next is asked for. */
static const char *cell_text(Page *page, const TableColumn *column, uint32_t item) {
    page->cell.count = 0;
    cell_format(table_cell(page->table, item, column), column->type, &page->cell);
    return text_str(&page->cell);
}

static int measure_column(Page *page, const TableColumn *column) {
    bool ascii = page->report->ascii;
    int limit = column->type == TYPE_NAME || column->prominence == SHOW_ALWAYS ? NAME_LIMIT : TEXT_LIMIT;
    size_t rows = MIN(page->rows, MEASURED_ROWS);
    int widest = display_width(column->title, ascii);

    for (size_t row = 0; row < rows; row++) {
        uint32_t item = page->table->rows.at[row];
        int text_width = display_width(cell_text(page, column, item), ascii);
        int width = indent_of(page, column, item) + MIN(text_width, limit);

        widest = MAX(widest, width);
    }
    return widest;
}

static void measure_fields(Page *page) {
    for (size_t c = 0; c < page->table->columns.count; c++) {
        const TableColumn *column = &page->table->columns.at[c];
        if (column->prominence == SHOW_ON_REQUEST) continue;

        Field field = {.column = column, .width = measure_column(page, column)};
        vec_push(&page->fields, field);
    }
}

static long double bar_size(const Page *page, uint32_t item) {
    return cell_size(table_cell(page->table, item, page->bar));
}

static void measure_bars(Page *page) {
    page->bar = table_column(page->table, page->table->look.bar);
    if (!page->bar) return;

    for (size_t row = 0; row < page->rows; row++)
        page->longest_bar = fmaxl(page->longest_bar, fabsl(bar_size(page, page->table->rows.at[row])));
    if (page->longest_bar > 0) page->bar_width = BAR_LIMIT;
}

/* By how much the page is wider than the report may be; negative if there is room to spare. */
static int excess_width(const Page *page) {
    int width = page->bar_width;

    for (size_t i = 0; i < page->fields.count; i++) width += page->fields.at[i].width + GUTTER;
    return width - page->report->width;
}

static void shorten_texts(Page *page, int least) {
    for (size_t i = 0; i < page->fields.count; i++) {
        Field *field = &page->fields.at[i];
        if (!type_is_text(field->column->type) || field->width <= least) continue;

        int fitting = field->width - excess_width(page);
        field->width = CLAMP(fitting, least, field->width);
    }
}

static void remove_field(Page *page, size_t index) {
    Field *field = &page->fields.at[index];

    page->fields.count--;
    memmove(field, field + 1, (page->fields.count - index) * sizeof *field);
}

/* From the right, and no more than it must. */
static void drop_fields(Page *page, Prominence prominence) {
    for (size_t end = page->fields.count; end > 0; end--) {
        if (excess_width(page) <= 0) return;
        if (page->fields.at[end - 1].column->prominence == prominence) remove_field(page, end - 1);
    }
}

/* On a terminal, gives up bar length, then the length of names, then the least prominent columns. */
static void fit(Page *page) {
    int fitting_bar = page->bar_width - excess_width(page);
    if (page->bar_width) page->bar_width = CLAMP(fitting_bar, LEAST_BAR, BAR_LIMIT);

    shorten_texts(page, ROOMY_NAME);
    drop_fields(page, SHOW_IF_WIDE);

    shorten_texts(page, LEAST_NAME);
    drop_fields(page, SHOW_IF_ROOM);
}

static void write_field(const Page *page, const Field *field, const char *raw, int indent, Text *out) {
    bool ascii = page->report->ascii;
    bool left_aligned = is_left_aligned(field->column);
    int room = field->width - indent;

    Text fitted = {0};
    if (left_aligned) text_fit_name(&fitted, raw, MAX(room, LEAST_INDENTED_NAME), ascii);
    else text_display(&fitted, raw, ascii);

    const char *text = text_str(&fitted);
    int spare = room - display_width(text, ascii);
    int padding = MAX(spare, 0);
    if (left_aligned) text_printf(out, "%*s%s%*s", indent, "", text, padding + GUTTER, "");
    else text_printf(out, "%*s%s%*s", padding, "", text, GUTTER, "");
    vec_free(&fitted);
}

static void end_line(Text *out) {
    while (out->count && vec_last(out) == ' ') out->count--;
    text_char(out, '\n');
}

static void write_titles(const Page *page, Text *out) {
    if (page->report->colour) text_add(out, BOLD);
    for (size_t i = 0; i < page->fields.count; i++) {
        const Field *field = &page->fields.at[i];
        write_field(page, field, field->column->title, 0, out);
    }
    if (page->report->colour) text_add(out, PLAIN);

    end_line(out);
}

static const char *bar_colour(const TableColumn *bar, long double size) {
    if (bar->type != TYPE_DELTA) return CYAN;
    return size > 0 ? RED : GREEN;
}

static void write_bar(const Page *page, uint32_t item, Text *out) {
    long double size = bar_size(page, item);
    double fraction = (double)(fabsl(size) / page->longest_bar);

    if (page->report->colour) text_add(out, bar_colour(page->bar, size));
    text_bar(out, fraction, page->bar_width, page->report->ascii);
    if (page->report->colour) text_add(out, PLAIN);
}

static void write_row(Page *page, uint32_t item, Text *out) {
    for (size_t i = 0; i < page->fields.count; i++) {
        const Field *field = &page->fields.at[i];
        const char *text = cell_text(page, field->column, item);

        write_field(page, field, text, indent_of(page, field->column, item), out);
    }

    if (page->bar_width) write_bar(page, item, out);
    end_line(out);
}

static void write_line(const Report *report, const char *raw, Text *out) {
    text_display(out, raw, report->ascii);
    text_char(out, '\n');
}

void report_mark_prediction(const char *prediction, bool ascii, Text *text) {
    if (!prediction) return;

    text_add(text, "Predicted, not measured: what if ");
    text_display(text, prediction, ascii);
    text_char(text, '\n');
}

void report_write_text(const Report *report, Table *table, Output *output) {
    Text *out = output_text(output);

    report_mark_prediction(table->prediction, report->ascii, out);
    for (size_t i = 0; i < table->notes.count; i++) write_line(report, table->notes.at[i], out);
    if (!table->rows.count) {
        write_line(report, table->look.empty ? table->look.empty : "No rows: no span is selected.", out);
        return;
    }

    Page page = {.report = report, .table = table, .rows = report_rows(report, table), .depth = table_depths(table)};
    measure_fields(&page);
    measure_bars(&page);
    if (report->width) fit(&page);

    write_titles(&page, out);
    for (size_t row = 0; row < page.rows; row++) {
        if (!output_drain(output)) break;
        write_row(&page, table->rows.at[row], out);
    }

    vec_free(&page.fields);
    vec_free(&page.cell);
    free(page.depth);
}

void report_row_text(Table *table, uint32_t item, Text *text) {
    for (size_t c = 0; c < table->columns.count; c++) {
        const TableColumn *column = &table->columns.at[c];
        if (column->prominence == SHOW_ON_REQUEST) continue;

        Text cell = {0};
        cell_format(table_cell(table, item, column), column->type, &cell);

        if (text->count) text_char(text, '\t');
        text_display(text, text_str(&cell), false);
        vec_free(&cell);
    }
    if (table->prediction) text_add(text, "\tpredicted");
}
