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
    if (json_is_null(value)) return NO_STR;
    return intern(&reader->run->strings, json_text(value, &reader->scratch));
}

StrId reader_intern_key(ChromeReader *reader, Slice key) {
    return reader_intern(reader, (JsonValue){.text = key, .type = JSON_STRING, .escaped = true});
}

static bool parse_ticks(const ChromeReader *reader, Slice text, Ticks *time) {
    if (!reader->has_saved_clock) return parse_scaled(text, NANOSECOND_PLACES, time);

    int64_t picoseconds = 0;
    if (!parse_scaled(text, PICOSECOND_PLACES, &picoseconds)) return false;

    long double ticks_per_picosecond = reader->run->clock.ticks_per_us / 1e6L;
    *time = llroundl((long double)picoseconds * ticks_per_picosecond);
    return true;
}

bool reader_time(const ChromeReader *reader, JsonValue value, Ticks *time) {
    Slice text = value.text;
    if (value.type == JSON_STRING) text = slice_trim(text);

    if (!parse_ticks(reader, text, time)) return false;
    return *time >= -TICK_LIMIT && *time <= TICK_LIMIT;
}
