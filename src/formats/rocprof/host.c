/* A rocpd recording's calls, ROCTX ranges and marks, and the names of their threads. */
#include "rocpd.h"

enum { START, END, PROCESS, THREAD, NAME, EVENT };

static uint32_t thread_in(RocpdReader *reader, const Rows *rows, TrackKind kind) {
    return recorder_thread(reader->recorder, rocpd_pid(reader, rows, PROCESS), rocpd_tid(reader, rows, THREAD), kind);
}

/* The name is the kind of range, or in newer files its message again. */
static void add_range(RocpdReader *reader, const Rows *rows, const RocpdEvent *event) {
    Slice name = rocpd_string(reader, rows, NAME);
    bool may_cross = slice_starts(name, "roctxProcessRange") || slice_starts(name, "roctxRangeStart");
    TrackKind kind = may_cross ? TRACK_ASYNC : TRACK_THREAD;

    if (event->value) name = slice_of(strings_text(&reader->words, event->value));
    uint32_t site = recorder_range_site(reader->recorder, name, "roctx", kind);
    recorder_add(reader->recorder, rows, thread_in(reader, rows, kind), site, true);
}

/* Other writers of this schema also record the program's own functions. */
static uint32_t new_site(RocpdReader *reader, const Rows *rows, const char *api) {
    Slice name = rocpd_string(reader, rows, NAME);
    const char *category = call_category(slice_of(api));

    if (!category && (!api || strcasestr(api, "_API"))) category = call_category(name);
    if (!category && api && strcasestr(api, "_API")) category = "rocm_runtime";
    if (category) return recorder_site(reader->recorder, name, category, ROLE_CALL);
    return recorder_site(reader->recorder, name, "user_annotation", ROLE_ANNOTATION);
}

static void add_call(RocpdReader *reader, const Rows *rows, const RocpdEvent *event) {
    Recorder *recorder = reader->recorder;
    StrId api = event ? event->category : NO_STR;
    uint64_t key = pair_key(api, (uint32_t)row_integer_or(rows, NAME, -1));

    uint32_t site = map_get(&reader->sites, key);
    if (site == NONE) {
        site = new_site(reader, rows, strings_text(&reader->words, api));
        map_put(&reader->sites, key, site);
    }

    uint32_t span = recorder_add(recorder, rows, thread_in(reader, rows, TRACK_THREAD), site, false);
    if (span == NONE || !event || !event->value || span_role(recorder->run, span) != ROLE_CALL) return;

    recorder_correlate(recorder, span, event->value);
    waits_note_call(reader, span, event);
}

static void add_region(RocpdReader *reader, const Rows *rows) {
    Run *run = reader->recorder->run;
    const RocpdEvent *event = rocpd_event(reader, rows, EVENT);
    const char *category = event ? strings_text(&reader->words, event->category) : NULL;

    if (event && is_marker_category(category)) add_range(reader, rows, event);
    else if (category && starts_with(category, "KFD_"))
        warn(&run->warnings, WARN_IGNORED, run_location(run, NO_OFFSET),
             "an event of the kernel driver, such as a page fault, was passed over");
    else add_call(reader, rows, event);
}

/* The columns of `track` and `sample`. */
enum { TRACK_ROW_ID, SAMPLE_TIME = 0, SAMPLE_TRACK, SAMPLE_EVENT };

static void add_sample_track(RocpdReader *reader, const Rows *rows) {
    map_put(&reader->sample_tracks, (uint64_t)row_integer_or(rows, TRACK_ROW_ID, -1),
            thread_in(reader, rows, TRACK_THREAD));
}

/* A call that took no time is a sample too, and has lost its name. */
static void add_sample(RocpdReader *reader, const Rows *rows) {
    Recorder *recorder = reader->recorder;
    uint32_t track = map_get(&reader->sample_tracks, (uint64_t)row_integer_or(rows, SAMPLE_TRACK, -1));
    if (track == NONE) {
        warn(&recorder->run->warnings, WARN_BAD_VALUE, row_location(rows, &recorder->place),
             "a mark's track is not among the tracks, and the mark was skipped");
        return;
    }

    const RocpdEvent *event = rocpd_event(reader, rows, SAMPLE_EVENT);
    const char *name = event ? strings_text(&reader->words, event->category) : NULL;
    if (event && event->value && is_marker_category(name)) name = strings_text(&reader->words, event->value);
    recorder_mark(recorder, rows, track, slice_of(name));
}

static void name_thread(RocpdReader *reader, const Rows *rows) {
    enum { ITS_PROCESS, ITS_ID, ITS_NAME };
    recorder_name_thread(reader->recorder, rocpd_pid(reader, rows, ITS_PROCESS), rocpd_tid(reader, rows, ITS_ID),
                         row_text(rows, ITS_NAME));
}

bool rocpd_read_host(RocpdReader *reader) {
    static const char *const of_regions[] = {"start", "end", "pid", "tid", "name_id", "event_id", NULL};
    static const char *const of_tracks[] = {"id", "nid", "pid", "tid", NULL};
    static const char *const of_samples[] = {"timestamp", "track_id", "event_id", NULL};

    return rocpd_read(reader, "region", of_regions, EVENT + 1, add_region) &&
           rocpd_read(reader, "track", of_tracks, 0, add_sample_track) &&
           rocpd_read(reader, "sample", of_samples, 0, add_sample) &&
           rocpd_read(reader, "info_thread", (const char *const[]){"pid", "id", "name", NULL}, 0, name_thread);
}
