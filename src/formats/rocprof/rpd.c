/* The .rpd database of rocmProfileData. */
#include "rocprof.h"

enum { OLDEST_MAJOR = 1, NEWEST_MAJOR = 3 };

/* Each process that writes to the file has a number, which its ids hold above these bits. */
enum { SESSION_SHIFT = 32 };

typedef struct {
    Recorder recorder;
    Error *error;
    Lookup strings, own_arguments;
    Lookup *arguments;
    Map sites; /* by the name's id, in the table that is being read */
    Map string_numbers;
    Map launches;        /* numbers the calls that have work, by their ids */
    Map launch_of_op;    /* by the op's id */
    IndexList launchers; /* by launch: its process, or NONE */
    Map sessions;        /* to their processes */
} RpdReader;

static bool read_rows(RpdReader *reader, const char *name, const char *const *columns, int required,
                      void (*add)(RpdReader *reader, const Rows *rows)) {
    Recorder *recorder = &reader->recorder;
    Rows rows;
    bool ok = rows_open(&rows, recorder->database, database_table(recorder->database, name), columns, required,
                        reader->error);

    while (recorder_next(recorder, &rows, &ok, reader->error)) add(reader, &rows);
    rows_close(&rows, &recorder->run->warnings);
    map_free(&reader->sites);
    return ok;
}

static void add_link(RpdReader *reader, const Rows *rows) {
    enum { CALL, OP };
    uint32_t launch = map_number(&reader->launches, (uint64_t)row_integer_or(rows, CALL, -1));

    vec_extend(&reader->launchers, (size_t)launch + 1, 0xFF);
    map_put(&reader->launch_of_op, (uint64_t)row_integer_or(rows, OP, -1), launch);
}

enum { START, END, ID, PID, TID, CALL_NAME, ARGUMENTS };

/* In place of a site: each such row is named by its arguments. */
#define MARKER (NONE - 1)

/* The tracer's own bookkeeping is among the calls. */
static uint32_t call_site(RpdReader *reader, const Rows *rows, bool has_work) {
    uint64_t key = (uint64_t)row_integer_or(rows, CALL_NAME, -1) << 1 | has_work;
    uint32_t site = map_get(&reader->sites, key);
    if (site != NONE) return site;

    Slice name = recorder_string(&reader->recorder, &reader->strings, rows, CALL_NAME);
    const char *category = call_category(name);
    if (slice_is(name, "UserMarker")) site = MARKER;
    else if (category) site = recorder_site(&reader->recorder, name, category, ROLE_CALL);
    else if (has_work) site = recorder_site(&reader->recorder, name, "rocm_runtime", ROLE_CALL);
    else site = recorder_site(&reader->recorder, name, "user_annotation", ROLE_ANNOTATION);

    map_put(&reader->sites, key, site);
    return site;
}

static void add_marker(RpdReader *reader, const Rows *rows, uint32_t track) {
    Recorder *recorder = &reader->recorder;
    Slice text = recorder_string(&reader->recorder, reader->arguments, rows, ARGUMENTS);

    if (row_integer_or(rows, START, 0) == row_integer_or(rows, END, -1)) recorder_mark(recorder, rows, track, text);
    else recorder_add(recorder, rows, track, recorder_range_site(recorder, text, "roctx", TRACK_THREAD), true);
}

static void add_call(RpdReader *reader, const Rows *rows) {
    Recorder *recorder = &reader->recorder;
    uint64_t id = (uint64_t)row_integer_or(rows, ID, -1);
    int64_t pid = row_integer_or(rows, PID, 0);
    uint32_t process = recorder_process(recorder, pid), launch = map_get(&reader->launches, id);
    uint32_t track = recorder_thread(recorder, pid, row_integer_or(rows, TID, 0), TRACK_THREAD);
    map_get_or_put(&reader->sessions, id >> SESSION_SHIFT, process);

    uint32_t site = call_site(reader, rows, launch != NONE);
    if (site == MARKER) {
        add_marker(reader, rows, track);
        return;
    }

    uint32_t span = recorder_add(recorder, rows, track, site, false);
    if (launch == NONE) return;

    reader->launchers.at[launch] = process;
    recorder_correlate(recorder, span, launch);
}

enum { GPU = ID + 1, QUEUE, DESCRIPTION, TYPE };

/* NONE for what is no work. */
static uint32_t op_site(RpdReader *reader, const Rows *rows) {
    Slice type = recorder_string(&reader->recorder, &reader->strings, rows, TYPE);
    if (is_barrier(type)) return NONE;

    uint32_t site = transfer_site(&reader->recorder, type);
    if (site != NONE) return site;
    if (slice_starts(type, "Copy")) return recorder_site(&reader->recorder, type, "gpu_memcpy", ROLE_COPY);

    Slice name = lookup_text(&reader->strings, row_integer_or(rows, DESCRIPTION, -1));
    if (!name.length) name = lookup_text(&reader->strings, row_integer_or(rows, TYPE, -1));
    return recorder_site(&reader->recorder, name, "kernel", ROLE_COMPUTE);
}

/* An op names no process: it is that of its launch, or else the one that wrote it. */
static int64_t pid_of_op(const RpdReader *reader, uint64_t id, uint32_t launch) {
    uint32_t process = launch == NONE ? NONE : reader->launchers.at[launch];
    if (process == NONE) process = map_get(&reader->sessions, id >> SESSION_SHIFT);

    return process == NONE ? (int64_t)(id >> SESSION_SHIFT) : reader->recorder.processes.at[process].pid;
}

/* Ids pass 32 bits, so each is numbered first. */
static uint32_t known_op_site(RpdReader *reader, const Rows *rows) {
    uint32_t type = map_number(&reader->string_numbers, (uint64_t)row_integer_or(rows, TYPE, -1));
    uint32_t description = map_number(&reader->string_numbers, (uint64_t)row_integer_or(rows, DESCRIPTION, -1));
    uint32_t site = map_get(&reader->sites, pair_key(type, description));
    if (site != NONE) return site;

    site = op_site(reader, rows);
    if (site != NONE) map_put(&reader->sites, pair_key(type, description), site);
    return site;
}

static void add_op(RpdReader *reader, const Rows *rows) {
    Recorder *recorder = &reader->recorder;
    uint32_t site = known_op_site(reader, rows);
    if (site == NONE) {
        warn(&recorder->run->warnings, WARN_IGNORED, run_location(recorder->run, NO_OFFSET),
             "a barrier on a queue was passed over: it is no work");
        return;
    }

    uint64_t id = (uint64_t)row_integer_or(rows, ID, -1);
    uint32_t launch = map_get(&reader->launch_of_op, id);
    uint32_t track = recorder_stream(recorder, pid_of_op(reader, id, launch), row_integer_or(rows, GPU, 0),
                                     row_integer_or(rows, QUEUE, 0), TRACK_STREAM);

    uint32_t span = recorder_add(recorder, rows, track, site, false);
    if (launch != NONE) recorder_correlate(recorder, span, launch);
}

static void note_other_tables(Recorder *recorder) {
    static const char *const needed[] = {"rocpd_api", "rocpd_api_ops"};
    const Database *database = recorder->database;

    for (size_t i = 0; i < COUNT_OF(needed); i++)
        if (!database_table(database, needed[i]))
            warn(&recorder->run->warnings, WARN_SCHEMA, run_location(recorder->run, NO_OFFSET),
                 "the table %s is missing, so no work has its launch", needed[i]);

    for (size_t i = 0; i < database->tables.count; i++) {
        const DatabaseTable *table = &database->tables.at[i];
        bool is_read = same_text(table->name, "rocpd_api") || same_text(table->name, "rocpd_op");
        if (!is_read && table_has_column(table, "start")) recorder_pass_over(recorder, table);
    }
}

static bool read_tables(RpdReader *reader) {
    static const char *const of_links[] = {"api_id", "op_id", NULL};
    static const char *const of_calls[] = {"start", "end", "id", "pid", "tid", "apiName_id", "args_id", NULL};
    static const char *const of_ops[] = {"start", "end", "id", "gpuId", "queueId", "description_id", "opType_id", NULL};

    return read_rows(reader, "rocpd_api_ops", of_links, 2, add_link) &&
           read_rows(reader, "rocpd_api", of_calls, ARGUMENTS + 1, add_call) &&
           read_rows(reader, "rocpd_op", of_ops, TYPE + 1, add_op);
}

/* From schema 3 on, arguments have a table of their own. */
static bool read_rpd(Builder *builder, const Database *database, const LoadOptions *options, Error *error) {
    RpdReader reader = {.recorder = recorder_begin(builder, database, &RPD_DIALECT, options->progress), .error = error};
    const DatabaseTable *arguments = database_table(database, "rocpd_ustring");
    Warnings *warnings = &builder->run->warnings;

    reader.strings = lookup_open(database, database_table(database, "rocpd_string"), "id", "string", warnings);
    reader.own_arguments = lookup_open(database, arguments, "id", "string", warnings);
    reader.arguments = arguments ? &reader.own_arguments : &reader.strings;

    bool ok =
        check_schema(&reader.recorder, database_table(database, "rocpd_metadata"), OLDEST_MAJOR, NEWEST_MAJOR, error) &&
        read_tables(&reader);
    if (ok) note_other_tables(&reader.recorder);

    lookup_close(&reader.strings);
    lookup_close(&reader.own_arguments);
    map_free(&reader.string_numbers);
    map_free(&reader.launches);
    map_free(&reader.launch_of_op);
    vec_free(&reader.launchers);
    map_free(&reader.sessions);
    recorder_end(&reader.recorder);
    return ok;
}

static bool claims(const Database *database) { return database_table(database, "rocpd_op") != NULL; }

const Format RPD_FORMAT = {
    .family = ROCPROF_FAMILY("rocmProfileData", &DATABASE_RECORDS),
    .analysis = &GPU_ANALYSIS,
    .claims_database = claims,
    .read_database = read_rpd,
    .finish = recorder_finish,
};
