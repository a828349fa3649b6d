#include "reader.h"
#include "tracetop/base/utf8.h"
#include "tracetop/io/trace_scan.h"
#include "tracetop/store/index.h"

static inline bool event_time(const ChromeReader *reader, const JsonValue *value, Ticks *time) {
    return !reader->finer_than_ns && scan_thousandths(value->text, time) ? *time <= TICK_LIMIT
                                                                         : reader_time(reader, *value, time);
}

static inline StrId intern_cat(ChromeReader *reader, JsonValue cat) {
    const Strings *strings = &reader->run->strings;
    if (!cat.type) return NO_STR;
    if (!reader->last_cat || cat.escaped || !slice_equal(cat.text, strings->texts.at[reader->last_cat - 1]))
        reader->last_cat = reader_intern(reader, cat);
    return reader->last_cat;
}

/* Most names have one site, so the last one of each name is tried first. */
static inline uint32_t site_for(ChromeReader *reader, const Event *event, const Site *site) {
    Run *run = reader->run;
    vec_extend(&reader->site_of_name, (size_t)site->slot[SITE_NAME] + 1, 0xFF);
    uint32_t *index = &reader->site_of_name.at[site->slot[SITE_NAME]];
    if (*index == NONE || !site_equal(&run->sites.at[*index], site)) *index = builder_site(reader->builder, site);
    if (*index == reader->site_is_garbled.count)
        vec_push(&reader->site_is_garbled, !utf8_valid(run_text(run, site->slot[SITE_NAME])));
    if (reader->site_is_garbled.at[*index])
        reader_warn(reader, event, WARN_ENCODING, "a name is not valid UTF-8; its bad bytes are shown as U+FFFD");
    return *index;
}

/* clang writes its totals as spans that start at zero, each on an invented thread. */
static bool is_clang_summary(const Event *event) {
    return event->arguments.count && slice_starts(event->name.text, "Total ") && event_arg(event, "avg ms").type;
}

static void read_stated_depth(ChromeReader *reader, const Event *event, uint32_t span) {
    int64_t depth = 0;
    if (!parse_scaled(event_other(event, SAVED_DEPTH_MEMBER).text, 0, &depth) || depth >= UNPLACED_DEPTH) return;

    *column_u32(run_column(reader->run, DEPTH_COLUMN, COLUMN_INDEX), span) =
        depth < 0 ? UNPLACED_DEPTH : (uint32_t)depth;
}

static inline uint32_t add_span(ChromeReader *reader, const Event *event, TrackKind kind, Ticks start, Ticks duration) {
    NewSpan draft = {.kind = is_clang_summary(event) ? TRACK_SUMMARY : kind, .start = start, .duration = duration};
    StrId name = reader_intern(reader, event->name);
    draft.site.slot[SITE_NAME] = name ? name : run_intern(reader->run, "");
    draft.site.slot[SITE_CAT] = intern_cat(reader, event->cat);
    if (reader->dialect->describe) reader->dialect->describe(reader, event, &draft);
    if (kind == TRACK_ASYNC) draft.kind = kind;
    uint32_t site = site_for(reader, event, &draft.site);
    uint32_t span = builder_add_span(reader->builder, reader_track(reader, event, draft.kind), site, draft.start,
                                     draft.duration, event->offset);
    if (reader->dialect->added) reader->dialect->added(reader, event, span);
    if (event->others.count) reader_bind_flow(reader, event, span);
    if (event->others.count && reader->run->states_nesting) read_stated_depth(reader, event, span);
    return span;
}

static void set_operation(ChromeReader *reader, uint32_t span, uint32_t operation) {
    *column_u32(run_column(reader->run, ASYNC_ID_COLUMN, COLUMN_INDEX), span) = operation;
}

static inline void add_complete(ChromeReader *reader, const Event *event, Ticks start) {
    Ticks duration = -1;
    bool usable = event_time(reader, &event->dur, &duration), given = usable || !json_is_null(event->dur);
    if (!given) {
        JsonValue thread_duration = event_other(event, "tdur");
        usable = reader_time(reader, thread_duration, &duration);
        given = !json_is_null(thread_duration);
    }
    usable = usable && start + duration <= TICK_LIMIT;
    if (given && !usable) {
        reader_warn(reader, event, WARN_BAD_TIME,
                    "an event's dur is no number or is out of range; the event was skipped");
        return;
    }
    uint32_t span = add_span(reader, event, TRACK_THREAD, start, usable ? duration : -1);
    if (usable && duration < 0 && reader->run->duration[span] < 0) {
        reader_warn(reader, event, WARN_NEGATIVE_DURATION,
                    "a span has a negative duration and is treated as unfinished");
        reader->run->flags[span] |= SPAN_UNFINISHED;
    }
}

static void add_ending(ChromeReader *reader, const Event *event, Pairs *pairs, Ticks time, uint32_t stack) {
    StrId name = event->name.text.length ? reader_intern(reader, event->name) : NO_STR;
    vec_push(&pairs->endings, (Ending){.time = time,
                                       .offset = event->offset & INT64_MAX,
                                       .has_arguments = event->arguments.count > 0,
                                       .stack = stack,
                                       .name = name});
}

static void add_begin(Pairs *pairs, uint32_t span, uint32_t stack) {
    vec_push(&pairs->begins, span);
    vec_push(&pairs->stacks, stack);
}

/* Old-style operations are known by their name, and nestable ones by their category. */
static uint32_t operation_of(ChromeReader *reader, const Event *event, bool old_style) {
    JsonValue id = event_other(event, "id"), none = {0};
    return old_style ? reader_identify(reader, event, 'S', none, event->name, id)
                     : reader_identify(reader, event, 'b', event->cat, none, id);
}

/* A step is a span named for it. Its length is known once its operation's is. */
static void add_step(ChromeReader *reader, const Event *event, char phase, Ticks time) {
    Event named = *event;
    named.name = event_arg(event, "step");

    uint32_t operation = operation_of(reader, event, true), span = add_span(reader, &named, TRACK_ASYNC, time, 0);
    set_operation(reader, span, operation);
    vec_push(&reader->steps, (AsyncStep){.span = span, .operation = operation, .is_past = phase == 'p'});
}

static void add_async(ChromeReader *reader, const Event *event, char phase, Ticks time) {
    Run *run = reader->run;
    Pairs *pairs = &reader->async;
    bool old_style = phase == 'S' || phase == 'F';
    uint32_t operation = operation_of(reader, event, old_style);
    if (phase == 'b' || phase == 'S') {
        uint32_t span = add_span(reader, event, TRACK_ASYNC, time, -1);
        set_operation(reader, span, operation);
        add_begin(pairs, span, operation);
        return;
    }
    /* clang writes each include as an adjacent pair, all with one id, so time alone would confuse those that start
     * together. */
    uint32_t last = pairs->begins.count ? vec_last(&pairs->begins) : NONE;
    bool adjacent = slice_is(event->cat.text, "Source") && last == run->span_count - 1 && last != NONE &&
                    vec_last(&pairs->stacks) == operation && time >= run->start[last];
    if (adjacent && !event->arguments.count) {
        run->duration[last] = time - run->start[last];
        pairs->stacks.count = --pairs->begins.count;
    } else {
        add_ending(reader, event, pairs, time, operation);
    }
}

/* "queue 7: depth", from the counter's name, its id and the argument's key. */
static StrId name_series(ChromeReader *reader, const Event *event, Slice key) {
    enum { KEY_BYTES = 200 };
    Run *run = reader->run;
    const char *name = run_text(run, reader_intern(reader, event->name));
    const char *id = run_text(run, reader_intern(reader, event_other(event, "id")));
    key = json_text((JsonValue){key, JSON_STRING, memchr(key.at, '\\', key.length) != NULL}, &reader->scratch);

    return intern_format(&run->strings, "%s%s%s%s%.*s", name ? name : "counter", id ? " " : "", id ? id : "",
                         key.length ? ": " : "", (int)MIN(key.length, KEY_BYTES), key.at);
}

static void add_counter(ChromeReader *reader, const Event *event) {
    for (size_t i = 0; i < event->arguments.count; i++) {
        const JsonMember *series = &event->arguments.at[i];
        double value = 0;

        if (parse_double(slice_trim(series->value.text), &value))
            reader_add_sample(reader, event, name_series(reader, event, series->key), value);
        else reader_warn(reader, event, WARN_BAD_VALUE, "a counter's value is no number and was skipped");
    }
}

static void add_timed(ChromeReader *reader, const Event *event, char phase, Ticks time) {
    Run *run = reader->run;
    if (phase == 'B') {
        uint32_t span = add_span(reader, event, TRACK_THREAD, time, -1);
        add_begin(&reader->sync, span, reader_thread(reader, event));
    } else if (phase == 'E') {
        add_ending(reader, event, &reader->sync, time, reader_thread(reader, event));
    } else if (strchr("beSF", phase)) {
        add_async(reader, event, phase, time);
    } else if ((phase == 'T' || phase == 'p') && !json_is_null(event_arg(event, "step"))) {
        add_step(reader, event, phase, time);
    } else if (strchr("stf", phase)) {
        reader_add_flow(reader, event, time);
    } else if (phase == 'C') {
        add_counter(reader, event);
    } else {
        TrackKind kind = strchr("nTp", phase) ? TRACK_ASYNC : TRACK_THREAD;
        vec_push(&run->marks, (Mark){time, event->offset, NAN, reader_track(reader, event, kind),
                                     reader_intern(reader, event->name)});
    }
}

static void add_other(ChromeReader *reader, const Event *event, char phase) {
    if (phase == 'M') reader_read_metadata(reader, event);
    else if (phase && strchr("PNODvVc()", phase))
        reader_warn(
            reader, event, WARN_IGNORED,
            "an event of phase '%c' was passed over: samples, objects, memory dumps and clock marks are not shown",
            phase);
    else if (phase)
        reader_warn(reader, event, WARN_BAD_PHASE, "an event of unknown phase '%c' was skipped",
                    phase > ' ' && phase < 0x7F ? phase : '?');
    else if (*json_skip_blanks(event->whole.text.at + 1) != '}')
        reader_warn(reader, event, WARN_BAD_PHASE, "an event has no ph and was skipped");
}

static bool on_event(void *context, const Event *event) {
    ChromeReader *reader = context;
    EventRoute route = reader->dialect->route ? reader->dialect->route(reader, event) : EVENT_AS_USUAL;
    char phase = (char)(route == EVENT_AS_COMPLETE ? 'X' : event_phase(event));
    Ticks time = 0;
    reader->stream->patience = 0;
    if (route == EVENT_HANDLED) {
    } else if (phase != 'X' && !(phase && strchr("BEbeSFstfCiIRnTp", phase))) {
        add_other(reader, event, phase);
    } else if (!event_time(reader, &event->ts, &time)) {
        reader_warn(reader, event, WARN_BAD_TIME,
                    "an event's ts is missing, no number or out of range; the event was skipped");
    } else if (phase == 'X') {
        add_complete(reader, event, time);
    } else {
        add_timed(reader, event, phase, time);
    }
    reader->failed = !builder_within_limits(reader->builder, reader->error);
    return !reader->failed;
}

static void read_saved_header(ChromeReader *reader, JsonValue header) {
    Run *run = reader->run;
    double ticks_per_us = 0;
    uint64_t format = 0;
    if (parse_u64(json_get(header, "format").text, &format) && format > SAVED_FORMAT)
        warn(&run->warnings, WARN_BAD_VALUE,
             ((Location){.file = run_location(run, 0).file, .path = SAVED_MEMBER ".format"}),
             "saved by a later tracetop; read as format %d, so its times may be wrong", SAVED_FORMAT);
    if (run->tracks.count) return; /* of a later, concatenated document */
    if (parse_double(json_get(header, "ticks_per_us").text, &ticks_per_us) && ticks_per_us >= 0 &&
        ticks_per_us <= 1e6) {
        run->clock = (Clock){ticks_per_us, ticks_per_us == 0 || slice_is(json_get(header, "cycles").text, "true")};
        reader->finer_than_ns = ticks_per_us > 0;
    }
    Ticks wall = 0;
    run->states_nesting = slice_is(json_get(header, "nested").text, "true");
    if (!reader_time(reader, json_get(header, "wall"), &wall) || wall < 0) wall = 0;
    reader->builder->stated_wall = wall;

    JsonValue name;
    for (Json parts = json_enter(json_get(header, "parts"), JSON_ARRAY);
         json_element(&parts) && json_value(&parts, &name);)
        vec_push(&reader->saved_sources, reader_intern(reader, name));
}

/* A huge value comes without its text. */
static void warn_of_unshown_member(Run *run, const JsonMember *member, uint64_t offset, uint64_t length) {
    Slice text = member->value.text;
    bool is_empty = member->value.type == JSON_ARRAY ? *json_skip_blanks(text.at + 1) == ']' : length <= strlen("null");
    if (is_empty) return;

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
        return;
    }
    vec_push(&run->header,
             (HeaderMember){reader_intern(reader, (JsonValue){member->key, JSON_STRING, true}), offset, length});
    if (slice_is(member->key, "baseTimeNanoseconds")) parse_scaled(member->value.text, 0, &run->base_ns);
    if (slice_is(member->key, "beginningOfTime")) parse_scaled(member->value.text, 3, &run->base_ns);
    warn_of_unshown_member(run, member, offset, length);
    if (reader->dialect->member) reader->dialect->member(reader, member);
}

static void on_fault(void *context, ScanFault fault, const char *at) {
    static const struct {
        WarningKind kind;
        const char *cause;
    } faults[] = {
        [FAULT_SYNTAX] = {WARN_SYNTAX, "invalid JSON; skipped to the next event"},
        [FAULT_TRUNCATED] = {WARN_TRUNCATED, "the file is cut off; the events before this point are shown"},
        [FAULT_TOO_LONG] = {WARN_LIMIT, "an event is longer than the limit of 64 MiB and was skipped"},
        [FAULT_TOO_DEEP] = {WARN_LIMIT, "an event nests deeper than the limit of 1000 levels and was skipped"},
        [FAULT_TRAILING] = {WARN_EXTRA_TEXT, "text after the trace was passed over"},
        [FAULT_CONTROL] = {WARN_CONTROL_BYTES, "a string holds raw control bytes; they were accepted"},
        [FAULT_BACKSLASH] = {WARN_BACKSLASH, "a string holds unescaped backslashes; they were kept as they are"},
        [FAULT_QUOTE] = {WARN_QUOTE, "a string holds unescaped quotes; they were kept as they are"},
        [FAULT_WORD] = {WARN_BARE_WORD, "a value is missing or is a bare word such as inf; it was accepted"},
        [FAULT_COMMA] = {WARN_SYNTAX, "a stray comma inside an event was passed over"},
        [FAULT_FILLER] = {WARN_SYNTAX, "a comma between events is stray or missing"},
    };
    ChromeReader *reader = context;
    if (fault != FAULT_FILLER || reader->dialect->strict_commas)
        reader_warn_at(reader, at, faults[fault].kind, faults[fault].cause, faults[fault].cause);
}

static void reader_free(ChromeReader *reader) {
    void *arrays[] = {reader->scratch.at,         reader->processes.at,     reader->threads.at,
                      reader->thread_of_track.at, reader->saved_sources.at, reader->site_of_name.at,
                      reader->site_is_garbled.at, reader->sync.begins.at,   reader->sync.stacks.at,
                      reader->sync.endings.at,    reader->async.begins.at,  reader->async.stacks.at,
                      reader->async.endings.at,   reader->steps.at};
    for (size_t i = 0; i < COUNT_OF(arrays); i++) free(arrays[i]);
    map_free(&reader->process_index);
    map_free(&reader->thread_index);
    map_free(&reader->series_index);
    strings_free(&reader->identities);
}

bool chrome_read(Builder *builder, Stream *stream, const Dialect *dialect, void *state, Error *error) {
    Run *run = builder->run;
    const char *name = source_name(stream->source);
    ChromeReader reader = {.builder = builder,
                           .run = run,
                           .stream = stream,
                           .dialect = dialect,
                           .state = state,
                           .error = error,
                           .source = run_intern(run, base_name(name))};
    bool found = trace_scan(stream, &(TraceHandler){on_event, on_member, on_fault, &reader});
    if (!found && warning_count(&run->warnings, WARN_TRUNCATED))
        error_set(error, ERROR_FAILED, "%s: the file is cut off before its first event; record it again", name);
    else if (!found)
        error_set(error, ERROR_NOT_A_TRACE, "%s: this JSON has no traceEvents array, so it is no trace", name);
    bool ok = found && !reader.failed;
    if (ok) {
        reader_close_spans(&reader);
        reader_place_flows(&reader);
        reader_label_tracks(&reader);
    }
    reader_free(&reader);
    return ok;
}
