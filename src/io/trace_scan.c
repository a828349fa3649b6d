#include "tracetop/io/trace_scan.h"
#include "tracetop/io/events_ahead.h"

enum { MEMBER_BYTES_LIMIT = 1 << 20, LOOKAHEAD = 64 * 1024, WRAPPER_LIMIT = 8 };

typedef struct {
    Stream *stream;
    const TraceHandler *handler;
    Event event;
    bool found_events, stopped;
} Scanner;

static void report(const Scanner *scanner, ScanFault fault, const char *at) {
    if (scanner->handler->fault) scanner->handler->fault(scanner->handler->context, fault, at);
}

static void report_repairs(const Scanner *scanner, unsigned repairs, const char *at) {
    static const ScanFault faults[] = {FAULT_CONTROL, FAULT_BACKSLASH, FAULT_QUOTE, FAULT_WORD, FAULT_COMMA};
    for (size_t bit = 0; bit < COUNT_OF(faults); bit++)
        if (repairs >> bit & 1) report(scanner, faults[bit], at);
}

static void stop_truncated(Scanner *scanner) {
    if (!scanner->stopped) report(scanner, FAULT_TRUNCATED, scanner->stream->at);
    scanner->stopped = true;
}

/* Steps over blanks and returns the next byte, or -1 at the end of the input. */
static inline int peek(Stream *stream) {
    while ((stream->at = json_skip_blanks(stream->at)) == stream->end)
        if (!stream_refill(stream)) return -1;
    return (unsigned char)*stream->at;
}

static Json cursor(const Stream *stream) { return (Json){.at = stream->at, .end = stream->end}; }

/* Whether a failed parse should be tried again on a longer window. */
static bool grew(Stream *stream, const Json *json, size_t limit) {
    return stream->end - json->at < LOOKAHEAD && stream_unread(stream).length <= limit && stream_refill(stream);
}

/* Steps over one string or container of any size, without keeping it. */
static bool skip_huge(Stream *stream) {
    size_t depth = 0;
    bool in_string = false, escaping = false;
    do {
        while (stream->at < stream->end) {
            if (in_string && !escaping && (stream->at = scan_string(stream->at)) == stream->end) break;
            char c = *stream->at++;
            in_string ^= c == '"' && !escaping;
            escaping = in_string && c == '\\' && !escaping;
            if (in_string) continue;
            if (c == '{' || c == '[') depth++;
            else if (!depth || ((c == '}' || c == ']') && !--depth)) return true;
        }
    } while (stream_refill(stream));
    return false;
}

static inline bool parse_event(Scanner *scanner, Json *json) {
    do {
        *json = cursor(scanner->stream);
        if (event_parse(json, &scanner->event)) return true;
    } while (grew(scanner->stream, json, EVENT_BYTES_LIMIT));
    *json = cursor(scanner->stream);
    return event_parse_leniently(json, &scanner->event);
}

static bool is_too_long(const Scanner *scanner, const Json *json) {
    return json->at - scanner->stream->at > EVENT_BYTES_LIMIT;
}

/* Moves to the next '{' that follows a comma or a line break and opens an object with "ph". */
static void resynchronise(Scanner *scanner) {
    Stream *stream = scanner->stream;
    char last = 0;
    bool separated = false;
    do {
        for (; stream->at < stream->end; stream->at++) {
            char c = *stream->at;
            Json json;
            if (c == '{' && separated) {
                parse_event(scanner, &json);
                if (scanner->event.ph.type) return;
                if (json.too_deep) stream->at = json.at; /* or each level would be tried in turn */
            }
            separated = c == ',' || c == '\n' || (separated && is_blank(c));
            if (!is_blank(c)) last = c;
        }
    } while (stream_refill(stream));
    if (last != '}' && last != ']') stop_truncated(scanner);
    scanner->stopped = true;
}

static void skip_bad_event(Scanner *scanner, const Json *json) {
    Stream *stream = scanner->stream;
    if (is_too_long(scanner, json) || json->too_deep) {
        report(scanner, json->too_deep ? FAULT_TOO_DEEP : FAULT_TOO_LONG, stream->at);
        if (json->too_deep) resynchronise(scanner);
        else if (!skip_huge(stream)) stop_truncated(scanner);
    } else if (json->at >= stream->end) {
        stop_truncated(scanner);
    } else {
        report(scanner, FAULT_SYNTAX, stream->at);
        resynchronise(scanner);
    }
}

static inline void read_event(Scanner *scanner) {
    Stream *stream = scanner->stream;
    const Event *ready = events_ahead_take(stream);
    if (ready) {
        scanner->stopped = !scanner->handler->event(scanner->handler->context, ready);
        stream->at += ready->whole.text.length;
        return;
    }
    Json json;
    if (!parse_event(scanner, &json) || is_too_long(scanner, &json)) {
        skip_bad_event(scanner, &json);
        return;
    }
    if (json.repairs) report_repairs(scanner, json.repairs, stream->at);
    scanner->event.offset = stream_offset(stream, stream->at);
    scanner->stopped = !scanner->handler->event(scanner->handler->context, &scanner->event);
    stream->at = json.at;
}

/* Reads through the closing bracket, which only an array inside an object must have. */
static void read_events(Scanner *scanner, bool must_close) {
    Stream *stream = scanner->stream;
    scanner->found_events = true;
    events_ahead_start(stream);
    for (unsigned commas = 0, expected = 0; !scanner->stopped;) {
        int next = peek(stream);
        if (next == ',') {
            stream->at++;
            commas++;
            continue;
        }
        if (next >= 0 && commas != (next == ']' ? 0 : expected)) report(scanner, FAULT_FILLER, stream->at);
        if (next == ']') {
            stream->at++;
            return;
        }
        if (next < 0) {
            if (must_close) stop_truncated(scanner);
            return;
        }
        if (next == '{') {
            read_event(scanner);
        } else {
            report(scanner, FAULT_SYNTAX, stream->at);
            resynchronise(scanner);
        }
        commas = 0;
        expected = 1;
    }
}

/* After damage outside the events, looks for them if they are still to come. */
static void seek_events(Scanner *scanner) {
    static const char key[] = "\"traceEvents\"";
    Stream *stream = scanner->stream;
    report(scanner, FAULT_SYNTAX, stream->at);
    while (!scanner->found_events) {
        const char *found = slice_find(stream_unread(stream), key);
        if (found) {
            stream->at = found;
            return;
        }
        stream->at = stream->end - MIN(sizeof key, stream_unread(stream).length);
        if (!stream_refill(stream)) break;
    }
    scanner->stopped = true;
}

static void read_other_member(Scanner *scanner, Slice key) {
    Stream *stream = scanner->stream;
    JsonMember member = {.key = key};
    uint64_t offset = stream_offset(stream, stream->at);
    Json json;
    bool ok = false;
    do {
        json = cursor(stream);
        ok = json_value(&json, &member.value) && *json_skip_blanks(json.at) && strchr(",}", *json_skip_blanks(json.at));
    } while (!ok && grew(stream, &json, MEMBER_BYTES_LIMIT));
    bool unfinished = !ok && json_skip_blanks(json.at) >= stream->end;
    if (!ok && !unfinished && !json.too_deep) {
        json = cursor(stream);
        json.lenient = true;
        ok = json_lenient_value(&json, &member);
    }
    if (ok) {
        report_repairs(scanner, json.repairs & ~(unsigned)REPAIR_COMMA, stream->at);
        stream->at = json.at;
    } else if (!unfinished && !json.too_deep) {
        seek_events(scanner);
        return;
    } else if (!skip_huge(stream)) {
        stop_truncated(scanner);
        return;
    } else {
        member.value = (JsonValue){0};
    }
    if (scanner->handler->member)
        scanner->handler->member(scanner->handler->context, &member, offset,
                                 stream_offset(stream, stream->at) - offset);
}

/* Reads `"key":` into `key`, leaving the stream at the value. */
static bool read_key(Scanner *scanner, Text *key) {
    Stream *stream = scanner->stream;
    JsonValue name = {0};
    Json json = cursor(stream);
    while (*stream->at == '"' && !json_value(&json, &name) && grew(stream, &json, MEMBER_BYTES_LIMIT))
        json = cursor(stream);
    key->count = 0;
    text_append(key, name.text);
    stream->at = json.at;
    if (name.type && peek(stream) == ':') {
        stream->at++;
        if (peek(stream) >= 0) return true;
    }
    if (peek(stream) < 0) stop_truncated(scanner);
    else seek_events(scanner);
    return false;
}

static void read_object(Scanner *scanner, int depth) {
    Stream *stream = scanner->stream;
    Text key = {0};
    for (stream->at++; !scanner->stopped;) {
        int next = peek(stream);
        if (next == '}' || next == ',') stream->at++;
        if (next == '}') break;
        if (next == ',' || !read_key(scanner, &key)) continue;
        bool holds_events = slice_is(text_slice(&key), "traceEvents");
        if (holds_events && *stream->at == '[') {
            stream->at++;
            read_events(scanner, true);
        } else if (holds_events && *stream->at == '{' && depth < WRAPPER_LIMIT) {
            read_object(scanner, depth + 1);
        } else {
            read_other_member(scanner, text_slice(&key));
        }
    }
    vec_free(&key);
}

static bool at_bare_event(Scanner *scanner) {
    Json json = cursor(scanner->stream);
    event_parse(&json, &scanner->event);
    return scanner->event.ph.type != JSON_ABSENT;
}

static bool opens_document(const char *at, const char *end) {
    const char *next = json_skip_blanks(at + 1);
    if (*at == '[') return *next == '{' || *next == ',' || *next == ']' || next >= end;
    return (*at == '{' && *next == '"') || (*at == ',' && *next == '{');
}

/* Documents may be concatenated, but a line such as "[INFO] done" is not one. */
static bool at_further_document(const Stream *stream) {
    const char *next = json_skip_blanks(stream->at + 1);
    return *stream->at == ',' || next >= stream->end || *next == '}' || opens_document(stream->at, stream->end);
}

bool trace_scan(Stream *stream, const TraceHandler *handler) {
    Scanner scanner = {.stream = stream, .handler = handler};
    bool first = true;
    for (int next = 0; !scanner.stopped && (next = peek(stream)) >= 0; first = false) {
        if (!first && !at_further_document(stream)) {
            report(&scanner, FAULT_TRAILING, stream->at);
            break;
        }
        if (next == '[' || next == ',' || (next == '{' && at_bare_event(&scanner))) {
            stream->at += next == '[';
            read_events(&scanner, false);
        } else if (next == '{') {
            read_object(&scanner, 0);
        } else {
            report(&scanner, FAULT_TRAILING, stream->at);
            break;
        }
    }
    event_free(&scanner.event);
    return scanner.found_events;
}

const char *trace_candidate(const char *at, const char *end) {
    for (; at && at < end; at = memchr(at, '\n', (size_t)(end - at))) {
        at = json_skip_blanks(at);
        if (at >= end) break;
        if (opens_document(at, end)) return at;
    }
    return NULL;
}
