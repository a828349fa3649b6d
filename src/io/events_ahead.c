#include "tracetop/io/events_ahead.h"

/* For one block. They bound the memory, and the time lost on text that only looks like events. */
enum { EVENT_LIMIT = 4096, MEMBER_LIMIT = 16384, MISS_LIMIT = 32 };

typedef struct {
    VEC(Event) events;
    JsonMembers members; /* which the events' lists borrow; never grown, so that it never moves */
    size_t taken;
    Event scratch;
} Parsed;

static JsonMembers keep_members(Parsed *parsed, const JsonMembers *members) {
    JsonMembers kept = {.at = parsed->members.at + parsed->members.count, .count = members->count};
    if (kept.count) memcpy(kept.at, members->at, kept.count * sizeof *kept.at);
    parsed->members.count += kept.count;
    return kept;
}

static bool keep_event(Parsed *parsed, uint64_t offset) {
    const Event *event = &parsed->scratch;
    if (parsed->events.count == EVENT_LIMIT ||
        parsed->members.count + event->arguments.count + event->others.count > MEMBER_LIMIT)
        return false;
    vec_push(&parsed->events, *event);
    Event *kept = &vec_last(&parsed->events);
    kept->arguments = keep_members(parsed, &event->arguments);
    kept->others = keep_members(parsed, &event->others);
    kept->offset = offset;
    kept->layouts = NULL;
    return true;
}

static void *parse_block(void *notes, Slice block, uint64_t offset) {
    Parsed *parsed = notes ? notes : xcalloc(1, sizeof *parsed);
    vec_reserve(&parsed->members, MEMBER_LIMIT);
    parsed->events.count = parsed->members.count = parsed->taken = 0;
    const char *at = block.at, *end = at + block.length;
    for (int misses = 0; misses < MISS_LIMIT;) {
        while (at < end && *at != '{') at++;
        if (at >= end) break;
        Json json = {.at = at, .end = end};
        bool whole = event_parse(&json, &parsed->scratch);
        if (whole && !json.repairs && parsed->scratch.ph.type &&
            !keep_event(parsed, offset + (uint64_t)(at - block.at)))
            break;
        misses += !whole;
        at = whole ? json.at : at + 1;
    }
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
    for (; parsed && parsed->taken < parsed->events.count; parsed->taken++) {
        const Event *event = &parsed->events.at[parsed->taken];
        if (event->whole.text.at > stream->at) break;
        if (event->whole.text.at < stream->at) continue;
        parsed->taken++;
        return event;
    }
    return NULL;
}
