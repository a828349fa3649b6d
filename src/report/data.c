/* CSV and JSON. */
#include "tracetop/base/utf8.h"
#include "tracetop/report/report.h"

static bool is_plain_integer(const char *text) {
    text += *text == '-';
    size_t digits = strspn(text, "0123456789");
    return digits && !text[digits] && (digits == 1 || *text != '0');
}

/* A cell that starts like a formula gets a leading apostrophe, so that a spreadsheet shows it as text. */
static void write_csv_text(Text *out, const char *raw, bool is_path) {
    Text clean = {0};
    double number = 0;
    const char *first = raw + strspn(raw, " \t\r\n");
    if (*first && strchr("=+-@", *first) && !parse_double(slice_of(raw), &number)) text_char(&clean, '\'');
    while (*raw) {
        bool separator = is_path && starts_with(raw, PATH_SEPARATOR);
        uint32_t character = separator ? ';' : utf8_next(&raw);
        raw += separator ? strlen(PATH_SEPARATOR) : 0;
        text_utf8(&clean, character < 0xA0 || character >> 8 == 0x20 ? displayable(character, false) : character);
    }
    const char *text = text_str(&clean);
    bool quoted = strpbrk(text, ",\"") != NULL;
    if (quoted) text_char(out, '"');
    for (; *text; text++) text_repeat(out, (char[]){*text, 0}, *text == '"' ? 2 : 1);
    if (quoted) text_char(out, '"');
    vec_free(&clean);
}

static void write_json_path(Text *out, const char *path) {
    text_char(out, '[');
    for (const char *end = NULL; path; path = end ? end + strlen(PATH_SEPARATOR) : NULL) {
        end = strstr(path, PATH_SEPARATOR);
        char *name = xstrndup(path, end ? (size_t)(end - path) : strlen(path));
        text_json_string(out, name);
        text_add(out, end ? ", " : "]");
        free(name);
    }
}

static void write_number(Text *out, long double number, CellType type, bool json) {
    if (!isfinite(number)) text_add(out, json ? "null" : "");
    else if (type == TYPE_FLAG) text_add(out, number != 0 ? "true" : "false");
    else if (type == TYPE_EXACT) text_shortest(out, (double)number);
    else text_number(out, number);
}

static void write_value(Text *out, Cell cell, CellType type, bool json) {
    if (!type_is_text(type) || !cell.text) write_number(out, cell.number, type, json);
    else if (!json) write_csv_text(out, cell.text, type == TYPE_PATH);
    else if (type == TYPE_PATH) write_json_path(out, cell.text);
    else if (type == TYPE_NUMERAL && is_plain_integer(cell.text)) text_add(out, cell.text);
    else text_json_string(out, cell.text);
}

/* The name of the column that gives a time in cycles, for the caller to free; NULL if there is none. */
static char *cycles_id(const Table *table, const TableColumn *column) {
    if (!table->has_cycles || !type_is_time(column->type) || !ends_with(column->id, "_ns")) return NULL;
    return xformat("%.*s_cycles", (int)(strlen(column->id) - strlen("_ns")), column->id);
}

static void write_csv(const Report *report, Table *table, Output *output) {
    Text *out = output_text(output);
    IndexList in_cycles = {0};
    for (uint32_t c = 0; c < table->columns.count; c++) {
        if (c) text_char(out, ',');
        write_csv_text(out, table->columns.at[c].id, false);
    }
    for (uint32_t c = 0; c < table->columns.count; c++) {
        char *id = cycles_id(table, &table->columns.at[c]);
        if (!id) continue;
        text_char(out, ',');
        write_csv_text(out, id, false);
        vec_push(&in_cycles, c);
        free(id);
    }
    text_char(out, '\n');
    for (size_t row = 0; row < report_rows(report, table) && output_drain(output); row++) {
        for (size_t c = 0; c < table->columns.count; c++) {
            if (c) text_char(out, ',');
            write_value(out, table_cell(table, table->rows.at[row], &table->columns.at[c]), table->columns.at[c].type,
                        false);
        }
        for (size_t c = 0; c < in_cycles.count; c++) {
            text_char(out, ',');
            write_number(out, table_cell(table, table->rows.at[row], &table->columns.at[in_cycles.at[c]]).cycles,
                         TYPE_NUMBER, false);
        }
        text_char(out, '\n');
    }
    vec_free(&in_cycles);
}

static void write_member(Text *out, const Table *table, const TableColumn *column, Cell cell, bool first) {
    if (!first) text_add(out, ", ");
    text_json_string(out, column->id);
    text_add(out, ": ");
    write_value(out, cell, column->type, true);
    char *id = cycles_id(table, column);
    if (id) write_member(out, table, &(TableColumn){.id = id, .type = TYPE_NUMBER}, number_cell(cell.cycles), false);
    free(id);
}

static void write_json(const Report *report, Table *table, Output *output) {
    Text *out = output_text(output);
    text_add(out, "{\"report\": ");
    text_json_string(out, report->name);
    text_add(out, ", \"rows\": [");
    for (size_t row = 0; row < report_rows(report, table) && output_drain(output); row++) {
        text_add(out, row ? ",\n{" : "\n{");
        for (size_t c = 0; c < table->columns.count; c++)
            write_member(out, table, &table->columns.at[c],
                         table_cell(table, table->rows.at[row], &table->columns.at[c]), c == 0);
        text_char(out, '}');
    }
    text_add(out, "\n], \"totals\": {");
    for (size_t i = 0; i < table->totals.count; i++)
        write_member(out, table, &table->totals.at[i].column, table->totals.at[i].cell, i == 0);
    text_add(out, "}, \"warnings\": [");
    for (size_t i = 0; report->warnings && i < report->warnings->list.count; i++) {
        const Warning *warning = &report->warnings->list.at[i];
        text_printf(out, "%s\n{\"kind\": \"%s\", \"count\": %llu, \"message\": ", i ? "," : "",
                    warning_word(warning->kind), (unsigned long long)warning->count);
        Text message = {0};
        warning_describe(warning, &message);
        text_json_string(out, text_str(&message));
        vec_free(&message);
        text_char(out, '}');
    }
    text_add(out, "]}\n");
}

void report_write(const Report *report, Table *table, Output *output) {
    (report->format == FORMAT_TEXT  ? report_write_text
     : report->format == FORMAT_CSV ? write_csv
                                    : write_json)(report, table, output);
}
