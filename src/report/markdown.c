/* A table as GitHub's Markdown. Whatever could be taken for markup, a link or a mention stands in a code span, since
 * a backslash does not stop the last two. */
#include "tracetop/base/utf8.h"
#include "tracetop/report/report.h"

enum { NAME_LIMIT = 100, DEEPEST_INDENT = 30 };

#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"

static size_t most_backticks(Slice text) {
    size_t most = 0, run = 0;

    for (size_t i = 0; i < text.length; i++) {
        run = text.at[i] == '`' ? run + 1 : 0;
        most = MAX(most, run);
    }
    return most;
}

static void write_span(Text *out, Slice text, bool in_cell) {
    if (!text.length) return;

    size_t fence = most_backticks(text) + 1;
    const char *padding = fence > 1 ? " " : "";

    text_repeat(out, "`", fence);
    text_add(out, padding);
    for (size_t i = 0; i < text.length; i++) {
        if (in_cell && text.at[i] == '|') text_char(out, '\\');
        text_char(out, text.at[i]);
    }
    text_add(out, padding);
    text_repeat(out, "`", fence);
}

/* Readers disagree on whether a pipe after two backslashes ends a cell, so such a pipe goes between two spans. */
static void write_code(Text *out, Slice text, bool in_cell) {
    while (in_cell && slice_find(text, "\\|")) {
        Slice before = slice_between(text.at, slice_find(text, "\\|") + 1);

        write_span(out, before, true);
        text_add(out, "\\|");
        text = slice_from(text, before.length + 1);
    }
    write_span(out, text, in_cell);
}

/* Letters alone or a number, with the punctuation of a sentence around it. A blank or a terminator follows `word`. */
static bool is_harmless(Slice word) {
    const char *at = word.at + strspn(word.at, "(+-");

    if (is_letter(*at)) at += strspn(at, LETTERS "'-");
    else at += strspn(at, "0123456789.,%x");
    at += strspn(at, ").,;:");
    return at == word.at + word.length;
}

/* A paragraph that started with a dash or a number could become a list. */
static void write_prose(Text *out, const char *raw, bool ascii, bool in_cell) {
    Text shown = {0};
    text_display(&shown, raw, ascii);

    Slice rest = slice_trim(text_slice(&shown)), word;
    bool is_first = true;
    while (rest.length && slice_split(&rest, ' ', &word)) {
        bool could_start_list = is_first && !in_cell && !is_letter(*word.at);
        if (!is_first) text_char(out, ' ');

        if (is_harmless(word) && !could_start_list) text_append(out, word);
        else write_code(out, word, in_cell);
        is_first = false;
    }
    vec_free(&shown);
}

static void write_paragraph(const Report *report, const char *raw, Text *out) {
    write_prose(out, raw, report->ascii, false);
    text_add(out, "\n\n");
}

static bool is_written(const TableColumn *column) { return column->prominence != SHOW_ON_REQUEST; }

static void write_titles(const Report *report, const Table *table, Text *out) {
    Text rule = {0};

    for (size_t c = 0; c < table->columns.count; c++) {
        const TableColumn *column = &table->columns.at[c];
        if (!is_written(column)) continue;

        text_add(out, "| ");
        write_prose(out, column->title, report->ascii, true);
        text_char(out, ' ');
        text_add(&rule, is_left_aligned(column) ? "| :-- " : "| --: ");
    }

    text_printf(out, "|\n%s|\n", text_str(&rule));
    vec_free(&rule);
}

static void write_cell(const Report *report, Cell cell, CellType type, Text *out) {
    Text raw = {0}, name = {0};
    cell_format(cell, type, &raw);

    if (type == TYPE_NAME && cell.text) {
        text_fit_name(&name, text_str(&raw), NAME_LIMIT, report->ascii);
        write_code(out, text_slice(&name), true);
    } else if (cell.text) {
        write_prose(out, text_str(&raw), report->ascii, true);
    } else {
        /* Two tildes would strike out what lies between them. */
        if (*text_str(&raw) == '~') text_char(out, '\\');
        text_add(out, text_str(&raw));
    }

    vec_free(&raw);
    vec_free(&name);
}

static void write_row(const Report *report, Table *table, uint32_t item, uint32_t depth, Text *out) {
    for (size_t c = 0; c < table->columns.count; c++) {
        const TableColumn *column = &table->columns.at[c];
        if (!is_written(column)) continue;

        text_add(out, "| ");
        if (column->type == TYPE_NAME) text_repeat(out, "&emsp;", MIN(depth, DEEPEST_INDENT));
        write_cell(report, table_cell(table, item, column), column->type, out);
        text_char(out, ' ');
    }
    text_add(out, "|\n");
}

void report_write_markdown(const Report *report, Table *table, Output *output) {
    Text *out = output_text(output);

    if (table->prediction) {
        text_add(out, "**Predicted, not measured:** what if ");
        write_paragraph(report, table->prediction, out);
    }
    for (size_t i = 0; i < table->notes.count; i++) write_paragraph(report, table->notes.at[i], out);

    if (!table->rows.count) {
        write_paragraph(report, table->look.empty ? table->look.empty : "No rows: no span is selected.", out);
        return;
    }

    uint32_t *depth = table_depths(table);
    write_titles(report, table, out);

    for (size_t row = 0; row < report_rows(report, table); row++) {
        if (!output_drain(output)) break;

        uint32_t item = table->rows.at[row];
        write_row(report, table, item, table->parent ? depth[item] : 0, out);
    }
    free(depth);
}
