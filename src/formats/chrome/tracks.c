/* The names and the order that metadata events give the tracks. */
#include "reader.h"

/* What the metadata has said of a thread or a process. */
typedef struct {
    StrId name, labels;
    int64_t order;
} Naming;

/* NO_STR if the argument is missing or blank. */
static StrId trimmed_argument(ChromeReader *reader, const Event *event, const char *key) {
    JsonValue value = event_arg(event, key);
    if (json_is_null(value)) return NO_STR;

    Slice text = slice_trim(json_text(value, &reader->scratch));
    if (!text.length) return NO_STR;
    return intern(&reader->run->strings, text);
}

static void state_text(ChromeReader *reader, const Event *event, Attribute attribute, const char *key) {
    Statement statement = {.thread = reader_thread(reader, event), .attribute = attribute};
    statement.text = trimmed_argument(reader, event, key);

    vec_push(&reader->statements, statement);
}

static void state_order(ChromeReader *reader, const Event *event, Attribute attribute) {
    JsonValue index = event_arg(event, "sort_index");
    if (!index.type) index = event_other(event, "sort_index");

    Statement statement = {.thread = reader_thread(reader, event), .attribute = attribute};
    if (parse_scaled(index.text, 0, &statement.order)) vec_push(&reader->statements, statement);
}

void reader_read_metadata(ChromeReader *reader, const Event *event) {
    uint32_t thread = reader_thread(reader, event);
    vec_push(&reader->run->metadata, (Metadata){.origin = reader->threads.at[thread].origin, .offset = event->offset});

    Slice name = event->name.text;
    if (slice_is(name, "process_name")) state_text(reader, event, PROCESS_NAME, "name");
    else if (slice_is(name, "thread_name")) state_text(reader, event, THREAD_NAME, "name");
    else if (slice_is(name, "process_labels")) state_text(reader, event, PROCESS_LABELS, "labels");
    else if (slice_is(name, "process_sort_index")) state_order(reader, event, PROCESS_ORDER);
    else if (slice_is(name, "thread_sort_index")) state_order(reader, event, THREAD_ORDER);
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

static StrId thread_label(Run *run, const Naming *thread, StrId tid, TrackKind kind) {
    const char *noun = kind == TRACK_STREAM ? "stream" : "thread";
    StrId label = thread->name;
    if (!label) label = default_label(run, noun, tid);

    if (kind == TRACK_ASYNC) return with_remark(run, label, "async");
    if (kind == TRACK_SUMMARY) return with_remark(run, label, "summary");
    return label;
}

static StrId process_label(Run *run, const Naming *process, StrId pid) {
    StrId label = process->name;
    if (!label) label = default_label(run, "process", pid);

    if (process->labels) return with_remark(run, label, run_text(run, process->labels));
    return label;
}

static StrId source_of(const ChromeReader *reader, const Track *track) {
    if (!reader->saved_sources.count) return reader->source;
    return reader->saved_sources.at[track->origin];
}

/* Of two statements the later holds. */
static void gather_statements(const ChromeReader *reader, Naming *threads, Naming *processes) {
    for (size_t i = 0; i < reader->statements.count; i++) {
        const Statement *statement = &reader->statements.at[i];
        Naming *thread = &threads[statement->thread];
        Naming *process = &processes[reader->threads.at[statement->thread].process];

        switch (statement->attribute) {
        case PROCESS_NAME: process->name = statement->text; break;
        case PROCESS_LABELS: process->labels = statement->text; break;
        case PROCESS_ORDER: process->order = statement->order; break;
        case THREAD_NAME: thread->name = statement->text; break;
        case THREAD_ORDER: thread->order = statement->order; break;
        }
    }
}

void reader_label_tracks(ChromeReader *reader) {
    Run *run = reader->run;
    Naming *threads = xcalloc(reader->threads.count, sizeof *threads);
    Naming *processes = xcalloc(reader->process_index.count, sizeof *processes);
    gather_statements(reader, threads, processes);

    for (size_t i = 0; i < run->tracks.count; i++) {
        Track *track = &run->tracks.at[i];
        uint32_t number = reader->thread_of_track.at[i];
        const Thread *thread = &reader->threads.at[number];
        const Naming *process = &processes[thread->process];

        StrId label = thread_label(run, &threads[number], thread->tid, track->kind);
        if (!track->slot[TRACK_LABEL]) track->slot[TRACK_LABEL] = label;
        track->slot[TRACK_PROCESS] = process_label(run, process, thread->pid);
        track->slot[TRACK_SOURCE] = source_of(reader, track);

        track->process_order = process->order;
        track->order = threads[number].order;
    }

    free(threads);
    free(processes);
}
