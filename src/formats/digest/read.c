/* Reads one digest and checks all of it, so that a damaged one leaves nothing in the run. */
#include "layout.h"

#include <inttypes.h>

enum { MOST_DIGITS = 19 };

typedef struct {
    Run *run;
    Json json;
    StoredDigest stored;
    Text scratch;
    const char *fault; /* what is wrong, or NULL */
} Reader;

static bool refuse(Reader *reader, const char *fault) {
    reader->fault = fault;
    return false;
}

static StrId text_of(Reader *reader, JsonValue value) {
    return value.type == JSON_STRING ? intern(&reader->run->strings, json_text(value, &reader->scratch)) : NO_STR;
}

static bool read_number(Reader *reader, JsonValue value, int64_t least, int64_t most, int64_t *number) {
    bool is_read = value.type == JSON_WORD && parse_scaled(value.text, 0, number);
    return (is_read && *number >= least && *number <= most) || refuse(reader, "a number is out of range");
}

static bool enter_array(Reader *reader) {
    if (*reader->json.at != '[') return refuse(reader, "a list is expected");

    reader->json.at++;
    return true;
}

/* Nearly all of a digest is these, so they do not go through the tokenizer. */
static bool read_row(Reader *reader, Rows *rows) {
    if (!enter_array(reader)) return false;
    vec_push(&rows->starts, rows->values.count);

    for (const char *at = reader->json.at;; at++) {
        const char *first = json_skip_blanks(at);
        uint64_t value = 0;
        for (at = first; is_digit(*at); at++) value = value * 10 + (uint64_t)(*at - '0');

        reader->json.at = at;
        if (at == first || at - first > MOST_DIGITS || value > TICK_LIMIT)
            return refuse(reader, "a whole number from 0 is expected");
        vec_push(&rows->values, (int64_t)value);

        at = json_skip_blanks(at);
        if (*at == ',') continue;

        reader->json.at = at + (*at == ']');
        return *at == ']' || refuse(reader, "a row does not end");
    }
}

static bool read_rows(Reader *reader, Rows *rows) {
    if (!enter_array(reader)) return false;

    while (json_element(&reader->json))
        if (!read_row(reader, rows)) return false;
    return !reader->json.failed;
}

static bool read_names(Reader *reader) {
    if (!enter_array(reader)) return false;

    for (JsonValue name; json_element(&reader->json) && json_value(&reader->json, &name);) {
        if (name.type != JSON_STRING) return refuse(reader, "a name is no text");
        vec_push(&reader->stored.names, text_of(reader, name));
    }
    return !reader->json.failed;
}

static bool read_warning(Reader *reader, JsonValue written) {
    WarningKind kind = 0;
    while (kind < WARNING_KINDS && !slice_is(json_get(written, "kind").text, warning_word(kind))) kind++;

    const char *pattern = run_text(reader->run, text_of(reader, json_get(written, "pattern")));
    Slice message = json_text(json_get(written, "message"), &reader->scratch);
    int64_t count = 0;
    if (kind == WARNING_KINDS || !pattern || !message.at) return refuse(reader, "a warning is of no known kind");
    if (!read_number(reader, json_get(written, "count"), 1, (int64_t)1 << 40, &count)) return false;

    char *words = xstrndup(message.at, message.length);
    warn_of_cause(&reader->stored.warnings, kind, (uint64_t)count, (Location){0}, pattern, words);
    if (reader->run->warnings.fault_kinds & KIND_BIT(kind)) vec_push(&reader->stored.warnings.faults, words);
    else free(words);
    return true;
}

static bool read_warnings(Reader *reader, JsonValue list) {
    Json json = json_enter(list, JSON_ARRAY);

    for (JsonValue warning; json_element(&json) && json_value(&json, &warning);)
        if (!read_warning(reader, warning)) return false;
    return true;
}

/* Members that it does not know are passed over. */
static bool read_plain_member(Reader *reader, Slice key, JsonValue value) {
    StoredDigest *stored = &reader->stored;
    int64_t number = 0;
    bool ok = true;

    if (slice_is(key, "family")) stored->family = digest_family(value.text);
    if (slice_is(key, "path")) stored->part.path = text_of(reader, value);
    if (slice_is(key, "options")) stored->part.options = text_of(reader, value);
    if (slice_is(key, "host")) stored->part.host = text_of(reader, value);
    if (slice_is(key, "warnings")) return read_warnings(reader, value);
    if (slice_is(key, "start_ns")) return read_number(reader, value, -TICK_LIMIT, TICK_LIMIT, &stored->start_ns);

    if (slice_is(key, "world_size")) {
        ok = read_number(reader, value, 0, UINT32_MAX, &number);
        stored->world_size = (uint32_t)number;
    } else if (slice_is(key, "bytes")) {
        ok = read_number(reader, value, 0, INT64_MAX, &number);
        stored->part.state.size = (uint64_t)number;
    } else if (slice_is(key, "sample")) {
        ok = read_number(reader, value, 0, UINT32_MAX, &number);
        stored->part.state.sample = (uint32_t)number;
    }
    return ok;
}

static bool read_member(Reader *reader, Slice key) {
    if (slice_is(key, "names")) return read_names(reader);
    for (DigestTable table = 0; table < TABLES; table++)
        if (slice_is(key, TABLE_NAMES[table])) return read_rows(reader, &reader->stored.tables[table]);

    JsonValue value;
    return json_value(&reader->json, &value) && read_plain_member(reader, key, value);
}

static bool is_name(const StoredDigest *stored, int64_t value) { return value < (int64_t)stored->names.count; }

static bool are_times(const int64_t *row, int first, int end) {
    for (int i = first; i < end; i++)
        if (row[i] > DIGEST_TIME_LIMIT) return false;
    return true;
}

static bool are_counts(const int64_t *row, int first, int end) {
    for (int i = first; i < end; i++)
        if (row[i] > SPAN_LIMIT) return false;
    return true;
}

static bool is_sound_step(const StoredDigest *stored, const int64_t *row) {
    return row[STEP_NAME] && is_name(stored, row[STEP_NAME]) && is_name(stored, row[STEP_RECORDED_NAME]) &&
           are_counts(row, STEP_PROCESS, STEP_START) && are_times(row, STEP_START, STEP_DEVICE) &&
           are_times(row, STEP_WORK_BUSY, STEP_FIELDS) && row[STEP_BUSY] <= row[STEP_PERIOD];
}

static bool is_sound_kind(const StoredDigest *stored, const int64_t *row) {
    for (int i = 0; i < KIND_FIELDS; i++)
        if (!is_name(stored, row[i])) return false;
    return row[KIND_NAME] != 0;
}

static bool is_sound_collective(const StoredDigest *stored, const int64_t *row) {
    return row[COLLECTIVE_KIND] < (int64_t)stored->tables[TABLE_KINDS].starts.count &&
           row[COLLECTIVE_STEP] <= (int64_t)stored->tables[TABLE_STEPS].starts.count &&
           row[COLLECTIVE_NUMBER] <= UINT32_MAX && are_times(row, COLLECTIVE_START, COLLECTIVE_FIELDS);
}

static bool is_sound_op(const StoredDigest *stored, const int64_t *row, size_t length) {
    Wide bin = 0, calls = 0;
    for (size_t i = OP_FIELDS; i + 1 < length; i += 2) {
        bin += row[i];
        calls += row[i + 1];
    }

    bool has_its_bins =
        (length - OP_FIELDS) % 2 == 0 && bin < DIGEST_BINS && calls == (row[OP_NAME] ? row[OP_CALLS] : 0);
    return has_its_bins && is_name(stored, row[OP_NAME]) && row[OP_ROLE] < (int64_t)COUNT_OF(STORED_ROLES) &&
           row[OP_SCOPE] && row[OP_SCOPE] <= (OF_WHOLE | OF_STEPS) && row[OP_CALLS] && row[OP_CALLS] <= SPAN_LIMIT &&
           row[OP_LEAST] <= row[OP_MOST] && row[OP_INNER] <= row[OP_TOTAL];
}

static bool is_sound_row(const StoredDigest *stored, DigestTable table, size_t place) {
    static const size_t lengths[TABLES] = {RECORDING_FIELDS, GPU_FIELDS,        STEP_FIELDS,
                                           KIND_FIELDS,      COLLECTIVE_FIELDS, OP_FIELDS};
    const int64_t *row = rows_at(&stored->tables[table], place);
    size_t length = row_length(&stored->tables[table], place);
    if (table == TABLE_OPS ? length < OP_FIELDS : length != lengths[table]) return false;

    bool is_of_recording = table != TABLE_RECORDINGS && table != TABLE_KINDS;
    if (is_of_recording && row[0] >= (int64_t)stored->tables[TABLE_RECORDINGS].starts.count) return false;

    switch (table) {
    case TABLE_RECORDINGS:
        return is_name(stored, row[RECORDING_RANK]) && are_times(row, 0, RECORDING_FIELDS) &&
               are_counts(row, RECORDING_SPANS, RECORDING_CAUSES);
    case TABLE_GPUS: return is_name(stored, row[GPU_DEVICE]) && are_counts(row, GPU_EVENTS, GPU_SPAN);
    case TABLE_STEPS: return is_sound_step(stored, row);
    case TABLE_KINDS: return is_sound_kind(stored, row);
    case TABLE_COLLECTIVES: return is_sound_collective(stored, row);
    default: return is_sound_op(stored, row, length);
    }
}

#define AGAIN "; delete it and digest its trace again"

static bool check_tables(const StoredDigest *stored, const char *name, Error *error) {
    if (!stored->family || !stored->part.path || !stored->tables[TABLE_RECORDINGS].starts.count)
        return fail(error, "%s: the digest lacks its family, its path or its recordings" AGAIN, name);

    for (DigestTable table = 0; table < TABLES; table++)
        for (size_t row = 0; row < stored->tables[table].starts.count; row++)
            if (!is_sound_row(stored, table, row))
                return fail(error, "%s: %s[%zu]: the row is damaged" AGAIN, name, TABLE_NAMES[table], row);
    return true;
}

static bool check_company(const Run *run, const StoredDigest *stored, const char *name, Error *error) {
    if (!run->detail) return true;

    if (run->family != stored->family)
        return fail(error, "%s: a digest of the family %s cannot be merged with those of %s", name,
                    stored->family->name, run->family->name);
    return llabs(stored->start_ns - run->base_ns) <= DIGEST_TIME_LIMIT ||
           fail(error, "%s: its times cannot be put on the clock of the digests before it", name);
}

static bool read_document(Reader *reader, Stream *stream, Error *error) {
    const char *name = source_name(stream->source);
    Json *json = &reader->json;
    JsonMember version;
    if (json_member(json, &version) && !slice_is(version.value.text, label_format("%d", DIGEST_VERSION).text))
        return fail(error, "%s: this digest has version %.*s, and this tracetop reads version %d", name,
                    (int)MIN(version.value.text.length, MOST_DIGITS), version.value.text.at, DIGEST_VERSION);

    Slice key;
    while (!json->failed && json_key(json, &key) && read_member(reader, key)) {}

    bool is_whole = !json->failed && !reader->fault;
    if (is_whole && json_skip_blanks(json->at) < json->end) reader->fault = "text follows the digest";
    if (!is_whole && json->at >= json->end) reader->fault = "the digest is cut off";
    if (is_whole && !reader->fault) return true;

    return fail(error, "%s: byte %" PRIu64 ": %s" AGAIN, name, stream_offset(stream, json->at),
                reader->fault ? reader->fault : "this is no JSON");
}

static bool read_digest(Builder *builder, Stream *stream, const LoadOptions *options, Error *error) {
    (void)options;
    stream->patience = 0;
    while (stream_refill(stream)) {}

    const char *name = source_name(stream->source);
    Reader reader = {.run = builder->run, .json = {.at = json_skip_blanks(stream->at) + 1, .end = stream->end}};
    StoredDigest *stored = &reader.stored;
    vec_push(&stored->names, NO_STR);

    bool ok = read_document(&reader, stream, error) && check_tables(stored, name, error) &&
              check_company(builder->run, stored, name, error);
    if (ok) skeleton_add(builder, stored);

    for (DigestTable table = 0; table < TABLES; table++) {
        vec_free(&stored->tables[table].values);
        vec_free(&stored->tables[table].starts);
    }
    vec_free(&stored->names);
    warnings_free(&stored->warnings);
    vec_free(&reader.scratch);
    return ok;
}

static bool claims(Slice head) {
    head = slice_trim(head);
    return slice_starts(head, "{") && slice_starts(slice_trim(slice_from(head, 1)), "\"" DIGEST_MEMBER "\"");
}

/* The first digest gives the run its family. */
const Format DIGEST_FORMAT = {
    .family = {.name = "digest", .title = "digest", .records = &LINE_RECORDS},
    .analysis = &DIGEST_ANALYSIS,
    .claims_text = claims,
    .appends_files = true,
    .is_read_whole = true,
    .read = read_digest,
    .finish = skeleton_finish,
};
