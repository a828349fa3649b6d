/* Reads a table's rows: all in turn, or one by its key. */
#include "database.h"
#include "tracetop/io/json_tree.h"

#include <inttypes.h>
#include <math.h>

static void add_identifier(Text *sql, const char *name) {
    char *quoted = allocated(sqlite3_mprintf("\"%w\"", name));

    text_add(sql, quoted);
    sqlite3_free(quoted);
}

/* Completes and frees "SELECT ...". NULL on failure. */
static sqlite3_stmt *prepare(const Database *database, Text *sql, const DatabaseTable *table, const char *rest) {
    sqlite3_stmt *statement = NULL;
    text_add(sql, " FROM ");
    add_identifier(sql, table->name);
    text_printf(sql, " NOT INDEXED %s", rest);

    sqlite3_prepare_v2(database->connection, text_str(sql), -1, &statement, NULL);
    vec_free(sql);
    return statement;
}

bool rows_open(Rows *rows, const Database *database, const DatabaseTable *table, const char *const *columns,
               int required, Error *error) {
    const char *file = source_name(database->source);
    *rows = (Rows){.database = database, .table = table};
    if (!table) return true;

    for (int i = 0; i < required; i++)
        if (!table_has_column(table, columns[i]))
            return fail(error, "%s: the table %s has no column %s, so it is of a version that cannot be read", file,
                        table->name, columns[i]);

    Text sql = {0};
    text_add(&sql, "SELECT _rowid_");
    for (; *columns; columns++) {
        text_char(&sql, ',');
        if (table_has_column(table, *columns)) add_identifier(&sql, *columns);
        else text_add(&sql, "NULL");
    }

    rows->statement = prepare(database, &sql, table, "");
    return rows->statement ||
           fail(error, "%s: the table %s cannot be read: %s", file, table->name, sqlite3_errmsg(database->connection));
}

void rows_expect(const Rows *rows, const char *const *columns, const char *const *telling, Warnings *warnings) {
    for (; rows->table && *columns; columns++) {
        if (table_has_column(rows->table, *columns)) continue;

        for (const char *const *name = telling; *name; name++)
            if (same_text(*name, *columns))
                warn(warnings, WARN_BAD_VALUE, (Location){.file = source_name(rows->database->source)},
                     "the table %s has no column %s, so its rows may be put in the wrong place or left unlinked",
                     rows->table->name, *name);
    }
}

/* A damaged tree may lead to the same rows over and over. */
bool rows_next(Rows *rows) {
    if (!rows->statement || rows->damage) return false;

    int status = sqlite3_step(rows->statement);
    if (status != SQLITE_ROW) {
        if (status != SQLITE_DONE) rows->damage = sqlite3_errstr(status);
        sqlite3_finalize(rows->statement);
        rows->statement = NULL;
        return false;
    }

    int64_t rowid = sqlite3_column_int64(rows->statement, 0);
    if (rows->count && rowid <= rows->rowid) {
        rows->damage = "its rows are out of order";
        return false;
    }

    rows->rowid = rowid;
    rows->count++;
    return true;
}

void rows_close(Rows *rows, Warnings *warnings) {
    sqlite3_finalize(rows->statement);
    rows->statement = NULL;
    if (!rows->damage || !warnings) return;

    Location where = {.file = source_name(rows->database->source), .path = rows->table->name};
    if (rows->database->is_cut)
        warn(warnings, WARN_TRUNCATED, where,
             "the file is cut off within this table; its first %" PRIu64 " rows are shown", rows->count);
    else
        warn(warnings, WARN_CORRUPT, where, "the table is damaged (%s); its first %" PRIu64 " rows are shown",
             rows->damage, rows->count);
}

/* A tool that copies a table may store its numbers as reals or as text. */
bool row_integer(const Rows *rows, int column, int64_t *value) {
    sqlite3_value *cell = sqlite3_column_value(rows->statement, column + 1);
    int type = sqlite3_value_type(cell);
    if (type == SQLITE_NULL || type == SQLITE_BLOB) return false;
    if (type == SQLITE_TEXT) return parse_scaled(slice_trim(row_text(rows, column)), 0, value);

    *value = sqlite3_value_int64(cell);
    return true;
}

/* Up to any zero byte, since texts are kept as C strings. */
static Slice text_of(sqlite3_stmt *statement, int column) {
    return slice_of((const char *)sqlite3_column_text(statement, column));
}

Slice row_text(const Rows *rows, int column) { return text_of(rows->statement, column + 1); }

uint64_t table_record(const Database *database, const DatabaseTable *table, int64_t rowid) {
    if (rowid < 0 || rowid > INT64_MAX >> TABLE_BITS) return NO_OFFSET;

    uint64_t high = (uint64_t)rowid >> ROWID_BITS, place = (uint64_t)(table - database->tables.at);
    return (high << TABLE_BITS | place) << ROWID_BITS | (uint32_t)rowid;
}

uint64_t row_record(const Rows *rows) { return table_record(rows->database, rows->table, rows->rowid); }

Location row_location(const Rows *rows, Text *place) {
    place->count = 0;
    text_printf(place, "%s, row %" PRId64, rows->table->name, rows->rowid);
    return (Location){.file = source_name(rows->database->source), .path = text_str(place)};
}

/* In place of a rowid, which may then be of any size. */
#define SAME_AS_KEY (NONE - 1)

Lookup lookup_without_keys(const Database *database, const DatabaseTable *table, const char *value) {
    if (!table_has_column(table, value)) return (Lookup){0};

    Text sql = {0};
    text_add(&sql, "SELECT ");
    add_identifier(&sql, value);
    return (Lookup){.statement = prepare(database, &sql, table, "WHERE _rowid_ = ?")};
}

void lookup_add_key(Lookup *lookup, const Rows *rows, int64_t key) {
    bool fits = rows->rowid >= 0 && rows->rowid < SAME_AS_KEY;

    if (key == rows->rowid) map_put(&lookup->rowids, (uint64_t)key, SAME_AS_KEY);
    else if (fits) map_put(&lookup->rowids, (uint64_t)key, (uint32_t)rows->rowid);
}

/* The key need not be indexed, so each one's row is noted first. */
Lookup lookup_open(const Database *database, const DatabaseTable *table, const char *key, const char *value,
                   Warnings *warnings) {
    Lookup lookup = lookup_without_keys(database, table, value);
    Rows rows;
    Error ignored;
    if (!lookup.statement) return lookup;

    rows_open(&rows, database, table, (const char *const[]){key, NULL}, 1, &ignored);
    for (int64_t id = 0; rows_next(&rows);)
        if (row_integer(&rows, 0, &id)) lookup_add_key(&lookup, &rows, id);
    rows_close(&rows, warnings);
    return lookup;
}

static void release(Lookup *lookup) {
    map_free(&lookup->rowids);
    sqlite3_finalize(lookup->statement);
}

void lookup_close(Lookup *lookup) {
    if (lookup->second) release(lookup->second);
    free(lookup->second);

    release(lookup);
    *lookup = (Lookup){0};
}

static bool step_to_row(sqlite3_stmt *statement, int64_t rowid) {
    if (!statement) return false;

    sqlite3_reset(statement);
    sqlite3_bind_int64(statement, 1, rowid);
    return sqlite3_step(statement) == SQLITE_ROW;
}

Slice lookup_text(Lookup *lookup, int64_t key) {
    uint32_t rowid = map_get(&lookup->rowids, (uint64_t)key);
    if (rowid == NONE || !step_to_row(lookup->statement, rowid == SAME_AS_KEY ? key : rowid)) return (Slice){0};
    return text_of(lookup->statement, 0);
}

void row_reader_close(RowReader *reader) {
    sqlite3_finalize(reader->statement);
    *reader = (RowReader){0};
}

static void turn_to_table(const Database *database, RowReader *reader, const DatabaseTable *table) {
    Text sql = {0};
    text_add(&sql, "SELECT NULL");
    for (size_t i = 0; i < table->columns.count; i++) {
        text_char(&sql, ',');
        add_identifier(&sql, table->columns.at[i]);
    }

    row_reader_close(reader);
    *reader = (RowReader){table, prepare(database, &sql, table, "WHERE _rowid_ = ?")};
}

static cJSON *value_of(sqlite3_stmt *statement, int column) {
    int type = sqlite3_column_type(statement, column);
    if (type == SQLITE_FLOAT && isinf(sqlite3_column_double(statement, column))) type = SQLITE_TEXT; /* not in JSON */

    switch (type) {
    case SQLITE_INTEGER:
    case SQLITE_FLOAT: return cJSON_CreateRaw(allocated((void *)sqlite3_column_text(statement, column)));
    case SQLITE_TEXT: return cJSON_CreateString(allocated((void *)sqlite3_column_text(statement, column)));
    default: return cJSON_CreateNull();
    }
}

cJSON *database_row(const Database *database, RowReader *reader, uint64_t record) {
    if (record_table(record) >= database->tables.count) return NULL;

    const DatabaseTable *table = &database->tables.at[record_table(record)];
    if (reader->table != table) turn_to_table(database, reader, table);
    if (!step_to_row(reader->statement, record_rowid(record))) return NULL;

    cJSON *row = allocated(cJSON_CreateObject());
    for (size_t i = 0; i < table->columns.count; i++)
        cJSON_AddItemToObject(row, table->columns.at[i], allocated(value_of(reader->statement, (int)i + 1)));
    return row;
}
