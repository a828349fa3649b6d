/* What the reading of all tables of a rocpd recording has in common. */
#include "rocpd.h"

const DatabaseTable *rocpd_table(const Database *database, const char *stem, const char *suffix) {
    char *name = xformat("rocpd_%s%s", stem, suffix);
    const DatabaseTable *table = database_table(database, name);

    free(name);
    return table;
}

bool rocpd_read(RocpdReader *reader, const char *stem, const char *const *columns, int required,
                void (*add)(RocpdReader *reader, const Rows *rows)) {
    static const char *const telling[] = {"pid", "tid", "agent_id", "stream_id", "event_id", "stack_id", NULL};
    Recorder *recorder = reader->recorder;
    const DatabaseTable *table = rocpd_table(recorder->database, stem, reader->suffix);
    Rows rows;
    bool ok = rows_open(&rows, recorder->database, table, columns, required, reader->error);
    if (ok) rows_expect(&rows, columns, telling, &recorder->run->warnings);

    while (recorder_next(recorder, &rows, &ok, reader->error)) add(reader, &rows);
    rows_close(&rows, &recorder->run->warnings);
    map_free(&reader->sites);
    return ok;
}

Slice rocpd_string(RocpdReader *reader, const Rows *rows, int column) {
    return recorder_string(reader->recorder, &reader->strings, rows, column);
}

static int64_t real_id(const Map *ids, int64_t id) {
    uint32_t real = map_get(ids, (uint64_t)id);
    return real == NONE ? id : real;
}

int64_t rocpd_pid(const RocpdReader *reader, const Rows *rows, int column) {
    return real_id(&reader->pids, row_integer_or(rows, column, 0));
}

int64_t rocpd_tid(const RocpdReader *reader, const Rows *rows, int column) {
    return real_id(&reader->tids, row_integer_or(rows, column, 0));
}
