/* One trace event, split into its fields in a single pass. Every value is a slice of the input. */
#ifndef TRACETOP_IO_EVENT_H
#define TRACETOP_IO_EVENT_H

#include "tracetop/io/json.h"

typedef VEC(JsonMember) JsonMembers;

typedef struct Layouts Layouts;

/* Start from a zeroed Event, reuse it, and release it with event_free. */
typedef struct {
    JsonValue ph, name, cat, pid, tid, ts, dur, args;
    JsonMembers arguments; /* the members of `args` */
    JsonMembers others;    /* every member not named above */
    JsonValue whole;
    uint64_t offset;  /* in the input; set by the caller of event_parse */
    Layouts *layouts; /* of the events read so far, which speeds up the next */
} Event;

/* Reads the object at json->at. After a failure the fields before the fault are still set. */
bool event_parse(Json *json, Event *event);

/* The same, trying again with unescaped quotes allowed in strings. */
bool event_parse_leniently(Json *json, Event *event);
void event_free(Event *event);

/* The last member called `key`; absent if there is none. */
static inline JsonValue members_get(const JsonMembers *members, const char *key) {
    for (size_t i = members->count; i > 0; i--) {
        const JsonMember *member = &members->at[i - 1];
        if (slice_is(member->key, key)) return member->value;
    }
    return (JsonValue){0};
}

static inline JsonValue event_arg(const Event *event, const char *key) { return members_get(&event->arguments, key); }
static inline JsonValue event_other(const Event *event, const char *key) { return members_get(&event->others, key); }

/* The first letter of `ph`, or 0. */
static inline char event_phase(const Event *event) {
    if (event->ph.type != JSON_STRING || !event->ph.text.length) return 0;
    return event->ph.text.at[0];
}

/* The argument at a dotted path. A key may itself hold dots, and a number picks an array's element. */
JsonValue event_arg_at(const Event *event, const char *path);

#endif
