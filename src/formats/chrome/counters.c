/* Counters: one track for each series of a process. */
#include "reader.h"

uint32_t reader_series_track(ChromeReader *reader, uint32_t thread, StrId series) {
    Run *run = reader->run;
    uint64_t key = pair_key(reader->threads.at[thread].process, series);

    uint32_t track = map_get_or_put(&reader->series_index, key, (uint32_t)run->tracks.count);
    if (track == run->tracks.count) {
        reader_new_track(reader, thread, TRACK_COUNTER);
        run->tracks.at[track].slot[TRACK_LABEL] = series;
    }
    return track;
}

void reader_add_sample(ChromeReader *reader, const Event *event, StrId series, double value) {
    Mark sample = {.offset = event->offset, .value = value, .name = series};
    if (!reader_time(reader, event->ts, &sample.time)) {
        reader_warn(reader, event, WARN_BAD_TIME, "an event has no usable ts and was skipped");
        return;
    }

    sample.track = reader_series_track(reader, reader_thread(reader, event), series);
    vec_push(&reader->run->marks, sample);
}

static Slice decode_key(ChromeReader *reader, Slice key) {
    JsonValue value = {.text = key, .type = JSON_STRING, .escaped = memchr(key.at, '\\', key.length) != NULL};
    return json_text(value, &reader->scratch);
}

/* "queue 7: depth", from the counter's name, its id and the argument's key. */
static StrId name_series(ChromeReader *reader, const Event *event, Slice raw_key) {
    enum { KEY_BYTES = 200 };
    Run *run = reader->run;

    const char *name = run_text(run, reader_intern(reader, event->name));
    if (!name) name = "counter";
    const char *id = run_text(run, reader_intern(reader, event_other(event, "id")));

    Slice key = decode_key(reader, raw_key);
    const char *colon = key.length ? ": " : "";
    int shown = (int)MIN(key.length, KEY_BYTES);

    if (!id) return intern_format(&run->strings, "%s%s%.*s", name, colon, shown, key.at);
    return intern_format(&run->strings, "%s %s%s%.*s", name, id, colon, shown, key.at);
}

void reader_add_counter(ChromeReader *reader, const Event *event) {
    for (size_t i = 0; i < event->arguments.count; i++) {
        const JsonMember *series = &event->arguments.at[i];
        double value = 0;

        if (parse_double(slice_trim(series->value.text), &value))
            reader_add_sample(reader, event, name_series(reader, event, series->key), value);
        else reader_warn(reader, event, WARN_BAD_VALUE, "a counter's value is no number and was skipped");
    }
}
