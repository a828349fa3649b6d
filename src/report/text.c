#include "tracetop/base/utf8.h"
#include "tracetop/report/report.h"

enum {
    NAME_LIMIT = 100,
    TEXT_LIMIT = 48,
    LEAST_NAME = 24,
    LEAST_BAR = 8,
    BAR_LIMIT = 30,
    INDENT_LIMIT = 30,
    MEASURED_ROWS = 100000
};

typedef struct {
    const TableColumn *column;
    int width;
} Field;

typedef struct {
    const Report *report;
    Table *table;
    VEC(Field) fields;
    uint32_t *depth;
    int bar_width;
    long double largest;
    Text cell;
} Page;

static int indent_of(const Page *page, const Field *field, uint32_t item) {
    return page->table->parent && field->column->type == TYPE_NAME ? 2 * (int)MIN(page->depth[item], INDENT_LIMIT) : 0;
}

static const char *cell_text(Page *page, const Field *field, uint32_t item) {
    page->cell.count = 0;
    cell_format(table_cell(page->table, item, field->column), field->column->type, &page->cell);
    return text_str(&page->cell);
}

static void measure(Page *page) {
    Table *table = page->table;
    size_t rows = report_rows(page->report, table);
    for (size_t c = 0; c < table->columns.count; c++) {
        Field field = {&table->columns.at[c], display_width(table->columns.at[c].title, page->report->ascii)};
        if (field.column->prominence == SHOW_ON_REQUEST) continue;
        for (size_t row = 0; row < MIN(rows, MEASURED_ROWS); row++) {
            int width = display_width(cell_text(page, &field, table->rows.at[row]), page->report->ascii);
            field.width = MAX(field.width,
                              indent_of(page, &field, table->rows.at[row]) +
                                  MIN(width, field.column->type == TYPE_NAME || field.column->prominence == SHOW_ALWAYS
                                                 ? NAME_LIMIT
                                                 : TEXT_LIMIT));
        }
        vec_push(&page->fields, field);
    }
    const TableColumn *bar = table_column(table, table->look.bar);
    for (size_t row = 0; bar && row < rows; row++)
        page->largest = fmaxl(page->largest, fabsl(cell_size(table_cell(table, table->rows.at[row], bar))));
    page->bar_width = page->largest > 0 ? BAR_LIMIT : 0;
}

static int total_width(const Page *page) {
    int width = page->bar_width;
    for (size_t i = 0; i < page->fields.count; i++) width += page->fields.at[i].width + 2;
    return width;
}

/* On a terminal, gives up bar length, then the length of names, then the least prominent columns. */
static void fit(Page *page, int width) {
    if (page->bar_width) page->bar_width = CLAMP(page->bar_width + width - total_width(page), LEAST_BAR, BAR_LIMIT);
    for (int least = 2 * LEAST_NAME; least >= LEAST_NAME; least -= LEAST_NAME) {
        for (size_t i = 0; i < page->fields.count; i++) {
            Field *field = &page->fields.at[i];
            if (type_is_text(field->column->type) && field->width > least)
                field->width = CLAMP(field->width + width - total_width(page), least, field->width);
        }
        Prominence dropped = least > LEAST_NAME ? SHOW_IF_WIDE : SHOW_IF_ROOM;
        for (size_t i = page->fields.count; i-- && total_width(page) > width;)
            if (page->fields.at[i].column->prominence == dropped)
                memmove(page->fields.at + i, page->fields.at + i + 1, (--page->fields.count - i) * sizeof(Field));
    }
}

static void write_field(const Page *page, const Field *field, const char *raw, int indent, Text *out) {
    bool ascii = page->report->ascii, left = is_left_aligned(field->column);
    Text fitted = {0};
    if (left) text_fit_name(&fitted, raw, MAX(field->width - indent, 4), ascii);
    else text_display(&fitted, raw, ascii);
    int pad = MAX(field->width - indent - display_width(text_str(&fitted), ascii), 0);
    text_printf(out, "%*s%s%*s", left ? indent : pad, "", fitted.at, left ? pad + 2 : 2, "");
    vec_free(&fitted);
}

static void end_line(Text *out) {
    while (out->count && vec_last(out) == ' ') out->count--;
    text_char(out, '\n');
}

static void write_row(Page *page, uint32_t item, Text *out) {
    for (size_t i = 0; i < page->fields.count; i++)
        write_field(page, &page->fields.at[i], cell_text(page, &page->fields.at[i], item),
                    indent_of(page, &page->fields.at[i], item), out);
    const TableColumn *bar = table_column(page->table, page->table->look.bar);
    long double size = cell_size(table_cell(page->table, item, bar));
    bool coloured = page->report->colour && page->bar_width;
    if (coloured) text_add(out, bar->type != TYPE_DELTA ? "\033[36m" : size > 0 ? "\033[31m" : "\033[32m");
    if (page->bar_width) text_bar(out, (double)(fabsl(size) / page->largest), page->bar_width, page->report->ascii);
    if (coloured) text_add(out, "\033[m");
    end_line(out);
}

static void write_line(const Report *report, const char *raw, Text *out) {
    text_display(out, raw, report->ascii);
    text_char(out, '\n');
}

void report_write_text(const Report *report, Table *table, Output *output) {
    Text *out = output_text(output);
    for (size_t i = 0; i < table->notes.count; i++) write_line(report, table->notes.at[i], out);
    if (!table->rows.count) {
        write_line(report, table->look.empty ? table->look.empty : "No rows: no span is selected.", out);
        return;
    }
    Page page = {.report = report, .table = table, .depth = table_depths(table)};
    measure(&page);
    if (report->width) fit(&page, report->width);
    if (report->colour) text_add(out, "\033[1m");
    for (size_t i = 0; i < page.fields.count; i++)
        write_field(&page, &page.fields.at[i], page.fields.at[i].column->title, 0, out);
    if (report->colour) text_add(out, "\033[m");
    end_line(out);
    for (size_t row = 0; row < report_rows(report, table) && output_drain(output); row++)
        write_row(&page, table->rows.at[row], out);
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
}
