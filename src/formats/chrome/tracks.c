/* The names and the order that metadata events give the tracks. */
#include "reader.h"

/* NO_STR if the argument is missing or blank. */
static StrId trimmed_argument(ChromeReader *reader, const Event *event, const char *key) {
    JsonValue value = event_arg(event, key);
    if (json_is_null(value)) return NO_STR;

    Slice text = slice_trim(json_text(value, &reader->scratch));
    if (!text.length) return NO_STR;
    return intern(&reader->run->strings, text);
}

static void read_sort_index(const Event *event, int64_t *order) {
    JsonValue index = event_arg(event, "sort_index");
    if (!index.type) index = event_other(event, "sort_index");

    parse_scaled(index.text, 0, order);
}

void reader_read_metadata(ChromeReader *reader, const Event *event) {
    uint32_t index = reader_thread(reader, event);
    Thread *thread = &reader->threads.at[index];
    ProcessInfo *process = &reader->processes.at[thread->process];

    vec_push(&reader->run->metadata, (Metadata){.origin = thread->origin, .offset = event->offset});

    Slice name = event->name.text;
    if (slice_is(name, "process_name")) process->name = trimmed_argument(reader, event, "name");
    else if (slice_is(name, "thread_name")) thread->name = trimmed_argument(reader, event, "name");
    else if (slice_is(name, "process_labels")) process->labels = trimmed_argument(reader, event, "labels");
    else if (slice_is(name, "process_sort_index")) read_sort_index(event, &process->order);
    else if (slice_is(name, "thread_sort_index")) read_sort_index(event, &thread->order);
}

uint32_t reader_thread_track(ChromeReader *reader, const Event *event) {
    return reader_track(reader, event, TRACK_THREAD);
}

void reader_name_source(ChromeReader *reader, StrId name) { reader->source = name; }

/* Free text is its own label; a number needs a noun. */
static StrId default_label(Run *run, const char *noun, StrId id) {
    const char *text = run_text(run, id);
    if (!*text) return run_intern(run, noun);

    bool is_number = strspn(text, "-0123456789") == strlen(text);
    if (!is_number) return id;
    return intern_format(&run->strings, "%s %s", noun, text);
}

static StrId with_remark(Run *run, StrId label, const char *remark) {
    return intern_format(&run->strings, "%s (%s)", run_text(run, label), remark);
}

static StrId thread_label(Run *run, const Thread *thread, TrackKind kind) {
    const char *noun = kind == TRACK_STREAM ? "stream" : "thread";
    StrId label = thread->name;
    if (!label) label = default_label(run, noun, thread->tid);

    if (kind == TRACK_ASYNC) return with_remark(run, label, "async");
    if (kind == TRACK_SUMMARY) return with_remark(run, label, "summary");
    return label;
}

static StrId process_label(Run *run, const ProcessInfo *process, StrId pid) {
    StrId label = process->name;
    if (!label) label = default_label(run, "process", pid);

    if (process->labels) return with_remark(run, label, run_text(run, process->labels));
    return label;
}

static StrId source_of(const ChromeReader *reader, const Track *track) {
    if (!reader->saved_sources.count) return reader->source;
    return reader->saved_sources.at[track->origin];
}

void reader_label_tracks(ChromeReader *reader) {
    Run *run = reader->run;

    for (size_t i = 0; i < run->tracks.count; i++) {
        Track *track = &run->tracks.at[i];
        const Thread *thread = &reader->threads.at[reader->thread_of_track.at[i]];
        const ProcessInfo *process = &reader->processes.at[thread->process];

        StrId label = thread_label(run, thread, track->kind);
        if (!track->slot[TRACK_LABEL]) track->slot[TRACK_LABEL] = label;
        track->slot[TRACK_PROCESS] = process_label(run, process, thread->pid);
        track->slot[TRACK_SOURCE] = source_of(reader, track);

        track->process_order = process->order;
        track->order = thread->order;
    }
}
