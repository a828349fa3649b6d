#include "nsys.h"
#include "tracetop/io/json_tree.h"

enum { OLDEST_MAJOR = 2, NEWEST_MAJOR = 3 };

static const char *const READ_TABLES[] = {CUPTI "KERNEL",  CUPTI "MEMCPY", CUPTI "MEMSET",         CUPTI "GRAPH_TRACE",
                                          CUPTI "RUNTIME", "NVTX_EVENTS",  CUPTI "SYNCHRONIZATION"};

static bool claims(const Database *database) {
    for (size_t i = 0; i < COUNT_OF(READ_TABLES); i++)
        if (database_table(database, READ_TABLES[i])) return true;
    return database_table(database, "StringIds") != NULL;
}

static void add_sizes_of(cJSON *row, const char *name) {
    int64_t sizes[3] = {0};

    if (json_tree_get(row, label_format("%sX", name).text)) json_tree_set(row, name, cJSON_CreateNull());

    for (int i = 0; i < 3; i++)
        if (!member_integer(row, label_format("%s%c", name, "XYZ"[i]).text, &sizes[i])) return;
    add_sizes(row, name, sizes);
}

static void amend(const Database *database, const DatabaseTable *table, Lookup *strings, cJSON *row) {
    static const char *const of_strings[] = {"demangledName", "shortName", "mangledName", "nameId", "textId"};

    if (table == database_table(database, "NVTX_EVENTS")) add_domain(database, table, strings, row);
    for (size_t i = 0; i < COUNT_OF(of_strings); i++) resolve_string(row, of_strings[i], strings);
    add_sizes_of(row, "grid");
    add_sizes_of(row, "block");
}

static const RowDialect DIALECT = {"StringIds", "id", "value", amend};

/* The columns are found by name, so another version is tried all the same. */
static void check_version(NsysReader *reader, const Rows *rows) {
    if (!slice_is(row_text(rows, 0), "EXPORT_SCHEMA_VERSION")) return;
    if (is_known_version(row_text(rows, 1), OLDEST_MAJOR, NEWEST_MAJOR)) return;

    Run *run = reader->recorder.run;
    warn(&run->warnings, WARN_BAD_VALUE, row_location(rows, &reader->recorder.place),
         "the schema's version is %.20s, but only 2 and 3 are known; it was read as those, so its times may be wrong",
         row_text(rows, 1).at ? row_text(rows, 1).at : "missing");
}

static void take_session_start(NsysReader *reader, const Rows *rows) {
    int64_t start = row_integer_or(rows, 0, 0);
    reader->recorder.run->base_ns = CLAMP(start, 0, TICK_LIMIT);
}

static bool read_header(NsysReader *reader) {
    static const char *const of_metadata[] = {"name", "value", NULL};

    return read_table(reader, "META_DATA_EXPORT", of_metadata, 0, check_version) &&
           read_table(reader, "EXPORT_META_DATA", of_metadata, 0, check_version) &&
           read_table(reader, "TARGET_INFO_SESSION_START_TIME", (const char *const[]){"utcEpochNs", NULL}, 0,
                      take_session_start);
}

/* With --ts-normalize the times count from 1970 already. */
static void settle_clock(Run *run) {
    if (run->span_count && run->start[0] >= run->base_ns / 2) run->base_ns = 0;
}

static bool is_read(const DatabaseTable *table) {
    for (size_t i = 0; i < COUNT_OF(READ_TABLES); i++)
        if (same_text(table->name, READ_TABLES[i])) return true;
    return false;
}

static void note_other_tables(NsysReader *reader) {
    const Database *database = reader->recorder.database;

    for (size_t i = 0; i < database->tables.count; i++) {
        const DatabaseTable *table = &database->tables.at[i];
        bool has_events = table_has_column(table, "start") && table_has_column(table, "end");
        if (has_events && !is_read(table) && !ends_with(table->name, "OVERHEAD"))
            recorder_pass_over(&reader->recorder, table);
    }
}

static bool read_export(Builder *builder, const Database *database, const LoadOptions *options, Error *error) {
    NsysReader reader = {.recorder = recorder_begin(builder, database, &DIALECT, options->progress), .error = error};
    reader.strings = lookup_open(database, database_table(database, DIALECT.strings), DIALECT.string_id,
                                 DIALECT.string_text, &builder->run->warnings);

    bool ok = read_header(&reader) && read_devices(&reader) && read_syncs(&reader) && read_host(&reader);
    if (ok) note_other_tables(&reader);
    settle_clock(builder->run);

    lookup_close(&reader.strings);
    map_free(&reader.devices);
    recorder_end(&reader.recorder);
    return ok;
}

const Format NSYS_FORMAT = {
    .family =
        {
            .name = "nsys",
            .title = "Nsight Systems",
            .records = &DATABASE_RECORDS,
            .identity = "target",
            .span_keys = "target,stream,step,rank",
            .pickers = {"target", "rank", "op"},
            .colour_key = "cat",
            .sequence_key = "step",
            .sequence_noun = "steps",
        },
    .analysis = &GPU_ANALYSIS,
    .claims_database = claims,
    .read_database = read_export,
    .finish = recorder_finish,
};
