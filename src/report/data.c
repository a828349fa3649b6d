/* CSV and JSON. */
#include "tracetop/base/utf8.h"
#include "tracetop/report/report.h"

#include <inttypes.h>

/* Control characters lie below the first of these, and line separators and direction marks between the others. */
enum { AFTER_CONTROLS = 0xA0, FIRST_PUNCTUATION = 0x2000, LAST_PUNCTUATION = 0x20FF };

/* The last column and the member that only a prediction has. */
#define PREDICTED "predicted"

/* `number` is finite. */
static void write_number(Text *out, long double number, CellType type) {
    if (type == TYPE_FLAG) text_add(out, number != 0 ? "true" : "false");
    else if (type == TYPE_EXACT) text_shortest(out, (double)number);
    else text_number(out, number);
}

/* The name of the column that gives a time in cycles, for the caller to free; NULL if there is none. */
static char *cycles_id(const Table *table, const TableColumn *column) {
    if (!table->has_cycles || !type_is_time(column->type) || !ends_with(column->id, "_ns")) return NULL;

    size_t stem = strlen(column->id) - strlen("_ns");
    return xformat("%.*s_cycles", (int)stem, column->id);
}

static bool looks_like_formula(const char *text) {
    char first = text[strspn(text, " \t\r\n")];
    double number = 0;

    return first && strchr("=+-@", first) && !parse_double(slice_of(text), &number);
}

static uint32_t harmless(uint32_t character) {
    bool is_punctuation = character >= FIRST_PUNCTUATION && character <= LAST_PUNCTUATION;

    if (character < AFTER_CONTROLS || is_punctuation) return displayable(character, false);
    return character;
}

static void add_cleaned(Text *clean, const char *raw, bool is_path) {
    while (*raw) {
        if (is_path && starts_with(raw, PATH_SEPARATOR)) {
            text_char(clean, ';');
            raw += strlen(PATH_SEPARATOR);
        } else {
            uint32_t character = utf8_next(&raw);
            text_utf8(clean, harmless(character));
        }
    }
}

static void write_csv_quoted(Text *out, const char *text) {
    text_char(out, '"');
    for (const char *at = text; *at; at++) {
        if (*at == '"') text_char(out, '"');
        text_char(out, *at);
    }
    text_char(out, '"');
}

/* A cell that starts like a formula gets a leading apostrophe, so that a spreadsheet shows it as text. */
static void write_csv_text(Text *out, const char *raw, bool is_path) {
    Text clean = {0};
    if (looks_like_formula(raw)) text_char(&clean, '\'');
    add_cleaned(&clean, raw, is_path);

    const char *text = text_str(&clean);
    if (strpbrk(text, ",\"")) write_csv_quoted(out, text);
    else text_add(out, text);
    vec_free(&clean);
}

/* An unknown value is an empty field. */
static void write_csv_value(Text *out, Cell cell, CellType type) {
    if (type_is_text(type) && cell.text) write_csv_text(out, cell.text, type == TYPE_PATH);
    else if (isfinite(cell.number)) write_number(out, cell.number, type);
}

/* Returns the columns that are repeated in cycles at the end of each row. */
static IndexList write_csv_header(Text *out, const Table *table) {
    for (size_t c = 0; c < table->columns.count; c++) {
        if (c) text_char(out, ',');
        write_csv_text(out, table->columns.at[c].id, false);
    }

    IndexList in_cycles = {0};
    for (uint32_t c = 0; c < table->columns.count; c++) {
        char *id = cycles_id(table, &table->columns.at[c]);
        if (!id) continue;

        text_char(out, ',');
        write_csv_text(out, id, false);
        vec_push(&in_cycles, c);
        free(id);
    }

    if (table->prediction) text_add(out, "," PREDICTED);
    text_char(out, '\n');
    return in_cycles;
}

static void write_csv_row(Text *out, Table *table, uint32_t item, const IndexList *in_cycles) {
    for (size_t c = 0; c < table->columns.count; c++) {
        const TableColumn *column = &table->columns.at[c];

        if (c) text_char(out, ',');
        write_csv_value(out, table_cell(table, item, column), column->type);
    }

    for (size_t i = 0; i < in_cycles->count; i++) {
        Cell cell = table_cell(table, item, &table->columns.at[in_cycles->at[i]]);

        text_char(out, ',');
        write_csv_value(out, number_cell(cell.cycles), TYPE_NUMBER);
    }

    if (table->prediction) {
        text_char(out, ',');
        write_csv_text(out, table->prediction, false);
    }
    text_char(out, '\n');
}

static void write_csv(const Report *report, Table *table, Output *output) {
    Text *out = output_text(output);
    IndexList in_cycles = write_csv_header(out, table);

    for (size_t row = 0; row < report_rows(report, table); row++) {
        if (!output_drain(output)) break;
        write_csv_row(out, table, table->rows.at[row], &in_cycles);
    }
    vec_free(&in_cycles);
}

/* JSON allows no leading zeros. */
static bool is_json_integer(const char *text) {
    if (*text == '-') text++;

    size_t digits = strspn(text, "0123456789");
    if (!digits || text[digits]) return false;
    return digits == 1 || *text != '0';
}

static void write_json_path(Text *out, const char *path) {
    text_char(out, '[');

    for (const char *end = strstr(path, PATH_SEPARATOR); end; end = strstr(path, PATH_SEPARATOR)) {
        char *name = xstrndup(path, (size_t)(end - path));
        text_json_string(out, name);
        text_add(out, ", ");
        free(name);

        path = end + strlen(PATH_SEPARATOR);
    }

    text_json_string(out, path);
    text_char(out, ']');
}

static void write_json_text(Text *out, const char *text, CellType type) {
    if (type == TYPE_PATH) write_json_path(out, text);
    else if (type == TYPE_NUMERAL && is_json_integer(text)) text_add(out, text);
    else text_json_string(out, text);
}

static void write_member(Text *out, const char *id, Cell cell, CellType type) {
    text_json_string(out, id);
    text_add(out, ": ");

    if (type_is_text(type) && cell.text) write_json_text(out, cell.text, type);
    else if (isfinite(cell.number)) write_number(out, cell.number, type);
    else text_add(out, "null");
}

/* One member, or two for a time that is also given in cycles. */
static void write_json_cell(Text *out, const Table *table, const TableColumn *column, Cell cell) {
    write_member(out, column->id, cell, column->type);

    char *id = cycles_id(table, column);
    if (!id) return;

    text_add(out, ", ");
    write_member(out, id, number_cell(cell.cycles), TYPE_NUMBER);
    free(id);
}

static void write_json_row(Text *out, Table *table, uint32_t item) {
    text_char(out, '{');
    for (size_t c = 0; c < table->columns.count; c++) {
        const TableColumn *column = &table->columns.at[c];

        if (c) text_add(out, ", ");
        write_json_cell(out, table, column, table_cell(table, item, column));
    }
    text_char(out, '}');
}

static void write_json_totals(Text *out, const Table *table) {
    for (size_t i = 0; i < table->totals.count; i++) {
        const Total *total = &table->totals.at[i];

        if (i) text_add(out, ", ");
        write_json_cell(out, table, &total->column, total->cell);
    }
}

static void write_json_warnings(Text *out, const Warnings *warnings, const char *line_break) {
    for (size_t i = 0; i < warnings->list.count; i++) {
        const Warning *warning = &warnings->list.at[i];
        Text message = {0};
        warning_describe(warning, &message);

        if (i) text_char(out, ',');
        text_printf(out, "%s{\"kind\": \"%s\", \"count\": %" PRIu64 ", \"message\": ", line_break,
                    warning_word(warning->kind), warning->count);
        text_json_string(out, text_str(&message));
        text_char(out, '}');
        vec_free(&message);
    }
}

static void write_json(const Report *report, Table *table, Output *output) {
    const char *line_break = report->on_one_line ? "" : "\n";
    Text *out = output_text(output);
    text_add(out, "{\"report\": ");
    text_json_string(out, report->name);

    if (table->prediction) {
        text_add(out, ", ");
        write_member(out, PREDICTED, text_cell(table->prediction), TYPE_TEXT);
    }

    if (report->is_growing) text_add(out, ", \"growing\": true");
    text_add(out, ", \"rows\": [");
    for (size_t row = 0; row < report_rows(report, table); row++) {
        if (!output_drain(output)) break;

        if (row) text_char(out, ',');
        text_add(out, line_break);
        write_json_row(out, table, table->rows.at[row]);
    }

    text_printf(out, "%s], \"totals\": {", line_break);
    write_json_totals(out, table);

    text_add(out, "}, \"warnings\": [");
    if (report->warnings) write_json_warnings(out, report->warnings, line_break);
    text_add(out, "]}\n");
}

void report_write(const Report *report, Table *table, Output *output) {
    switch (report->format) {
    case FORMAT_TEXT: report_write_text(report, table, output); break;
    case FORMAT_CSV: write_csv(report, table, output); break;
    case FORMAT_JSON: write_json(report, table, output); break;
    case FORMAT_MARKDOWN: report_write_markdown(report, table, output); break;
    case FORMAT_FOLDED: report_write_folded(report, table, output); break;
    }
}
