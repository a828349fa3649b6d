/* Opens a database and lists its tables. */
#include "database.h"

#include <strings.h>

enum { LONGEST_VALUE = 64 << 20 };

static void distrust(sqlite3 *connection) {
    sqlite3_db_config(connection, SQLITE_DBCONFIG_DEFENSIVE, 1, NULL);
    sqlite3_db_config(connection, SQLITE_DBCONFIG_TRUSTED_SCHEMA, 0, NULL);
    sqlite3_db_config(connection, SQLITE_DBCONFIG_ENABLE_VIEW, 0, NULL);
    sqlite3_db_config(connection, SQLITE_DBCONFIG_ENABLE_TRIGGER, 0, NULL);
    sqlite3_limit(connection, SQLITE_LIMIT_LENGTH, LONGEST_VALUE);
}

static char *text_of_column(sqlite3_stmt *statement, int column) {
    const char *text = (const char *)sqlite3_column_text(statement, column);
    return xstrdup(text ? text : "");
}

/* table_info leaves out generated columns, whose expressions must not run. */
static int list_columns(sqlite3 *connection, DatabaseTable *table) {
    enum { NAME_COLUMN = 1 };
    char *sql = allocated(sqlite3_mprintf("PRAGMA table_info(\"%w\")", table->name));
    sqlite3_stmt *statement = NULL;

    int status = sqlite3_prepare_v2(connection, sql, -1, &statement, NULL);
    while (status == SQLITE_OK && sqlite3_step(statement) == SQLITE_ROW)
        vec_push(&table->columns, text_of_column(statement, NAME_COLUMN));

    sqlite3_finalize(statement);
    sqlite3_free(sql);
    return status;
}

/* A virtual table has no root page. */
static int list_tables(Database *database) {
    const char *sql =
        "SELECT name FROM sqlite_master WHERE type = 'table' AND rootpage > 0 AND sql NOT LIKE 'CREATE VIRTUAL%'";
    sqlite3_stmt *statement = NULL;

    int status = sqlite3_prepare_v2(database->connection, sql, -1, &statement, NULL);
    while (status == SQLITE_OK && database->tables.count < TABLE_LIMIT && sqlite3_step(statement) == SQLITE_ROW) {
        vec_push(&database->tables, (DatabaseTable){.name = text_of_column(statement, 0)});
        status = list_columns(database->connection, &vec_last(&database->tables));
    }

    int ending = sqlite3_finalize(statement);
    return status == SQLITE_OK ? ending : status;
}

Database *database_open(Source *source, Error *error) {
    Database *database = xcalloc(1, sizeof *database);
    database->source = source;
    database->is_cut = database_is_cut(source);

    int status = open_read_only(source, &database->connection);
    if (status == SQLITE_OK) distrust(database->connection);
    if (status == SQLITE_OK)
        status = sqlite3_exec(database->connection, "PRAGMA cell_size_check = ON", NULL, NULL, NULL);
    if (status == SQLITE_OK) status = list_tables(database);
    if (status == SQLITE_OK && database->tables.count < TABLE_LIMIT) return database;

    if (status == SQLITE_OK)
        error_set(error, ERROR_FAILED, "%s: the database reaches the limit of %d tables", source_name(source),
                  TABLE_LIMIT);
    else
        error_set(error, ERROR_FAILED,
                  "%s: the database is %s, and its list of tables cannot be read (%s); copy or export it again",
                  source_name(source), database->is_cut ? "cut off" : "cut off or damaged", sqlite3_errstr(status));
    database_close(database);
    return NULL;
}

void database_close(Database *database) {
    if (!database) return;

    for (size_t i = 0; i < database->tables.count; i++) {
        free(database->tables.at[i].name);
        text_list_free(&database->tables.at[i].columns);
    }
    vec_free(&database->tables);
    sqlite3_close(database->connection);
    free(database);
}

const DatabaseTable *database_table(const Database *database, const char *name) {
    for (size_t i = 0; i < database->tables.count; i++)
        if (strcasecmp(database->tables.at[i].name, name) == 0) return &database->tables.at[i];
    return NULL;
}

bool table_has_column(const DatabaseTable *table, const char *column) {
    for (size_t i = 0; table && i < table->columns.count; i++)
        if (strcasecmp(table->columns.at[i], column) == 0) return true;
    return false;
}
