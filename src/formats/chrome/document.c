/* A trace as a whole: the members around its events, and the order of the reader's work. */
#include "reader.h"

static bool member_is_true(JsonValue object, const char *key) { return slice_is(json_get(object, key).text, "true"); }

static void check_saved_format(Run *run, JsonValue header) {
    uint64_t format = 0;
    if (!parse_u64(json_get(header, "format").text, &format) || format <= SAVED_FORMAT) return;

    Location where = {.file = run_location(run, 0).file, .path = SAVED_MEMBER ".format"};
    warn(&run->warnings, WARN_BAD_VALUE, where,
         "saved by a later tracetop; read as format %d, so its times may be wrong", SAVED_FORMAT);
}

static void read_saved_clock(ChromeReader *reader, JsonValue header) {
    double ticks_per_us = 0;
    if (!parse_double(json_get(header, "ticks_per_us").text, &ticks_per_us)) return;
    if (ticks_per_us < 0 || ticks_per_us > PICOSECOND_CLOCK.ticks_per_us) return;

    bool is_known = ticks_per_us > 0;
    bool counts_cycles = !is_known || member_is_true(header, "cycles");
    reader->run->clock = (Clock){.ticks_per_us = ticks_per_us, .counts_cycles = counts_cycles};
    reader->has_saved_clock = is_known;
}

/* 0 if none is stated. */
static Ticks saved_wall(const ChromeReader *reader, JsonValue header) {
    Ticks wall = 0;
    if (!reader_time(reader, json_get(header, "wall"), &wall)) return 0;
    return MAX(wall, 0);
}

static void read_saved_sources(ChromeReader *reader, JsonValue header) {
    Json parts = json_enter(json_get(header, "parts"), JSON_ARRAY);
    JsonValue name;

    while (json_element(&parts) && json_value(&parts, &name)) {
        StrId source = reader_intern(reader, name);
        vec_push(&reader->saved_sources, source);
    }
}

static void read_saved_header(ChromeReader *reader, JsonValue header) {
    Run *run = reader->run;
    check_saved_format(run, header);

    JsonValue changes = json_get(header, SAVED_PREDICTION_MEMBER);
    if (changes.type == JSON_STRING)
        run->prediction = strings_keep(&run->strings, run_text(run, reader_intern(reader, changes)));

    bool is_of_later_document = run->tracks.count > 0;
    if (is_of_later_document) return;

    read_saved_clock(reader, header);
    run->states_nesting = member_is_true(header, "nested");
    reader->builder->stated_wall = saved_wall(reader, header);
    read_saved_sources(reader, header);
}

/* A huge value comes without its text, so only `length` tells its size. */
static bool is_empty_value(JsonValue value, uint64_t length) {
    if (value.type == JSON_ARRAY) return *json_skip_blanks(value.text.at + 1) == ']';
    return length <= strlen("null");
}

static void warn_of_unshown_member(Run *run, const JsonMember *member, uint64_t offset, uint64_t length) {
    if (is_empty_value(member->value, length)) return;

    if (slice_is(member->key, "samples"))
        warn(&run->warnings, WARN_IGNORED, run_location(run, offset), "the top-level samples are not shown");
    if (slice_is(member->key, "systemTraceEvents"))
        warn(&run->warnings, WARN_IGNORED, run_location(run, offset), "the system trace (ftrace or ETW) is not shown");
}

static void on_member(void *context, const JsonMember *member, uint64_t offset, uint64_t length) {
    ChromeReader *reader = context;
    Run *run = reader->run;

    if (slice_is(member->key, SAVED_MEMBER)) {
        read_saved_header(reader, member->value);
        if (reader->dialect->member) reader->dialect->member(reader, member);
        return;
    }

    StrId key = reader_intern_key(reader, member->key);
    vec_push(&run->header, (HeaderMember){.key = key, .offset = offset, .length = length});

    if (slice_is(member->key, "baseTimeNanoseconds")) parse_scaled(member->value.text, 0, &run->base_ns);
    if (slice_is(member->key, "beginningOfTime")) parse_scaled(member->value.text, NANOSECOND_PLACES, &run->base_ns);
    warn_of_unshown_member(run, member, offset, length);

    if (reader->dialect->member) reader->dialect->member(reader, member);
}

static bool scan_document(ChromeReader *reader) {
    const char *name = source_name(reader->stream->source);
    TraceHandler handler = {reader_on_event, on_member, reader_on_fault, reader, reader_take_segments};

    bool has_events = trace_scan(reader->stream, &handler);
    if (has_events) return !reader->failed;

    if (warning_count(&reader->run->warnings, WARN_TRUNCATED))
        error_set(reader->error, ERROR_FAILED, "%s: the file is cut off before its first event; record it again", name);
    else error_set(reader->error, ERROR_NOT_A_TRACE, "%s: this JSON has no traceEvents array, so it is no trace", name);
    return false;
}

static bool end_document(ChromeReader *reader) {
    reader_close_spans(reader);
    reader_arrange_async(reader);
    reader_place_flows(reader);
    reader_label_tracks(reader);
    return !reader->dialect->end || reader->dialect->end(reader, reader->builder, reader->error);
}

/* Of the reader's own state, ending changes only its threads' tracks. */
static bool end_copy(const void *original, Builder *copy, Error *error) {
    ChromeReader reader = *(const ChromeReader *)original;
    reader.builder = copy;
    reader.run = copy->run;
    reader.error = error;
    vec_unshare(&reader.threads);
    vec_unshare(&reader.thread_of_track);

    bool ok = end_document(&reader);
    vec_free(&reader.threads);
    vec_free(&reader.thread_of_track);
    return ok;
}

bool chrome_read(Builder *builder, Stream *stream, const Dialect *dialect, void *state, Error *error) {
    assert(!builder_is_sorted(builder));

    ChromeReader reader = {
        .builder = builder, .run = builder->run, .stream = stream, .dialect = dialect, .state = state, .error = error};
    reader.source = run_intern(reader.run, base_name(source_name(stream->source)));

    builder->ender = (Ender){end_copy, &reader};
    bool ok = scan_document(&reader) && end_document(&reader);
    builder->ender = (Ender){0};

    segments_free(reader.segments);
    reader_free(&reader);
    return ok;
}
