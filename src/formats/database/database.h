/* An SQLite database as a source of rows. Its schema is not trusted: only the stored columns of ordinary tables are
 * read, and nothing is written anywhere. */
#ifndef TRACETOP_FORMATS_DATABASE_DATABASE_H
#define TRACETOP_FORMATS_DATABASE_DATABASE_H

#include "tracetop/formats/format.h"

#include <sqlite3.h>

typedef struct {
    char *name;
    TextList columns;
} DatabaseTable;

struct Database {
    sqlite3 *connection;
    Source *source;
    VEC(DatabaseTable) tables; /* in the schema's order, which is the same at each opening */
    bool is_cut;               /* shorter than its header says */
};

/* Borrows `source`, after source_allow_random_access. NULL on failure. */
Database *database_open(Source *source, Error *error);
void database_close(Database *database);

/* NULL if it has none. */
const DatabaseTable *database_table(const Database *database, const char *name);
bool table_has_column(const DatabaseTable *table, const char *column);

/* A span's offset names its row. The place of its table lies between the low and the high bits of its rowid, so that
 * record_position keeps a table's rows together. */
enum { ROWID_BITS = 32, TABLE_BITS = 12, TABLE_LIMIT = 1 << TABLE_BITS };
static inline uint32_t record_table(uint64_t record) { return (uint32_t)(record >> ROWID_BITS) % TABLE_LIMIT; }

static inline int64_t record_rowid(uint64_t record) {
    return (int64_t)(record >> (ROWID_BITS + TABLE_BITS) << ROWID_BITS | (uint32_t)record);
}

/* NO_OFFSET for a row that an offset cannot name. */
uint64_t table_record(const Database *database, const DatabaseTable *table, int64_t rowid);

/* Goes through a table in the order of its rowids. */
typedef struct {
    const Database *database;
    const DatabaseTable *table;
    sqlite3_stmt *statement;
    int64_t rowid;
    uint64_t count;
    const char *damage; /* why it stopped early, or NULL */
} Rows;

/* `columns` ends with NULL, and is numbered from 0. One that the table lacks is always null; if it is among the first
 * `required`, that is a failure. A NULL table has no rows. Close the rows also after a failure. */
bool rows_open(Rows *rows, const Database *database, const DatabaseTable *table, const char *const *columns,
               int required, Error *error);
bool rows_next(Rows *rows);

/* Warns if the table is damaged; `warnings` may be NULL. */
void rows_close(Rows *rows, Warnings *warnings);

/* Warns of each of `columns` that the table lacks and that is among `telling`. Both lists end with NULL. */
void rows_expect(const Rows *rows, const char *const *columns, const char *const *telling, Warnings *warnings);

/* False unless the cell is a whole number. */
bool row_integer(const Rows *rows, int column, int64_t *value);

static inline int64_t row_integer_or(const Rows *rows, int column, int64_t otherwise) {
    int64_t value = 0;
    return row_integer(rows, column, &value) ? value : otherwise;
}

/* Absent for null. It lasts until the next row. */
Slice row_text(const Rows *rows, int column);

/* NO_OFFSET for a row that an offset cannot name. */
uint64_t row_record(const Rows *rows);

/* The row's place in a warning. It lasts as long as `place`. */
Location row_location(const Rows *rows, Text *place);

/* One column of a table, by the value of another. Only the values that are asked for are read. */
typedef struct Lookup {
    Map rowids;
    sqlite3_stmt *statement;
    struct Lookup *second; /* NULL, or one that a format made when it first needed it; freed with this */
} Lookup;

/* A table or column that is missing gives an empty one. */
Lookup lookup_open(const Database *database, const DatabaseTable *table, const char *key, const char *value,
                   Warnings *warnings);
void lookup_close(Lookup *lookup);

/* For keys that are no column: one without any, and how a row is given its key. */
Lookup lookup_without_keys(const Database *database, const DatabaseTable *table, const char *value);
void lookup_add_key(Lookup *lookup, const Rows *rows, int64_t key);

/* Absent if there is none. It lasts until the next call. */
Slice lookup_text(Lookup *lookup, int64_t key);

/* The columns of one row, with null for a blob. The caller deletes it; NULL if the row cannot be read. */
typedef struct {
    const DatabaseTable *table;
    sqlite3_stmt *statement;
} RowReader;

cJSON *database_row(const Database *database, RowReader *reader, uint64_t record);
void row_reader_close(RowReader *reader);

/* For database.c: opens `source` through a file system that has nothing else, and cannot write. */
int open_read_only(Source *source, sqlite3 **connection);
bool database_is_cut(Source *source);

#endif
