/* Names for launches, from the ops report that the profiler writes beside its log. */
#include "csv.h"
#include "tenstorrent.h"
#include "tracetop/io/lines.h"

#include <inttypes.h>

enum { RECORD_LIMIT = 4 << 20 };

#define NOT_GIVEN UINT64_MAX

typedef enum { OP_NAME, OP_ID, OP_CHIP, OP_TRACE, OP_REPLAY, OP_START, OP_FIELDS } OpField;

static const char *const TITLES[OP_FIELDS] = {
    [OP_NAME] = "OP CODE",
    [OP_ID] = "GLOBAL CALL COUNT",
    [OP_CHIP] = "DEVICE ID",
    [OP_TRACE] = "METAL TRACE ID",
    [OP_REPLAY] = "METAL TRACE REPLAY SESSION ID",
    [OP_START] = "DEVICE FW START CYCLE",
};

typedef struct {
    Lines lines;
    Text record;
    char delimiter;
    uint32_t column[OP_FIELDS];
    Slice cells[CSV_CELLS];
    size_t cell_count;
} Reader;

typedef struct {
    StrId name;
    uint64_t start_cycle; /* 0 if not given */
} Op;

typedef struct {
    Strings keys; /* of LaunchKey */
    VEC(Op) ops;  /* by a key's id - 1 */
    bool has_chip;
} OpIndex;

/* Joins lines while a quoted cell is open. */
static bool next_record(Reader *reader) {
    Text *record = &reader->record;
    uint64_t quotes = 0;
    bool any = false;

    record->count = 0;
    while (lines_next(&reader->lines)) {
        any = true;
        text_append(record, reader->lines.text);
        quotes += scan_count(reader->lines.text, '"');
        if (quotes % 2 == 0 || record->count >= RECORD_LIMIT) break;
    }

    text_padded(record);
    return any;
}

static void split_record(Reader *reader) {
    reader->cell_count = csv_split(text_slice(&reader->record), reader->delimiter, reader->cells, CSV_CELLS);
}

static bool find_header(Reader *reader) {
    uint32_t *column = reader->column;

    while (next_record(reader)) {
        reader->delimiter = csv_delimiter(text_slice(&reader->record));
        split_record(reader);

        for (OpField field = 0; field < OP_FIELDS; field++)
            column[field] = csv_find(reader->cells, reader->cell_count, TITLES[field]);
        if (column[OP_NAME] == NONE) column[OP_NAME] = csv_find(reader->cells, reader->cell_count, "OP NAME");

        if (column[OP_NAME] != NONE && column[OP_ID] != NONE) return true;
    }
    return false;
}

static bool has_field(const Reader *reader, OpField field) { return reader->column[field] < reader->cell_count; }

static uint64_t field_or(const Reader *reader, OpField field, uint64_t fallback) {
    if (!has_field(reader, field)) return fallback;
    return csv_integer_or(reader->cells[reader->column[field]], fallback);
}

static LaunchKey without_trace(LaunchKey key) {
    key.trace = UNTRACED;
    key.replay = UNTRACED;
    return key;
}

/* The first op with a key keeps it. */
static void index_op(OpIndex *index, LaunchKey key, Op op) {
    StrId id = intern(&index->keys, launch_key_bytes(&key));
    if (id > index->ops.count) vec_push(&index->ops, op);
}

static void read_op(Run *run, const Reader *reader, OpIndex *index) {
    LaunchKey key = {
        .id = field_or(reader, OP_ID, NOT_GIVEN),
        .trace = field_or(reader, OP_TRACE, UNTRACED),
        .replay = field_or(reader, OP_REPLAY, UNTRACED),
    };
    if (key.id == NOT_GIVEN || !has_field(reader, OP_NAME)) return; /* a signpost */
    if (index->has_chip) key.chip = (uint32_t)field_or(reader, OP_CHIP, NOT_GIVEN);

    StrId name = intern(&run->strings, reader->cells[reader->column[OP_NAME]]);
    uint64_t start_cycle = field_or(reader, OP_START, NOT_GIVEN);
    if (start_cycle == NOT_GIVEN) start_cycle = 0;

    index_op(index, key, (Op){.name = name, .start_cycle = start_cycle});
    index_op(index, without_trace(key), (Op){.name = name});
}

/* False if there is no header. */
static bool read_ops(Run *run, Stream *stream, OpIndex *index) {
    Reader reader = {.lines = {.stream = stream}};
    bool has_header = find_header(&reader);

    if (has_header) {
        index->has_chip = reader.column[OP_CHIP] != NONE;
        while (next_record(&reader)) {
            split_record(&reader);
            read_op(run, &reader, index);
        }
    }

    vec_free(&reader.record);
    lines_free(&reader.lines);
    return has_header;
}

static uint32_t find_op(const OpIndex *index, LaunchKey key) {
    StrId id = strings_find(&index->keys, launch_key_bytes(&key));
    return id == NO_STR ? NONE : id - 1;
}

static uint32_t op_of(const OpIndex *index, const Launch *launch) {
    LaunchKey key = launch->key;
    key.section = 0;
    if (!index->has_chip) key.chip = 0;

    uint32_t found = find_op(index, key);
    if (found == NONE) found = find_op(index, without_trace(key));
    return found;
}

/* Whether a recorded cycle is within the launch, or before it by no more than its length. */
static bool is_near_launch(const DeviceLog *log, const Launch *launch, uint64_t cycle) {
    uint32_t origin = map_get(&log->origins, pair_key(launch->key.section, launch->key.chip));
    Wide time = (Wide)cycle - log->shifts.at[origin];
    Wide earliest = (Wide)launch->all.start - envelope_length(launch->all);

    return time >= earliest && time <= launch->all.end;
}

static void join_ops(Run *run, const OpIndex *index, StrId path) {
    DeviceLog *log = run->detail;
    Location report = {.file = strings_text(&log->reports, path), .offset = NO_OFFSET};
    Bits checked = bits_new((uint32_t)index->ops.count, false);
    Bits confirmed = bits_new((uint32_t)index->ops.count, false); /* by any of the op's launches */

    for (size_t i = 0; i < log->launches.count; i++) {
        Launch *launch = &log->launches.at[i];
        if (log->sections.at[launch->key.section].report != path) continue;

        uint32_t number = op_of(index, launch);
        if (number >= index->ops.count) {
            warn(&run->warnings, WARN_UNMATCHED, report, "no op has the ID %" PRIu64 " of launch %u", launch->key.id,
                 launch->number);
            continue;
        }

        const Op *op = &index->ops.at[number];
        launch->op = op->name;
        if (!op->start_cycle || !run->clock.counts_cycles) continue;

        bits_add(&checked, number);
        if (is_near_launch(log, launch, op->start_cycle)) bits_add(&confirmed, number);
    }

    warn_many(&run->warnings, WARN_MIXED, bits_count(&checked) - bits_count(&confirmed), report,
              "an op's start cycle is not its launch's: the report may be of another run");
    bits_free(&checked);
    bits_free(&confirmed);
}

static bool join_report(Run *run, StrId path, Error *error) {
    const DeviceLog *log = run->detail;
    Source *source = source_open(strings_text(&log->reports, path), NULL, error);
    if (!source) return false;

    Stream stream;
    stream_open(&stream, source, NULL);

    OpIndex index = {0};
    bool ok = read_ops(run, &stream, &index);
    if (ok) join_ops(run, &index, path);
    else
        error_set(error, ERROR_FAILED,
                  "%s: no header with 'OP CODE' and 'GLOBAL CALL COUNT'; --ops-csv takes an ops_perf_results report",
                  source_name(source));

    strings_free(&index.keys);
    vec_free(&index.ops);
    stream_close(&stream);
    source_free(source);
    return ok;
}

bool name_ops(Run *run, Error *error) {
    const DeviceLog *log = run->detail;

    for (StrId path = 1; path < strings_limit(&log->reports); path++)
        if (!join_report(run, path, error)) return false;
    return true;
}
