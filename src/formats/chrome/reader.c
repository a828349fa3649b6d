/* What the reader's parts and the dialects all need. */
#include "reader.h"

Run *reader_run(const ChromeReader *reader) { return reader->run; }

void *reader_state(const ChromeReader *reader) { return reader->state; }

void reader_warn_at(ChromeReader *reader, const char *at, WarningKind kind, const char *pattern, const char *cause) {
    Warnings *warnings = &reader->run->warnings;
    Location where = run_location(reader->run, stream_offset(reader->stream, at));

    if (warning_needs_words(warnings, kind, pattern)) where.line = stream_line(reader->stream, at);
    warn_of_cause(warnings, kind, 1, where, pattern, cause);
}

void reader_warn(ChromeReader *reader, const Event *event, WarningKind kind, const char *format, ...) {
    Text cause = {0};
    va_list arguments;
    va_start(arguments, format);
    if (warning_needs_words(&reader->run->warnings, kind, format)) text_vprintf(&cause, format, arguments);
    va_end(arguments);
    reader_warn_at(reader, event->whole.text.at, kind, format, cause.count ? text_str(&cause) : "");
    vec_free(&cause);
}

StrId reader_intern(ChromeReader *reader, JsonValue value) {
    return json_is_null(value) ? NO_STR : intern(&reader->run->strings, json_text(value, &reader->scratch));
}

static bool parse_saved_time(const ChromeReader *reader, Slice text, Ticks *time) {
    int64_t picoseconds = 0;
    if (!parse_scaled(text, 6, &picoseconds)) return false;
    *time = llroundl((long double)picoseconds * (reader->run->clock.ticks_per_us / 1e6L));
    return true;
}

bool reader_time(const ChromeReader *reader, JsonValue value, Ticks *time) {
    Slice text = value.type == JSON_STRING ? slice_trim(value.text) : value.text;
    return (reader->finer_than_ns ? parse_saved_time(reader, text, time) : parse_scaled(text, 3, time)) &&
           *time >= -TICK_LIMIT && *time <= TICK_LIMIT;
}
