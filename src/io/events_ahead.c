#include "tracetop/io/events_ahead.h"

/* For one block. They bound the memory, and the time lost on text that only looks like events. */
enum { EVENT_LIMIT = 4096, MEMBER_LIMIT = 16384, MISS_LIMIT = 32 };

typedef struct {
    VEC(Event) events;
    JsonMembers members; /* which the events' lists borrow; never grown, so that it never moves */
    size_t taken;        /* the events that the reader has used or passed */
    Event scratch;
} Parsed;

static JsonMembers keep_members(Parsed *parsed, const JsonMembers *members) {
    JsonMembers kept = {.at = parsed->members.at + parsed->members.count, .count = members->count};

    if (kept.count) memcpy(kept.at, members->at, kept.count * sizeof *kept.at);
    parsed->members.count += kept.count;
    return kept;
}

static bool has_room(const Parsed *parsed, const Event *event) {
    size_t members = event->arguments.count + event->others.count;
    return parsed->events.count < EVENT_LIMIT && parsed->members.count + members <= MEMBER_LIMIT;
}

static void keep_event(Parsed *parsed, const Event *event, uint64_t offset) {
    vec_push(&parsed->events, *event);

    Event *kept = &vec_last(&parsed->events);
    kept->arguments = keep_members(parsed, &event->arguments);
    kept->others = keep_members(parsed, &event->others);
    kept->offset = offset;
    kept->layouts = NULL;
}

static void parse_events(Parsed *parsed, Slice block, uint64_t offset) {
    const char *at = block.at;
    const char *end = at + block.length;
    Event *event = &parsed->scratch;
    int misses = 0;

    while (misses < MISS_LIMIT) {
        while (at < end && *at != '{') at++;
        if (at >= end) return;

        Json json = {.at = at, .end = end};
        if (!event_parse(&json, event)) {
            misses++;
            at++;
            continue;
        }

        if (!json.repairs && event->ph.type != JSON_ABSENT) {
            if (!has_room(parsed, event)) return;
            keep_event(parsed, event, offset + (uint64_t)(at - block.at));
        }
        at = json.at;
    }
}

static void *parse_block(void *notes, Slice block, uint64_t offset) {
    Parsed *parsed = notes;

    if (!parsed) {
        parsed = xcalloc(1, sizeof *parsed);
        vec_reserve(&parsed->members, MEMBER_LIMIT);
    }
    parsed->events.count = 0;
    parsed->members.count = 0;
    parsed->taken = 0;

    parse_events(parsed, block, offset);
    return parsed;
}

static void free_parsed(void *notes) {
    Parsed *parsed = notes;

    vec_free(&parsed->events);
    vec_free(&parsed->members);
    event_free(&parsed->scratch);
    free(parsed);
}

void events_ahead_start(Stream *stream) {
    static const BlockStudy study = {parse_block, free_parsed};
    stream_study_blocks(stream, &study);
}

const Event *events_ahead_take(Stream *stream) {
    Parsed *parsed = stream->notes;
    if (!parsed) return NULL;

    while (parsed->taken < parsed->events.count) {
        const Event *event = &parsed->events.at[parsed->taken];
        if (event->whole.text.at > stream->at) return NULL;

        parsed->taken++;
        if (event->whole.text.at == stream->at) return event;
    }
    return NULL;
}
