/* What each phase of event adds to the run. The path of an X event is the hot path of loading. */
#include "reader.h"
#include "tracetop/base/utf8.h"
#include "tracetop/store/index.h"

enum { NO_DURATION = -1 };

/* reader_time, with a short cut for the usual spelling. */
static inline bool event_time(const ChromeReader *reader, const JsonValue *value, Ticks *time) {
    if (!reader->has_saved_clock && scan_thousandths(value->text, time)) return *time <= TICK_LIMIT;
    return reader_time(reader, *value, time);
}

static inline StrId intern_name(ChromeReader *reader, const Event *event) {
    StrId name = reader_intern(reader, event->name);
    if (!name) return run_intern(reader->run, "");
    return name;
}

/* Neighbours mostly share their category. */
static inline StrId intern_cat(ChromeReader *reader, JsonValue cat) {
    if (!cat.type) return NO_STR;

    const Strings *strings = &reader->run->strings;
    bool is_same = reader->last_cat && !cat.escaped && slice_equal(cat.text, strings->texts.at[reader->last_cat - 1]);
    if (!is_same) reader->last_cat = reader_intern(reader, cat);
    return reader->last_cat;
}

/* Most names have one site, so the last one of each name is tried first. */
static inline uint32_t find_site(ChromeReader *reader, const Site *site) {
    StrId name = site->slot[SITE_NAME];
    vec_extend(&reader->site_of_name, (size_t)name + 1, NONE_BYTE);

    uint32_t *last = &reader->site_of_name.at[name];
    if (*last == NONE || !site_equal(&reader->run->sites.at[*last], site)) *last = builder_site(reader->builder, site);
    return *last;
}

/* Each site's name is checked once, but every event that has a bad one is counted. */
static inline void check_encoding(ChromeReader *reader, const Event *event, uint32_t site) {
    const Run *run = reader->run;

    for (size_t unchecked = reader->site_is_garbled.count; unchecked <= site; unchecked++)
        vec_push(&reader->site_is_garbled, !utf8_valid(run_text(run, run->sites.at[unchecked].slot[SITE_NAME])));

    if (reader->site_is_garbled.at[site])
        reader_warn(reader, event, WARN_ENCODING, "a name is not valid UTF-8; its bad bytes are shown as U+FFFD");
}

/* clang writes its totals as spans that start at zero, each on an invented thread. */
static bool is_clang_summary(const Event *event) {
    return event->arguments.count && slice_starts(event->name.text, "Total ") && event_arg(event, "avg ms").type;
}

static void read_stated_depth(ChromeReader *reader, const Event *event, uint32_t span) {
    int64_t depth = 0;
    if (!parse_scaled(event_other(event, SAVED_DEPTH_MEMBER).text, 0, &depth) || depth >= UNPLACED_DEPTH) return;
    if (depth < 0) depth = UNPLACED_DEPTH;

    Column *depths = run_column(reader->run, DEPTH_COLUMN, COLUMN_INDEX);
    *column_u32(depths, span) = (uint32_t)depth;
}

static inline uint32_t add_span(ChromeReader *reader, const Event *event, TrackKind kind, Ticks start, Ticks duration) {
    NewSpan draft = {.kind = kind, .start = start, .duration = duration};
    if (is_clang_summary(event)) draft.kind = TRACK_SUMMARY;
    draft.site.slot[SITE_NAME] = intern_name(reader, event);
    draft.site.slot[SITE_CAT] = intern_cat(reader, event->cat);

    if (reader->dialect->describe) reader->dialect->describe(reader, event, &draft);
    if (kind == TRACK_ASYNC) draft.kind = TRACK_ASYNC;

    uint32_t site = find_site(reader, &draft.site);
    check_encoding(reader, event, site);
    uint32_t track = reader_track(reader, event, draft.kind);
    uint32_t span = builder_add_span(reader->builder, track, site, draft.start, draft.duration, event->offset);

    if (reader->dialect->added) reader->dialect->added(reader, event, span);
    if (event->others.count) {
        reader_bind_flow(reader, event, span);
        if (reader->run->states_nesting) read_stated_depth(reader, event, span);
    }
    return span;
}

typedef enum { DURATION_GIVEN, DURATION_MISSING, DURATION_BAD } DurationStatus;

/* The thread's own duration stands in for a missing one. */
static inline DurationStatus read_duration(const ChromeReader *reader, const Event *event, Ticks start,
                                           Ticks *duration) {
    if (!event_time(reader, &event->dur, duration)) {
        if (!json_is_null(event->dur)) return DURATION_BAD;

        JsonValue thread_duration = event_other(event, "tdur");
        if (json_is_null(thread_duration)) return DURATION_MISSING;
        if (!reader_time(reader, thread_duration, duration)) return DURATION_BAD;
    }
    return start + *duration <= TICK_LIMIT ? DURATION_GIVEN : DURATION_BAD;
}

static inline void add_complete(ChromeReader *reader, const Event *event, Ticks start) {
    Ticks duration = 0;
    DurationStatus status = read_duration(reader, event, start, &duration);
    if (status == DURATION_BAD) {
        reader_warn(reader, event, WARN_BAD_TIME,
                    "an event's dur is no number or is out of range; the event was skipped");
        return;
    }
    if (status == DURATION_MISSING) duration = NO_DURATION;

    uint32_t span = add_span(reader, event, TRACK_THREAD, start, duration);

    /* The dialect may have mended it. */
    if (status == DURATION_GIVEN && duration < 0 && reader->run->duration[span] < 0) {
        reader_warn(reader, event, WARN_NEGATIVE_DURATION,
                    "a span has a negative duration and is treated as unfinished");
        reader->run->flags[span] |= SPAN_UNFINISHED;
    }
}

static void push_begin(Pairs *pairs, uint32_t span, uint32_t stack) {
    vec_push(&pairs->begins, span);
    vec_push(&pairs->stacks, stack);
}

static void add_begin(ChromeReader *reader, const Event *event, Ticks time) {
    uint32_t span = add_span(reader, event, TRACK_THREAD, time, NO_DURATION);
    push_begin(&reader->sync, span, reader_thread(reader, event));
}

static void add_ending(ChromeReader *reader, const Event *event, Pairs *pairs, Ticks time, uint32_t stack) {
    Ending ending = {
        .time = time, .offset = event->offset & INT64_MAX, .has_arguments = event->arguments.count > 0, .stack = stack};
    if (event->name.text.length) ending.name = reader_intern(reader, event->name);

    vec_push(&pairs->endings, ending);
}

/* Nestable operations are known by their category, and old-style ones by their name. */
static uint32_t operation_of(ChromeReader *reader, const Event *event, char phase) {
    const JsonValue none = {0};
    JsonValue id = event_other(event, "id");

    if (phase == 'b' || phase == 'e') return reader_identify(reader, event, IDS_NESTABLE_ASYNC, event->cat, none, id);
    return reader_identify(reader, event, IDS_OLD_ASYNC, none, event->name, id);
}

static void set_operation(ChromeReader *reader, uint32_t span, uint32_t operation) {
    Column *operations = run_column(reader->run, ASYNC_ID_COLUMN, COLUMN_INDEX);
    *column_u32(operations, span) = operation;
}

static void add_async_begin(ChromeReader *reader, const Event *event, char phase, Ticks time) {
    uint32_t operation = operation_of(reader, event, phase);
    uint32_t span = add_span(reader, event, TRACK_ASYNC, time, NO_DURATION);

    set_operation(reader, span, operation);
    push_begin(&reader->async, span, operation);
}

/* clang writes each include as an adjacent pair, all with one id, so time alone would confuse those that start
 * together. */
static bool ends_clang_include(const ChromeReader *reader, const Event *event, uint32_t operation, Ticks time) {
    const Run *run = reader->run;
    const Pairs *pairs = &reader->async;
    if (!slice_is(event->cat.text, CLANG_INCLUDE) || event->arguments.count || !pairs->begins.count) return false;

    uint32_t last = vec_last(&pairs->begins);
    return last == run->span_count - 1 && vec_last(&pairs->stacks) == operation && time >= run->start[last];
}

static void close_last_begin(Run *run, Pairs *pairs, Ticks time) {
    uint32_t span = vec_last(&pairs->begins);
    run->duration[span] = time - run->start[span];

    pairs->begins.count--;
    pairs->stacks.count--;
}

static void add_async_ending(ChromeReader *reader, const Event *event, char phase, Ticks time) {
    uint32_t operation = operation_of(reader, event, phase);

    if (ends_clang_include(reader, event, operation, time)) close_last_begin(reader->run, &reader->async, time);
    else add_ending(reader, event, &reader->async, time, operation);
}

static void add_instant(ChromeReader *reader, const Event *event, TrackKind kind, Ticks time) {
    Mark mark = {.time = time, .offset = event->offset, .value = NAN};
    mark.track = reader_track(reader, event, kind);
    mark.name = intern_name(reader, event);

    vec_push(&reader->run->marks, mark);
}

/* A step is a span named for it, whose length is known once its operation's is. Without a name it is an instant. */
static void add_step(ChromeReader *reader, const Event *event, char phase, Ticks time) {
    Event named = *event;
    named.name = event_arg(event, "step");
    if (json_is_null(named.name)) {
        add_instant(reader, event, TRACK_ASYNC, time);
        return;
    }

    uint32_t operation = operation_of(reader, event, phase);
    uint32_t span = add_span(reader, &named, TRACK_ASYNC, time, 0);

    set_operation(reader, span, operation);
    vec_push(&reader->steps, (AsyncStep){.span = span, .operation = operation, .is_past = phase == 'p'});
}

static inline bool is_timed(char phase) { return phase == 'X' || (phase && strchr("BEbeSFTpnstfCiIR", phase)); }

/* Every timed phase but X. */
static void add_timed(ChromeReader *reader, const Event *event, char phase, Ticks time) {
    switch (phase) {
    case 'B': add_begin(reader, event, time); break;
    case 'E': add_ending(reader, event, &reader->sync, time, reader_thread(reader, event)); break;
    case 'b':
    case 'S': add_async_begin(reader, event, phase, time); break;
    case 'e':
    case 'F': add_async_ending(reader, event, phase, time); break;
    case 'T':
    case 'p': add_step(reader, event, phase, time); break;
    case 'n': add_instant(reader, event, TRACK_ASYNC, time); break;
    case 's':
    case 't':
    case 'f': reader_add_flow(reader, event, time); break;
    case 'C': reader_add_counter(reader, event); break;
    default: add_instant(reader, event, TRACK_THREAD, time); break;
    }
}

static bool is_empty_object(const Event *event) { return *json_skip_blanks(event->whole.text.at + 1) == '}'; }

static void warn_of_phase(ChromeReader *reader, const Event *event, char phase) {
    if (!phase) {
        if (!is_empty_object(event)) reader_warn(reader, event, WARN_BAD_PHASE, "an event has no ph and was skipped");
        return;
    }

    if (strchr("PNODvVc()", phase)) {
        reader_warn(
            reader, event, WARN_IGNORED,
            "an event of phase '%c' was passed over: samples, objects, memory dumps and clock marks are not shown",
            phase);
        return;
    }

    bool is_visible = phase >= '!' && phase <= '~';
    reader_warn(reader, event, WARN_BAD_PHASE, "an event of unknown phase '%c' was skipped", is_visible ? phase : '?');
}

static inline void add_event(ChromeReader *reader, const Event *event, char phase) {
    if (!is_timed(phase)) {
        if (phase == 'M') reader_read_metadata(reader, event);
        else warn_of_phase(reader, event, phase);
        return;
    }

    Ticks time = 0;
    if (!event_time(reader, &event->ts, &time)) {
        reader_warn(reader, event, WARN_BAD_TIME,
                    "an event's ts is missing, no number or out of range; the event was skipped");
        return;
    }

    if (phase == 'X') add_complete(reader, event, time);
    else add_timed(reader, event, phase, time);
}

bool reader_on_event(void *context, const Event *event) {
    ChromeReader *reader = context;

    EventRoute route = EVENT_AS_USUAL;
    if (reader->dialect->route) route = reader->dialect->route(reader, event);

    char phase = event_phase(event);
    if (route == EVENT_AS_COMPLETE) phase = 'X';

    reader->stream->patience = 0;
    if (route != EVENT_HANDLED) add_event(reader, event, phase);

    reader->failed = !builder_within_limits(reader->builder, reader->error);
    return !reader->failed;
}
