/* What the reading of all tables has in common. */
#include "nsys.h"

bool read_table(NsysReader *reader, const char *name, const char *const *columns, int required,
                void (*add)(NsysReader *reader, const Rows *rows)) {
    static const char *const telling[] = {"globalPid", "globalTid", "correlationId", NULL};
    Rows rows;
    bool ok = rows_open(&rows, reader->recorder.database, table_named(reader, name), columns, required, reader->error);
    if (ok) rows_expect(&rows, columns, telling, &reader->recorder.run->warnings);

    while (recorder_next(&reader->recorder, &rows, &ok, reader->error)) add(reader, &rows);
    rows_close(&rows, &reader->recorder.run->warnings);
    map_free(&reader->sites);
    return ok;
}

Slice string_in(NsysReader *reader, const Rows *rows, int column) {
    return recorder_string(&reader->recorder, &reader->strings, rows, column);
}
