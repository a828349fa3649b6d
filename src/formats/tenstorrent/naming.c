/* Names for launches, from outside the log. */
#include "csv.h"
#include "tenstorrent.h"
#include "tracetop/io/lines.h"

/* Labels apply to each chip's final launches; those that reach back before the first are dropped. */
bool label_launches(Run *run, const char *labels, Error *error) {
    enum { USUAL_RUNS = 6 };
    DeviceLog *log = run->detail;
    IndexList names = {0}, counts = {0};
    bool ok = true;
    for (Slice rest = slice_of(labels), piece; ok && slice_split(&rest, ',', &piece);) {
        size_t length = piece.length;
        uint64_t count = USUAL_RUNS;
        while (length && piece.at[length - 1] != ':') length--;
        ok = length
                 ? length > 1 && parse_u64(slice_trim(slice_from(piece, length)), &count) && count > 0 && count < NONE
                 : piece.length > 0;
        vec_push(&names, intern(&run->strings, slice_trim((Slice){piece.at, length ? length - 1 : piece.length})));
        vec_push(&counts, (uint32_t)count);
    }
    size_t label = 0, left = 0;
    for (size_t i = ok ? log->launches.count : 0; i--;) {
        Launch *launch = &log->launches.at[i];
        if (launch->is_last) label = names.count, left = 0;
        if (!left && label) left = counts.at[--label];
        if (left) launch->label = names.at[label], left--;
        if (launch->number == 1 && (left || label))
            warn(&run->warnings, WARN_UNMATCHED, run_whole(run),
                 "--labels names more launches than chip %u has; the first labels were dropped", launch->key.chip);
    }
    vec_free(&names);
    vec_free(&counts);
    return ok || fail(error, "--labels: '%s' is not LABEL:COUNT,..., as in fast:6,slow:6", labels);
}

typedef enum { OP_NAME, OP_ID, OP_CHIP, OP_TRACE, OP_REPLAY, OP_START, OP_FIELDS } OpField;

typedef struct {
    StrId name;
    uint64_t start_cycle; /* 0 if not given */
} Op;

typedef struct {
    Strings keys; /* of LaunchKey */
    VEC(Op) ops;
    bool has_chip;
} OpIndex;

/* Joins lines while a quoted cell is open. */
static bool next_record(Lines *lines, Text *record) {
    enum { RECORD_LIMIT = 4 << 20 };
    record->count = 0;
    bool any = false;
    for (uint64_t quotes = 0; (!any || (quotes % 2 && record->count < RECORD_LIMIT)) && lines_next(lines); any = true) {
        text_append(record, lines->text);
        quotes += scan_count(lines->text, '"');
    }
    vec_reserve(record, record->count + INPUT_PADDING);
    memset(record->at + record->count, 0, INPUT_PADDING);
    return any;
}

static void index_op(OpIndex *index, LaunchKey key, Op op) {
    if (intern(&index->keys, (Slice){(const char *)&key, sizeof key}) > index->ops.count) vec_push(&index->ops, op);
}

static bool read_ops(Run *run, Lines *lines, OpIndex *index, Error *error) {
    static const char *const titles[OP_FIELDS] = {"OP CODE",
                                                  "GLOBAL CALL COUNT",
                                                  "DEVICE ID",
                                                  "METAL TRACE ID",
                                                  "METAL TRACE REPLAY SESSION ID",
                                                  "DEVICE FW START CYCLE"};
    Text record = {0};
    Slice cells[CSV_CELLS];
    uint32_t column[OP_FIELDS] = {NONE, NONE};
    char delimiter = ',';
    while ((column[OP_NAME] == NONE || column[OP_ID] == NONE) && next_record(lines, &record)) {
        size_t count = csv_split(text_slice(&record), delimiter = csv_delimiter(text_slice(&record)), cells, CSV_CELLS);
        for (int field = 0; field < OP_FIELDS; field++) column[field] = csv_find(cells, count, titles[field]);
        if (column[OP_NAME] == NONE) column[OP_NAME] = csv_find(cells, count, "OP NAME");
    }
    index->has_chip = column[OP_CHIP] != NONE;
    while (next_record(lines, &record)) {
        size_t count = csv_split(text_slice(&record), delimiter, cells, CSV_CELLS);
        uint64_t value[OP_FIELDS];
        for (int field = OP_ID; field < OP_FIELDS; field++)
            if (column[field] >= count || csv_integer(cells[column[field]], &value[field]) != CELL_INTEGER)
                value[field] = UINT64_MAX;
        if (value[OP_ID] == UINT64_MAX || column[OP_NAME] >= count) continue; /* a signpost */
        Op op = {intern(&run->strings, cells[column[OP_NAME]]), value[OP_START] == UINT64_MAX ? 0 : value[OP_START]};
        LaunchKey key = {value[OP_ID], value[OP_TRACE], value[OP_REPLAY],
                         index->has_chip ? (uint32_t)value[OP_CHIP] : 0, 0};
        index_op(index, key, op);
        key.trace = key.replay = UINT64_MAX;
        index_op(index, key, (Op){op.name, 0});
    }
    vec_free(&record);
    return (column[OP_NAME] != NONE && column[OP_ID] != NONE) ||
           fail(error,
                "%s: no header with 'OP CODE' and 'GLOBAL CALL COUNT'; --ops-csv takes an ops_perf_results report",
                source_name(lines->stream->source));
}

static const Op *op_of(const OpIndex *index, const Launch *launch) {
    LaunchKey key = launch->key;
    key.section = 0;
    if (!index->has_chip) key.chip = 0;
    StrId found = strings_find(&index->keys, (Slice){(const char *)&key, sizeof key});
    key.trace = key.replay = UINT64_MAX;
    if (!found) found = strings_find(&index->keys, (Slice){(const char *)&key, sizeof key});
    return found && found <= index->ops.count ? &index->ops.at[found - 1] : NULL;
}

static void join_ops(Run *run, const OpIndex *index, const char *path) {
    DeviceLog *log = run->detail;
    Location report = {.file = path, .offset = NO_OFFSET};
    Bits confirmed = bits_new((uint32_t)index->ops.count, false), doubted = bits_new((uint32_t)index->ops.count, false);
    for (size_t i = 0; i < log->launches.count; i++) {
        Launch *launch = &log->launches.at[i];
        const Op *op = op_of(index, launch);
        if (!op) {
            warn(&run->warnings, WARN_UNMATCHED, report, "no op has the ID %llu of launch %u",
                 (unsigned long long)launch->key.id, launch->number);
            continue;
        }
        launch->op = op->name;
        Wide start = (Wide)op->start_cycle -
                     log->shifts.at[map_get(&log->origins, pair_key(launch->key.section, launch->key.chip))];
        if (op->start_cycle && run->clock.counts_cycles)
            bits_add(start >= 2 * (Wide)launch->first - launch->last && start <= launch->last ? &confirmed : &doubted,
                     (uint32_t)(op - index->ops.at));
    }
    bits_invert(&confirmed);
    bits_intersect(&doubted, &confirmed);
    warn_many(&run->warnings, WARN_MIXED, bits_count(&doubted), report,
              "an op's start cycle is not its launch's: the report may be of another run");
    bits_free(&confirmed);
    bits_free(&doubted);
}

bool name_ops(Run *run, const char *path, Error *error) {
    Source *source = source_open(path, NULL, error);
    if (!source) return false;
    Stream stream;
    stream_open(&stream, source, NULL);
    Lines lines = {.stream = &stream};
    OpIndex index = {0};
    bool ok = read_ops(run, &lines, &index, error);
    if (ok) join_ops(run, &index, path);
    strings_free(&index.keys);
    vec_free(&index.ops);
    lines_free(&lines);
    stream_close(&stream);
    source_free(source);
    return ok;
}
