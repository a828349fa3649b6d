#include "reader.h"

#include <inttypes.h>

/* 7, 7.0 and "7" are one id. */
static StrId intern_id(ChromeReader *reader, JsonValue value) {
    int64_t whole = 0, finer = 0;
    if (json_is_null(value)) return NO_STR;
    bool plain = !memchr(value.text.at, '.', value.text.length) &&
                 (value.type == JSON_STRING || !memchr(value.text.at, 'e', value.text.length));
    if (!plain && parse_scaled(value.text, 0, &whole) &&
        (!parse_scaled(value.text, 3, &finer) || finer == (Wide)whole * 1000))
        return intern_format(&reader->run->strings, "%" PRId64, whole);
    return reader_intern(reader, value);
}

static uint32_t find_thread(ChromeReader *reader, const Event *event) {
    uint64_t origin = 0;
    if (reader->saved_sources.count &&
        (!parse_u64(event_other(event, SAVED_PART_MEMBER).text, &origin) || origin >= reader->saved_sources.count))
        origin = 0;
    StrId pid = intern_id(reader, event->pid), tid = intern_id(reader, event->tid);
    if (!pid) pid = run_intern(reader->run, "0");
    if (!tid) tid = pid;
    uint32_t process = map_number(&reader->process_index, pair_key((uint32_t)origin, pid));
    vec_extend(&reader->processes, (size_t)process + 1, 0);
    uint32_t thread = map_number(&reader->thread_index, pair_key(process, tid));
    if (thread == reader->threads.count) {
        vec_push(&reader->threads, (Thread){.pid = pid, .tid = tid, .origin = (uint32_t)origin, .process = process});
        memset(vec_last(&reader->threads).track, 0xFF, sizeof vec_last(&reader->threads).track);
    }
    return thread;
}

/* A short id's text as one word, or 0. Reading past its end is safe, since input is padded. */
static inline uint64_t packed(JsonValue value) {
    uint64_t word = 0;
    if (!value.text.length || value.text.length > sizeof word || value.escaped) return value.type ? 0 : UINT64_MAX;
    memcpy(&word, value.text.at, sizeof word);
#if __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__
    word = __builtin_bswap64(word);
#endif
    return word << 8 * (sizeof word - value.text.length);
}

uint32_t reader_thread(ChromeReader *reader, const Event *event) {
    uint64_t pid = packed(event->pid), tid = packed(event->tid);
    if (!pid || !tid || reader->saved_sources.count) return find_thread(reader, event);
    uint64_t hash = (__builtin_bswap64(pid) * 31 + __builtin_bswap64(tid)) * 0x9E3779B97F4A7C15U;
    CachedThread *cached = &reader->recent[hash >> 56];
    if (cached->pid != pid || cached->tid != tid) *cached = (CachedThread){pid, tid, find_thread(reader, event)};
    return cached->thread;
}

uint32_t reader_new_track(ChromeReader *reader, uint32_t thread, TrackKind kind) {
    Thread *owner = &reader->threads.at[thread];
    vec_push(&reader->thread_of_track, thread);
    return owner->track[kind] =
               builder_add_track(reader->builder, &(Track){.slot = {[TRACK_PID] = owner->pid, [TRACK_TID] = owner->tid},
                                                           .kind = kind,
                                                           .origin = owner->origin});
}

void reader_add_sample(ChromeReader *reader, const Event *event, StrId series, double value) {
    Run *run = reader->run;
    Ticks time = 0;
    if (!reader_time(reader, event->ts, &time)) {
        reader_warn(reader, event, WARN_BAD_TIME, "an event has no usable ts and was skipped");
        return;
    }
    uint32_t thread = reader_thread(reader, event);
    uint32_t track = map_get_or_put(&reader->series_index, pair_key(reader->threads.at[thread].process, series),
                                    (uint32_t)run->tracks.count);
    if (track == run->tracks.count) {
        reader_new_track(reader, thread, TRACK_COUNTER);
        run->tracks.at[track].slot[TRACK_LABEL] = series;
    }
    vec_push(&run->marks, (Mark){time, event->offset, value, track, series});
}

static StrId trimmed(ChromeReader *reader, JsonValue value) {
    Slice text = json_is_null(value) ? (Slice){0} : slice_trim(json_text(value, &reader->scratch));
    return text.length ? intern(&reader->run->strings, text) : NO_STR;
}

void reader_read_metadata(ChromeReader *reader, const Event *event) {
    uint32_t index = reader_thread(reader, event);
    Thread *thread = &reader->threads.at[index];
    ProcessInfo *process = &reader->processes.at[thread->process];
    vec_push(&reader->run->metadata, (Metadata){.origin = thread->origin, .offset = event->offset});
    Slice name = event->name.text;
    JsonValue order = event_arg(event, "sort_index");
    if (!order.type) order = event_other(event, "sort_index");
    if (slice_is(name, "process_name")) process->name = trimmed(reader, event_arg(event, "name"));
    else if (slice_is(name, "thread_name")) thread->name = trimmed(reader, event_arg(event, "name"));
    else if (slice_is(name, "process_labels")) process->labels = trimmed(reader, event_arg(event, "labels"));
    else if (slice_is(name, "process_sort_index")) parse_scaled(order.text, 0, &process->order);
    else if (slice_is(name, "thread_sort_index")) parse_scaled(order.text, 0, &thread->order);
}

void reader_name_source(ChromeReader *reader, StrId name) { reader->source = name; }

/* Free text is its own label; a number needs a noun. */
static StrId default_label(Run *run, const char *noun, StrId id) {
    const char *text = run_text(run, id);
    return text[strspn(text, "-0123456789")] ? id
           : *text                           ? intern_format(&run->strings, "%s %s", noun, text)
                                             : run_intern(run, noun);
}

void reader_label_tracks(ChromeReader *reader) {
    static const char *const suffixes[TRACK_KINDS] = {[TRACK_ASYNC] = "async", [TRACK_SUMMARY] = "summary"};
    Run *run = reader->run;
    for (size_t i = 0; i < run->tracks.count; i++) {
        Track *track = &run->tracks.at[i];
        const Thread *thread = &reader->threads.at[reader->thread_of_track.at[i]];
        const ProcessInfo *process = &reader->processes.at[thread->process];
        StrId label = thread->name ? thread->name
                                   : default_label(run, track->kind == TRACK_STREAM ? "stream" : "thread", thread->tid);
        if (suffixes[track->kind])
            label = intern_format(&run->strings, "%s (%s)", run_text(run, label), suffixes[track->kind]);
        if (!track->slot[TRACK_LABEL]) track->slot[TRACK_LABEL] = label;
        StrId name = process->name ? process->name : default_label(run, "process", thread->pid);
        track->slot[TRACK_PROCESS] = process->labels ? intern_format(&run->strings, "%s (%s)", run_text(run, name),
                                                                     run_text(run, process->labels))
                                                     : name;
        track->slot[TRACK_SOURCE] =
            reader->saved_sources.count ? reader->saved_sources.at[track->origin] : reader->source;
        track->process_order = process->order;
        track->order = thread->order;
    }
}
