/* Finds a database's recordings, and reads each. */
#include "rocpd.h"

#include <inttypes.h>

#define KERNELS "rocpd_kernel_dispatch"

enum { SCHEMA_MAJOR = 3 };

enum { ROW_ID, REAL_ID };

/* Recordings from several machines or containers may have one pid, and must still be ranks of their own. */
static void add_process(RocpdReader *reader, const Rows *rows) {
    enum { BEYOND_ANY_PID = 10000000 };
    Recorder *recorder = reader->recorder;
    int64_t id = row_integer_or(rows, ROW_ID, 0), stated = row_integer_or(rows, REAL_ID, id), pid = stated;
    if (pid < 0 || pid >= NONE) return;

    while (pid < NONE - BEYOND_ANY_PID && map_get(&recorder->process_numbers, (uint64_t)pid) != NONE)
        pid += BEYOND_ANY_PID;
    map_put(&reader->pids, (uint64_t)id, (uint32_t)pid);

    if (pid != stated)
        warn(&recorder->run->warnings, WARN_DUPLICATE, run_location(recorder->run, NO_OFFSET),
             "two recordings have the pid %" PRId64 "; the later is shown as %" PRId64, stated, pid);
}

static void add_thread(RocpdReader *reader, const Rows *rows) {
    int64_t tid = row_integer_or(rows, REAL_ID, -1);
    if (tid >= 0 && tid < NONE) map_put(&reader->tids, (uint64_t)row_integer_or(rows, ROW_ID, 0), (uint32_t)tid);
}

static void note_missing_tables(const RocpdReader *reader) {
    static const char *const stems[] = {"event", "region", "memory_copy"};
    Run *run = reader->recorder->run;

    for (size_t i = 0; i < COUNT_OF(stems); i++)
        if (!rocpd_table(reader->recorder->database, stems[i], reader->suffix))
            warn(&run->warnings, WARN_SCHEMA, run_location(run, NO_OFFSET),
                 "the table rocpd_%s is missing, so launches, calls or copies may be too", stems[i]);
}

/* A graph's launch is a region as well. */
static void note_other_tables(const RocpdReader *reader) {
    static const char *const known[] = {KERNELS, "rocpd_region", "rocpd_memory_copy", "rocpd_info_",
                                        "rocpd_graph_launch"};
    const Database *database = reader->recorder->database;

    for (size_t i = 0; i < database->tables.count; i++) {
        const DatabaseTable *table = &database->tables.at[i];
        bool is_unread = table_has_column(table, "start") || starts_with(table->name, "rocpd_pmc_event");

        for (size_t k = 0; k < COUNT_OF(known); k++) is_unread &= !starts_with(table->name, known[k]);
        if (is_unread && ends_with(table->name, reader->suffix)) recorder_pass_over(reader->recorder, table);
    }
}

static Lookup open_lookup(const RocpdReader *reader, const char *stem, const char *column) {
    const Database *database = reader->recorder->database;
    return lookup_open(database, rocpd_table(database, stem, reader->suffix), "id", column,
                       &reader->recorder->run->warnings);
}

static void reader_free(RocpdReader *reader) {
    lookup_close(&reader->strings);
    lookup_close(&reader->kernel_names);
    lookup_close(&reader->mangled_names);
    strings_free(&reader->words);
    map_free(&reader->categories);
    vec_free(&reader->events);
    vec_free(&reader->agents);
    map_free(&reader->agent_places);
    map_free(&reader->pids);
    map_free(&reader->tids);
    map_free(&reader->sample_tracks);
    waits_free(&reader->waits);
}

/* Of the process only the ids are read: its row also has the environment and the command line. */
static bool read_recording(Recorder *recorder, const char *suffix, Error *error) {
    if (!check_schema(recorder, rocpd_table(recorder->database, "metadata", suffix), SCHEMA_MAJOR, SCHEMA_MAJOR, error))
        return false;

    RocpdReader reader = {.recorder = recorder, .suffix = suffix, .error = error};
    reader.strings = open_lookup(&reader, "string", "string");
    reader.kernel_names = open_lookup(&reader, "info_kernel_symbol", "display_name");
    reader.mangled_names = open_lookup(&reader, "info_kernel_symbol", "kernel_name");

    bool ok = rocpd_read(&reader, "info_process", (const char *const[]){"id", "pid", NULL}, 0, add_process) &&
              rocpd_read(&reader, "info_thread", (const char *const[]){"id", "tid", NULL}, 0, add_thread) &&
              rocpd_read_events(&reader) && waits_read_handles(&reader) && rocpd_read_devices(&reader) &&
              rocpd_read_host(&reader);
    if (ok) {
        waits_add_records(&reader);
        note_missing_tables(&reader);
        note_other_tables(&reader);
    }

    reader_free(&reader);
    return ok;
}

static bool read_rocpd(Builder *builder, const Database *database, const LoadOptions *options, Error *error) {
    Recorder recorder = recorder_begin(builder, database, &ROCPD_DIALECT, options->progress);
    bool ok = true;

    for (size_t i = 0; ok && i < database->tables.count; i++) {
        const char *name = database->tables.at[i].name;
        if (starts_with(name, KERNELS)) ok = read_recording(&recorder, name + strlen(KERNELS), error);
    }

    recorder_end(&recorder);
    return ok;
}

static bool claims(const Database *database) {
    for (size_t i = 0; i < database->tables.count; i++)
        if (starts_with(database->tables.at[i].name, KERNELS)) return true;
    return false;
}

const Format ROCPD_FORMAT = {
    .family = ROCPROF_FAMILY("rocprofv3", &DATABASE_RECORDS),
    .analysis = &GPU_ANALYSIS,
    .claims_database = claims,
    .read_database = read_rocpd,
    .finish = recorder_finish,
};
