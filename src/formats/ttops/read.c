/* The CSV file, as the profiler writes it or as a spreadsheet saves it again. */
#include "../tenstorrent/csv.h"
#include "report.h"
#include "tracetop/io/lines.h"

enum { HEAD_BYTES = 16 * 1024, MOST_COLUMNS = 8192, MOST_LINES_OF_A_RECORD = 64 };

typedef struct {
    Row row;
    Location where;
} HeldRow;

typedef struct {
    Run *run;
    Lines lines;
    Location where; /* of the record */
    Text joined;    /* a record of several lines */
    Text unquoted;
    Slice *cells;
    size_t cell_count;

    char delimiter;
    size_t columns;             /* 0 before the header */
    uint32_t column_of[FIELDS]; /* NONE where the header lacks it */
    uint32_t records;           /* since the header, and with it */

    /* Of the rows since the header. */
    bool has_types, has_chips;
    bool has_lost_rows;
    size_t first_row;
    VEC(HeldRow) held; /* until one has a type or a chip: sorting can put a total first */
} Reader;

static bool has_titles(Slice text) {
    static const Field signs[] = {FIELD_CODE, FIELD_TYPE, FIELD_CALL, FIELD_KERNEL};
    size_t found = 0;

    for (size_t i = 0; i < COUNT_OF(signs); i++)
        if (has_field_title(text, signs[i])) found++;
    return found >= 2;
}

bool ttops_claims_report(Slice head) {
    head.length = MIN(head.length, HEAD_BYTES);
    const char *first = json_skip_blanks(head.at);
    if (*first == '[') first = json_skip_blanks(first + 1);

    return *first != '{' && !slice_find(head, "TIMING:") && has_titles(head);
}

static void split(Reader *reader, Slice record) {
    reader->cell_count = csv_split(record, reader->delimiter, reader->cells, MOST_COLUMNS);
}

static bool has_column(const Reader *reader, Field field) { return reader->column_of[field] != NONE; }

static void warn_of_missing_columns(Reader *reader) {
    static const struct {
        Field field;
        const char *effect;
    } needs[] = {
        {FIELD_CHIP, "every op is taken to be on one chip"},
        {FIELD_GAP, "gaps are unknown and ops are drawn end to end"},
    };

    for (size_t i = 0; i < COUNT_OF(needs); i++) {
        if (has_column(reader, needs[i].field)) continue;

        char *cause = xformat("there is no column %s, so %s", FIELD_TITLES[needs[i].field], needs[i].effect);
        warn(&reader->run->warnings, WARN_SCHEMA, reader->where, "%s", cause);
        free(cause);
    }
}

static bool check_header(const Reader *reader, Error *error) {
    const char *file = reader->where.file;
    if (!reader->lines.terminated)
        return fail(error, "%s: the ops report is cut off in its header; copy or record it again", file);
    if (!has_column(reader, FIELD_CODE))
        return fail_not_a_trace(error, "%s: this table has no column OP CODE; open ops_perf_results*.csv", file);
    if (has_column(reader, FIELD_KERNEL)) return true;

    return fail_not_a_trace(error,
                            "%s: this ops report has no column %s, so it can only name the ops of a device log; run: "
                            "tracetop --ops-csv %s profile_log_device.csv",
                            file, FIELD_TITLES[FIELD_KERNEL], file);
}

/* Such as a spreadsheet's total. Where types were dropped, signposts and host ops have neither cell, nor a kernel. */
static bool is_no_op(const Reader *reader, const Row *row) {
    if (row->cell[FIELD_TYPE] || row->cell[FIELD_CHIP]) return false;
    return reader->has_types || (reader->has_chips && row->cell[FIELD_KERNEL]);
}

static void add_held_rows(Reader *reader) {
    for (size_t i = 0; i < reader->held.count; i++) {
        HeldRow *held = &reader->held.at[i];

        if (is_no_op(reader, &held->row))
            warn(&reader->run->warnings, WARN_EXTRA_TEXT, held->where,
                 "a row without OP TYPE and DEVICE ID, such as a total, is no op and was skipped");
        else if (!ttops_add_row(reader->run, &held->row, held->where)) reader->has_lost_rows = true;
    }
    reader->held.count = 0;
}

static void end_table(Reader *reader) {
    OpsReport *report = report_of(reader->run);

    add_held_rows(reader);
    if (report->rows.count > reader->first_row) vec_last(&report->rows).ends_table = !reader->has_lost_rows;

    reader->first_row = report->rows.count;
    reader->has_types = false;
    reader->has_chips = false;
    reader->has_lost_rows = false;
}

/* Each header starts a report of its own, so files that were joined end to end read as a merge. */
static bool read_header(Reader *reader, Error *error) {
    end_table(reader);

    reader->delimiter = csv_delimiter(reader->lines.text);
    split(reader, reader->lines.text);
    reader->columns = reader->cell_count;
    reader->records = 1;

    for (Field field = 0; field < FIELDS; field++) reader->column_of[field] = NONE;
    for (uint32_t column = 0; column < reader->columns; column++) {
        Field field = field_titled(reader->cells[column]);
        if (field != FIELDS && !has_column(reader, field)) reader->column_of[field] = column;
    }
    if (!check_header(reader, error)) return false;

    warn_of_missing_columns(reader);
    report_of(reader->run)->origins++;
    reader->lines.stream->patience = 0;
    return true;
}

static bool has_open_quote(Slice text) { return scan_count(text, '"') % 2 == 1; }

/* A quoted cell, such as a signpost's message, may hold line breaks. */
static void split_record(Reader *reader) {
    Lines *lines = &reader->lines;
    Text *joined = &reader->joined;

    split(reader, lines->text);
    if (reader->cell_count >= reader->columns || !has_open_quote(lines->text)) return;

    joined->count = 0;
    text_append(joined, lines->text);
    for (int count = 1; count < MOST_LINES_OF_A_RECORD; count++) {
        if (!lines_next(lines)) break;

        text_char(joined, ' ');
        text_append(joined, lines->text);
        if (has_open_quote(lines->text)) break;
    }

    split(reader, text_padded(joined));
}

static StrId intern_cell(Reader *reader, uint32_t column) {
    if (column >= reader->cell_count || !reader->cells[column].length) return NO_STR;

    Slice cell = reader->cells[column];
    if (!memchr(cell.at, '"', cell.length)) return intern(&reader->run->strings, cell);

    reader->unquoted.count = 0;
    for (size_t i = 0; i < cell.length; i++) {
        text_char(&reader->unquoted, cell.at[i]);
        if (slice_starts(slice_from(cell, i), "\"\"")) i++;
    }
    return intern(&reader->run->strings, text_slice(&reader->unquoted));
}

/* Up to the last that is not blank. */
static size_t filled_cells(const Reader *reader) {
    size_t count = reader->cell_count;

    while (count && !reader->cells[count - 1].length) count--;
    return count;
}

static bool keeps_last_column(const Reader *reader) {
    for (Field field = 0; field < FIELDS; field++)
        if (reader->column_of[field] == reader->columns - 1) return true;
    return false;
}

/* Warns of a record that is not. */
static bool record_is_usable(Reader *reader) {
    Warnings *warnings = &reader->run->warnings;
    bool is_short = reader->cell_count < reader->columns;

    if (is_short && !reader->lines.terminated) {
        warn(warnings, WARN_TRUNCATED, reader->where, "the file is cut off inside a row; the rows before it are shown");
        return false;
    }
    if (is_short || filled_cells(reader) > reader->columns || reader->lines.shortened) {
        warn(warnings, WARN_BAD_RECORD, reader->where, "a row has %zu cells where the header has %zu; it was skipped",
             reader->cell_count, reader->columns);
        return false;
    }

    if (!reader->lines.terminated && keeps_last_column(reader))
        warn(warnings, WARN_UNTERMINATED, reader->where,
             "the last row has no line ending, so its last cell may be cut");
    return true;
}

static void read_record(Reader *reader) {
    Row row = {.offset = reader->lines.offset, .origin = report_of(reader->run)->origins - 1};

    split_record(reader);
    if (!filled_cells(reader)) return;

    reader->records++;
    if (!record_is_usable(reader)) {
        reader->has_lost_rows = true;
        return;
    }

    row.id = reader->records;
    for (Field field = 0; field < FIELDS; field++) row.cell[field] = intern_cell(reader, reader->column_of[field]);
    if (row.cell[FIELD_TYPE]) reader->has_types = true;
    if (row.cell[FIELD_CHIP]) reader->has_chips = true;

    vec_push(&reader->held, (HeldRow){.row = row, .where = reader->where});
    if (reader->has_types || reader->has_chips) add_held_rows(reader);
}

static bool read_line(Reader *reader, Error *error) {
    Slice line = slice_trim(reader->lines.text);
    reader->where.line = reader->lines.number;

    if (has_field_title(line, FIELD_KERNEL) || (!reader->columns && has_titles(line)))
        return read_header(reader, error);

    if (reader->columns) read_record(reader);
    else if (line.length && !slice_starts(line, "sep="))
        warn(&reader->run->warnings, WARN_EXTRA_TEXT, reader->where, "a line before the header was passed over");
    return true;
}

static bool end_copy(const void *original, Builder *copy, Error *error) {
    Reader reader = *(const Reader *)original;
    (void)error;

    reader.run = copy->run;
    vec_unshare(&reader.held);
    end_table(&reader);
    vec_free(&reader.held);
    return true;
}

bool ttops_read_report(Builder *builder, Stream *stream, Error *error) {
    Run *run = builder->run;
    OpsReport *report = report_of(run);
    size_t earlier_rows = report->rows.count;
    Reader reader = {.run = run, .lines = {.stream = stream}, .where = {.file = source_name(stream->source)}};
    reader.first_row = earlier_rows;
    reader.cells = xmalloc(MOST_COLUMNS, sizeof *reader.cells);

    bool ok = true;
    builder->ender = (Ender){end_copy, &reader};
    while (ok && lines_next(&reader.lines)) ok = read_line(&reader, error);
    builder->ender = (Ender){0};
    end_table(&reader);

    if (ok && !reader.columns)
        ok = fail_not_a_trace(error, "%s: no line is the header of an ops report", reader.where.file);
    if (!ok) report->rows.count = earlier_rows;

    lines_free(&reader.lines);
    vec_free(&reader.joined);
    vec_free(&reader.unquoted);
    vec_free(&reader.held);
    free(reader.cells);
    return ok;
}
