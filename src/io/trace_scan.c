#include "tracetop/io/trace_scan.h"
#include "tracetop/io/events_ahead.h"

#include <assert.h>

enum { MEMBER_BYTES_LIMIT = 1 << 20, LOOKAHEAD = 64 * 1024, WRAPPER_LIMIT = 8 };

enum { END_OF_INPUT = -1 };

typedef struct {
    Stream *stream;
    const TraceHandler *handler;
    Event event;
    bool found_events, stopped;
    uint64_t next_pause;
} Scanner;

static void report(const Scanner *scanner, ScanFault fault, const char *at) {
    if (scanner->handler->fault) scanner->handler->fault(scanner->handler->context, fault, at);
}

static void report_repairs(const Scanner *scanner, unsigned repairs, const char *at) {
    if (repairs & REPAIR_CONTROL) report(scanner, FAULT_CONTROL, at);
    if (repairs & REPAIR_BACKSLASH) report(scanner, FAULT_BACKSLASH, at);
    if (repairs & REPAIR_QUOTE) report(scanner, FAULT_QUOTE, at);
    if (repairs & REPAIR_WORD) report(scanner, FAULT_WORD, at);
    if (repairs & REPAIR_COMMA) report(scanner, FAULT_COMMA, at);
}

static void stop_truncated(Scanner *scanner) {
    if (!scanner->stopped) report(scanner, FAULT_TRUNCATED, scanner->stream->at);
    scanner->stopped = true;
}

/* Steps over blanks and returns the next byte, or END_OF_INPUT. */
static inline int peek(Stream *stream) {
    do {
        stream->at = json_skip_blanks(stream->at);
        if (stream->at != stream->end) return (unsigned char)*stream->at;
    } while (stream_refill(stream));
    return END_OF_INPUT;
}

static Json cursor(const Stream *stream) { return (Json){.at = stream->at, .end = stream->end}; }

/* Lengthens the window, up to `limit`, if a parse failed so near its end that more input may mend it. */
static bool refill_for_retry(Stream *stream, const Json *json, size_t limit) {
    if (stream->end - json->at >= LOOKAHEAD) return false;
    if (stream_unread(stream).length > limit) return false;
    return stream_refill(stream);
}

/* How far into a value skip_huge is. */
typedef struct {
    size_t depth;
    bool in_string, escaping;
} Nesting;

/* Takes in the next byte of the value; true if it was the last. */
static inline bool ends_value(Nesting *nesting, char c) {
    if (nesting->escaping) {
        nesting->escaping = false;
        return false;
    }

    if (c == '"') nesting->in_string = !nesting->in_string;
    if (nesting->in_string) {
        nesting->escaping = c == '\\';
        return false;
    }

    if (c == '{' || c == '[') nesting->depth++;
    else if (nesting->depth && (c == '}' || c == ']')) nesting->depth--;
    return nesting->depth == 0;
}

/* Steps over one string or container of any size, without keeping it. False if the input ends first. */
static bool skip_huge(Stream *stream) {
    Nesting nesting = {0};

    do {
        while (stream->at < stream->end) {
            if (nesting.in_string && !nesting.escaping) stream->at = scan_string(stream->at);
            if (stream->at == stream->end) break;

            char c = *stream->at++;
            if (ends_value(&nesting, c)) return true;
        }
    } while (stream_refill(stream));
    return false;
}

/* Whether an event that failed at `fault` reads the same whatever follows. The last of a growing file must not wait for
 * text that may never come. */
static bool is_settled(Scanner *scanner, const char *fault) {
    static const char phase_key[] = "\"ph\"";
    const Stream *stream = scanner->stream;
    if (!stream->pacer || fault >= stream->end) return false;

    Json json = cursor(stream);
    if (event_parse_leniently(&json, &scanner->event)) return json.at + 1 < stream->end || *json.at == '\n';

    /* No repair reaches into the next event, and the first such key may be its own. */
    const char *key = slice_find(slice_between(fault, stream->end), phase_key);
    return key && slice_find(slice_between(key + 1, stream->end), phase_key);
}

/* refill_for_retry for the event at `start`, whose strict reading failed as `strict` says. A repair may read much
 * further. */
static bool refill_for_event(Scanner *scanner, const char *start, const Json *strict) {
    Stream *stream = scanner->stream;
    if (refill_for_retry(stream, strict, EVENT_BYTES_LIMIT)) return true;

    Json lenient = {.at = start, .end = stream->end, .lenient = true};
    return *start == '{' && !event_parse(&lenient, &scanner->event) &&
           refill_for_retry(stream, &lenient, EVENT_BYTES_LIMIT);
}

/* Reads the event at stream->at into scanner->event, without stepping over it. */
static inline bool parse_event(Scanner *scanner, Json *json) {
    do {
        *json = cursor(scanner->stream);
        if (event_parse(json, &scanner->event)) return true;
    } while (!is_settled(scanner, json->at) && refill_for_event(scanner, scanner->stream->at, json));

    *json = cursor(scanner->stream);
    return event_parse_leniently(json, &scanner->event);
}

static bool is_too_long(const Scanner *scanner, const Json *json) {
    return json->at - scanner->stream->at > EVENT_BYTES_LIMIT;
}

/* Moves to the next '{' that follows a comma or a line break and opens an object with "ph". */
static void resynchronise(Scanner *scanner) {
    Stream *stream = scanner->stream;
    char last = 0; /* that was not blank */
    bool separated = false;

    do {
        for (; stream->at < stream->end; stream->at++) {
            char c = *stream->at;

            if (c == '{' && separated) {
                Json json;
                parse_event(scanner, &json);
                if (scanner->event.ph.type != JSON_ABSENT) return;
                if (json.too_deep) stream->at = json.at; /* or each level would be tried in turn */
            }

            if (c == ',' || c == '\n') separated = true;
            else if (!is_blank(c)) separated = false;
            if (!is_blank(c)) last = c;
        }
    } while (stream_refill(stream));

    if (last != '}' && last != ']') stop_truncated(scanner);
    scanner->stopped = true;
}

static void skip_to_next_event(Scanner *scanner, ScanFault fault) {
    report(scanner, fault, scanner->stream->at);
    resynchronise(scanner);
}

static void skip_bad_event(Scanner *scanner, const Json *json) {
    Stream *stream = scanner->stream;

    if (json->too_deep) {
        skip_to_next_event(scanner, FAULT_TOO_DEEP);
    } else if (is_too_long(scanner, json)) {
        report(scanner, FAULT_TOO_LONG, stream->at);
        if (!skip_huge(stream)) stop_truncated(scanner);
    } else if (json->at >= stream->end) {
        stop_truncated(scanner);
    } else {
        skip_to_next_event(scanner, FAULT_SYNTAX);
    }
}

/* Hands over the event at stream->at, and steps over it. */
static inline void deliver(Scanner *scanner, const Event *event) {
    const TraceHandler *handler = scanner->handler;
    Stream *stream = scanner->stream;

    scanner->stopped = !handler->event(handler->context, event);
    stream->at += event->whole.text.length;

    if (handler->pause && !scanner->stopped && stream_offset(stream, stream->at) >= scanner->next_pause)
        scanner->next_pause = handler->pause(handler->context);
}

/* The same for scanner->event, which needed `repairs`. */
static inline void deliver_parsed(Scanner *scanner, unsigned repairs) {
    const Stream *stream = scanner->stream;

    if (repairs) report_repairs(scanner, repairs, stream->at);
    scanner->event.offset = stream_offset(stream, stream->at);
    deliver(scanner, &scanner->event);
}

static inline void read_event(Scanner *scanner) {
    Stream *stream = scanner->stream;

    const Event *ready = events_ahead_take(stream);
    if (ready) {
        deliver(scanner, ready);
        return;
    }

    Json json;
    bool parsed = parse_event(scanner, &json);
    if (parsed && !is_too_long(scanner, &json)) deliver_parsed(scanner, json.repairs);
    else skip_bad_event(scanner, &json);
}

/* Reads through the closing bracket, which only an array inside an object must have. */
static void read_events(Scanner *scanner, bool must_close) {
    Stream *stream = scanner->stream;
    unsigned commas = 0, expected_commas = 0;

    scanner->found_events = true;
    events_ahead_start(stream);

    while (!scanner->stopped) {
        int next = peek(stream);

        if (next == ',') {
            stream->at++;
            commas++;
            continue;
        }
        if (next == END_OF_INPUT) {
            if (must_close) stop_truncated(scanner);
            return;
        }
        if (next == ']') {
            if (commas) report(scanner, FAULT_FILLER, stream->at);
            stream->at++;
            return;
        }

        if (commas != expected_commas) report(scanner, FAULT_FILLER, stream->at);
        commas = 0;
        expected_commas = 1;

        if (next == '{') read_event(scanner);
        else skip_to_next_event(scanner, FAULT_SYNTAX);
    }
}

/* After damage outside the events, looks for them if they are still to come. */
static void seek_events(Scanner *scanner) {
    static const char key[] = "\"traceEvents\"";
    Stream *stream = scanner->stream;

    report(scanner, FAULT_SYNTAX, stream->at);

    while (!scanner->found_events) {
        Slice unread = stream_unread(stream);
        const char *found = slice_find(unread, key);
        if (found) {
            stream->at = found;
            return;
        }

        stream->at = stream->end - MIN(sizeof key, unread.length); /* the key may straddle two blocks */
        if (!stream_refill(stream)) break;
    }
    scanner->stopped = true;
}

/* Succeeds only if the member ends after the value. */
static bool parse_strict_value(Stream *stream, Json *json, JsonValue *value) {
    do {
        *json = cursor(stream);
        if (json_value(json, value)) {
            char next = *json_skip_blanks(json->at);
            if (next == ',' || next == '}') return true;
        }
    } while (refill_for_retry(stream, json, MEMBER_BYTES_LIMIT));
    return false;
}

typedef enum { MEMBER_PARSED, MEMBER_HUGE, MEMBER_DAMAGED } MemberOutcome;

static bool parse_lenient_value(Stream *stream, Json *json, JsonMember *member) {
    bool ok = false;

    do {
        *json = cursor(stream);
        json->lenient = true;
        ok = json_lenient_value(json, member);
    } while (!ok && !stream->pacer && refill_for_retry(stream, json, MEMBER_BYTES_LIMIT));
    return ok;
}

/* By its own length, since the window's depends on where the blocks happen to end. */
static bool is_huge(const Stream *stream, const Json *json) {
    return json->too_deep || json->at - stream->at > MEMBER_BYTES_LIMIT;
}

static MemberOutcome parse_member_value(Stream *stream, Json *json, JsonMember *member) {
    bool is_sound = parse_strict_value(stream, json, &member->value);
    if (is_huge(stream, json)) return MEMBER_HUGE;
    if (is_sound) return MEMBER_PARSED;
    if (json_skip_blanks(json->at) >= stream->end) return MEMBER_HUGE;

    bool is_repaired = parse_lenient_value(stream, json, member);
    if (is_huge(stream, json)) return MEMBER_HUGE;
    return is_repaired ? MEMBER_PARSED : MEMBER_DAMAGED;
}

static void read_other_member(Scanner *scanner, Slice key) {
    Stream *stream = scanner->stream;
    const TraceHandler *handler = scanner->handler;
    uint64_t offset = stream_offset(stream, stream->at);
    JsonMember member = {.key = key};
    Json json;

    switch (parse_member_value(stream, &json, &member)) {
    case MEMBER_PARSED:
        report_repairs(scanner, json.repairs & ~(unsigned)REPAIR_COMMA, stream->at);
        stream->at = json.at;
        break;
    case MEMBER_HUGE:
        if (!skip_huge(stream)) {
            stop_truncated(scanner);
            return;
        }
        member.value = (JsonValue){0};
        break;
    case MEMBER_DAMAGED: seek_events(scanner); return;
    }

    uint64_t length = stream_offset(stream, stream->at) - offset;
    if (handler->member) handler->member(handler->context, &member, offset, length);
}

/* Copies the string at stream->at, which a refill would move. */
static bool read_string(Stream *stream, Text *text) {
    if (*stream->at != '"') return false;

    JsonValue string = {0};
    Json json;
    bool ok = false;
    do {
        json = cursor(stream);
        ok = json_value(&json, &string);
    } while (!ok && refill_for_retry(stream, &json, MEMBER_BYTES_LIMIT));

    text->count = 0;
    text_append(text, string.text);
    stream->at = json.at;
    return ok;
}

/* Reads `"key":` into `key`, leaving the stream at the value. */
static bool read_key(Stream *stream, Text *key) {
    if (!read_string(stream, key)) return false;
    if (peek(stream) != ':') return false;

    stream->at++;
    return peek(stream) != END_OF_INPUT;
}

static void read_object(Scanner *scanner, int depth);

static void read_member(Scanner *scanner, Text *key, int depth) {
    Stream *stream = scanner->stream;

    if (!read_key(stream, key)) {
        if (peek(stream) == END_OF_INPUT) stop_truncated(scanner);
        else seek_events(scanner);
        return;
    }

    bool holds_events = slice_is(text_slice(key), "traceEvents");
    if (holds_events && *stream->at == '[') {
        stream->at++;
        read_events(scanner, true);
    } else if (holds_events && *stream->at == '{' && depth < WRAPPER_LIMIT) {
        read_object(scanner, depth + 1);
    } else {
        read_other_member(scanner, text_slice(key));
    }
}

static void read_object(Scanner *scanner, int depth) {
    Stream *stream = scanner->stream;
    Text key = {0};

    stream->at++;
    while (!scanner->stopped) {
        int next = peek(stream);
        if (next == '}') {
            stream->at++;
            break;
        }

        if (next == ',') stream->at++;
        else read_member(scanner, &key, depth);
    }
    vec_free(&key);
}

static bool at_bare_event(Scanner *scanner) {
    if (*scanner->stream->at != '{') return false;

    Json json = cursor(scanner->stream);
    event_parse(&json, &scanner->event);
    return scanner->event.ph.type != JSON_ABSENT;
}

static bool opens_document(const char *at, const char *end) {
    const char *next = json_skip_blanks(at + 1);

    switch (*at) {
    case '[': return *next == '{' || *next == ',' || *next == ']' || next >= end;
    case '{': return *next == '"';
    case ',': return *next == '{';
    default: return false;
    }
}

/* Documents may be concatenated, but a line such as "[INFO] done" is not one. */
static bool at_further_document(const Stream *stream) {
    const char *next = json_skip_blanks(stream->at + 1);

    if (*stream->at == ',' || next >= stream->end || *next == '}') return true;
    return opens_document(stream->at, stream->end);
}

static void stop_at_trailing_text(Scanner *scanner) {
    report(scanner, FAULT_TRAILING, scanner->stream->at);
    scanner->stopped = true;
}

static void read_document(Scanner *scanner) {
    Stream *stream = scanner->stream;

    if (*stream->at == '[') {
        stream->at++;
        read_events(scanner, false);
    } else if (*stream->at == ',' || at_bare_event(scanner)) {
        read_events(scanner, false);
    } else if (*stream->at == '{') {
        read_object(scanner, 0);
    } else {
        stop_at_trailing_text(scanner);
    }
}

bool trace_scan(Stream *stream, const TraceHandler *handler) {
    assert(handler->event);

    Scanner scanner = {.stream = stream, .handler = handler, .next_pause = PAUSE_BYTES};
    bool first = true;

    while (!scanner.stopped && peek(stream) != END_OF_INPUT) {
        /* A document is told by its start, which must not lie at the window's end. A growing stream is not waited for.
         */
        if (!stream->pacer && stream_unread(stream).length < LOOKAHEAD) stream_refill(stream);

        stream->is_at_close = false;
        if (first || at_further_document(stream)) read_document(&scanner);
        else stop_at_trailing_text(&scanner);

        stream->is_at_close = true;
        first = false;
    }

    event_free(&scanner.event);
    return scanner.found_events;
}

static inline const char *past_separator(const char *at) {
    at = json_skip_blanks(at);
    return *at == ',' ? json_skip_blanks(at + 1) : at;
}

/* Parses the event after the one that ends at stream->at, without moving from there. */
static inline bool parse_following(Scanner *scanner, Json *json) {
    Stream *stream = scanner->stream;

    do {
        *json = (Json){.at = past_separator(stream->at), .end = stream->end};
        if (*json->at == '{' && event_parse(json, &scanner->event)) return true;
    } while (refill_for_event(scanner, past_separator(stream->at), json));

    *json = (Json){.at = past_separator(stream->at), .end = stream->end};
    return *json->at == '{' && event_parse_leniently(json, &scanner->event);
}

void trace_scan_events(Stream *stream, const TraceHandler *handler, uint64_t limit) {
    Scanner scanner = {.stream = stream, .handler = handler};
    Json json;

    while (!scanner.stopped && stream_offset(stream, stream->at) < limit) {
        if (!parse_following(&scanner, &json) || is_too_long(&scanner, &json)) break;

        bool has_comma = *json_skip_blanks(stream->at) == ',';
        stream->at = scanner.event.whole.text.at;
        if (!has_comma) report(&scanner, FAULT_FILLER, stream->at);
        deliver_parsed(&scanner, json.repairs);
    }
    event_free(&scanner.event);
}

bool trace_guess_event_end(Stream *stream) {
    enum { MISS_LIMIT = 64 }; /* bounds the time lost on text that only looks like events */
    Event event = {0};
    bool is_found = false;

    for (int misses = 0; !is_found && misses < MISS_LIMIT;) {
        const char *brace = memchr(stream->at, '}', stream_unread(stream).length);
        if (!brace) break;

        stream->at = brace + 1;
        Json json = {.at = past_separator(stream->at), .end = stream->end};
        if (*json.at != '{') continue;

        is_found = event_parse(&json, &event) && event.ph.type != JSON_ABSENT;
        misses++;
    }

    event_free(&event);
    return is_found;
}

const char *trace_candidate(const char *at, const char *end) {
    while (at && at < end) {
        at = json_skip_blanks(at);
        if (at >= end) return NULL;
        if (opens_document(at, end)) return at;

        at = memchr(at, '\n', (size_t)(end - at));
    }
    return NULL;
}
