/* What the reader's parts and the dialects all need. */
#include "reader.h"

Run *reader_run(const ChromeReader *reader) { return reader->run; }

void *reader_state(const ChromeReader *reader) { return reader->state; }

static void pairs_free(Pairs *pairs) {
    vec_free(&pairs->begins);
    vec_free(&pairs->stacks);
    vec_free(&pairs->endings);
}

void reader_free(ChromeReader *reader) {
    vec_free(&reader->scratch);

    vec_free(&reader->threads);
    vec_free(&reader->statements);
    map_free(&reader->process_index);
    map_free(&reader->thread_index);
    map_free(&reader->series_index);
    vec_free(&reader->thread_of_track);
    vec_free(&reader->saved_sources);

    vec_free(&reader->site_of_name);
    vec_free(&reader->site_is_garbled);
    strings_free(&reader->identities);
    pairs_free(&reader->sync);
    pairs_free(&reader->async);
    vec_free(&reader->steps);

    for (size_t i = 0; i < reader->held_warnings.count; i++) free(reader->held_warnings.at[i].cause);
    vec_free(&reader->held_warnings);
}

StrId reader_intern(ChromeReader *reader, JsonValue value) {
    if (json_is_null(value)) return NO_STR;
    return intern(&reader->run->strings, json_text(value, &reader->scratch));
}

StrId reader_intern_string(ChromeReader *reader, JsonValue value) {
    return value.type == JSON_STRING && value.text.length ? reader_intern(reader, value) : NO_STR;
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
