/* The thread that an event belongs to, and that thread's tracks. */
#include "reader.h"

#include <inttypes.h>

static bool has_fraction_or_exponent(JsonValue id) {
    if (memchr(id.text.at, '.', id.text.length)) return true;
    return id.type != JSON_STRING && memchr(id.text.at, 'e', id.text.length);
}

/* Whole to three decimal places, or too large to tell. */
static bool parse_whole(Slice text, int64_t *whole) {
    if (!parse_scaled(text, 0, whole)) return false;

    int64_t thousandths = 0;
    if (!parse_scaled(text, 3, &thousandths)) return true;
    return thousandths == (Wide)*whole * 1000;
}

/* 7, 7.0 and "7" are one id. */
static StrId intern_id(ChromeReader *reader, JsonValue id) {
    if (json_is_null(id)) return NO_STR;

    int64_t whole = 0;
    if (has_fraction_or_exponent(id) && parse_whole(id.text, &whole))
        return intern_format(&reader->run->strings, "%" PRId64, whole);
    return reader_intern(reader, id);
}

static bool is_saved_merge(const ChromeReader *reader) { return reader->saved_sources.count > 0; }

static uint32_t origin_of(const ChromeReader *reader, const Event *event) {
    if (!is_saved_merge(reader)) return 0;

    uint64_t origin = 0;
    if (!parse_u64(event_other(event, SAVED_PART_MEMBER).text, &origin)) return 0;
    return origin < reader->saved_sources.count ? (uint32_t)origin : 0;
}

uint32_t reader_find_thread(ChromeReader *reader, uint32_t origin, StrId pid, StrId tid) {
    uint32_t process = map_number(&reader->process_index, pair_key(origin, pid));
    uint32_t thread = map_number(&reader->thread_index, pair_key(process, tid));

    if (thread == reader->threads.count) {
        Thread added = {.pid = pid, .tid = tid, .origin = origin, .process = process};
        memset(added.track, NONE_BYTE, sizeof added.track);
        vec_push(&reader->threads, added);
    }
    return thread;
}

static uint32_t find_thread(ChromeReader *reader, const Event *event) {
    StrId pid = intern_id(reader, event->pid);
    StrId tid = intern_id(reader, event->tid);
    if (!pid) pid = run_intern(reader->run, "0");

    return reader_find_thread(reader, origin_of(reader, event), pid, tid ? tid : pid);
}

uint32_t reader_thread(ChromeReader *reader, const Event *event) {
    uint64_t pid = pack_id(event->pid);
    uint64_t tid = pack_id(event->tid);

    /* In a saved merge the same ids name one thread in each origin. */
    if (pid == ID_UNPACKABLE || tid == ID_UNPACKABLE || is_saved_merge(reader)) return find_thread(reader, event);

    CachedThread *cached = thread_cache_entry(&reader->thread_cache, pid, tid);
    bool is_hit = cached->pid == pid && cached->tid == tid && cached->pid_type == event->pid.type &&
                  cached->tid_type == event->tid.type;
    if (!is_hit) *cached = (CachedThread){pid, tid, event->pid.type, event->tid.type, find_thread(reader, event)};
    return cached->thread;
}

uint32_t reader_new_track(ChromeReader *reader, uint32_t thread, TrackKind kind) {
    Thread *owner = &reader->threads.at[thread];
    Track track = {.slot = {[TRACK_PID] = owner->pid, [TRACK_TID] = owner->tid}, .kind = kind, .origin = owner->origin};

    vec_push(&reader->thread_of_track, thread);
    owner->track[kind] = builder_add_track(reader->builder, &track);
    return owner->track[kind];
}
