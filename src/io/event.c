#include "tracetop/io/event.h"

#include <stddef.h>

/* The text from one value of an object to the next, such as `, "dur": `, or to the object's end. A producer writes its
 * events in a few layouts, so the gaps seen so far form a small tree that foretells the next one, and one comparison
 * takes the place of scanning the blanks and the key and looking the key up. */
typedef struct Gap {
    char text[PREFIX_LIMIT];
    struct Gap *next, *sibling; /* the gaps that have followed this one, newest first */
    uint32_t length, key_at, key_length;
    uint16_t field; /* the offset in Event of the key's value, or OTHER_FIELD */
    bool closes;    /* it ends the object, and has no key */
} Gap;

enum { GAP_LIMIT = 1024, GUESS_LIMIT = 12, OTHER_FIELD = UINT16_MAX };

struct Layouts {
    Gap event_start, arguments_start;
    Gap unusual; /* stands for any gap that is too long or faulty to be learnt */
    size_t count;
    Gap gaps[GAP_LIMIT];
};

static uint16_t field_for(Slice key) {
    static const struct {
        const char *key;
        uint16_t field;
    } fields[] = {{"ph", offsetof(Event, ph)},   {"name", offsetof(Event, name)}, {"cat", offsetof(Event, cat)},
                  {"pid", offsetof(Event, pid)}, {"tid", offsetof(Event, tid)},   {"ts", offsetof(Event, ts)},
                  {"dur", offsetof(Event, dur)}, {"args", offsetof(Event, args)}};

    for (size_t i = 0; i < COUNT_OF(fields); i++)
        if (slice_is(key, fields[i].key)) return fields[i].field;
    return OTHER_FIELD;
}

static void forget_layouts(Layouts *layouts) {
    layouts->event_start.next = NULL;
    layouts->arguments_start.next = NULL;
    layouts->unusual.next = NULL;
    layouts->count = 0;
}

/* A full tree starts afresh, since the layouts may have changed. */
static void prepare_layouts(Event *event) {
    if (!event->layouts) {
        event->layouts = xmalloc(1, sizeof *event->layouts);
        forget_layouts(event->layouts);
    } else if (event->layouts->count == GAP_LIMIT) {
        forget_layouts(event->layouts);
    }
}

static Gap *add_gap(Layouts *layouts, Gap *before, Slice text) {
    if (text.length > PREFIX_LIMIT || layouts->count == GAP_LIMIT) return &layouts->unusual;

    Gap *gap = &layouts->gaps[layouts->count++];
    *gap = (Gap){.sibling = before->next, .length = (uint32_t)text.length};
    memcpy(gap->text, text.at, text.length);
    before->next = gap;
    return gap;
}

/* Reads the gap at json->at the slow way, and remembers that it can follow `before`. */
static Gap *learn_gap(Json *json, Layouts *layouts, Gap *before) {
    const char *start = json->at;
    unsigned earlier_repairs = json->repairs;
    Slice key = {start, 0};

    json->repairs = 0;
    bool has_key = json_key(json, &key);
    bool is_sound = !json->failed && !json->repairs;
    json->repairs |= earlier_repairs;

    Gap *gap = &layouts->unusual;
    if (is_sound) gap = add_gap(layouts, before, slice_between(start, json->at));

    gap->key_at = (uint32_t)(key.at - start);
    gap->key_length = (uint32_t)key.length;
    gap->field = field_for(key);
    gap->closes = !has_key;
    return gap;
}

/* The gap at `at` if it has followed `before` already, or NULL. */
static inline __attribute__((always_inline)) Gap *guess_gap(const Gap *before, const char *at) {
    Gap *guess = before->next;

    for (int tries = 0; guess && tries < GUESS_LIMIT; tries++) {
        if (scan_starts(at, guess->text, guess->length)) return guess;
        guess = guess->sibling;
    }
    return NULL;
}

/* Like json_key. *last is the gap before on entry, and the one that was read on return. */
static inline __attribute__((always_inline)) bool next_key(Json *json, Layouts *layouts, Gap **last, Slice *key) {
    const char *start = json->at;
    Gap *gap = guess_gap(*last, start);

    if (!gap) gap = learn_gap(json, layouts, *last);
    else if (gap->closes) json->at = start + gap->length;
    else json->at = json_skip_blanks(start + gap->length);

    *last = gap;
    *key = (Slice){start + gap->key_at, gap->key_length};
    return !gap->closes;
}

/* Where the value after `gap` belongs; NULL if among the others. */
static inline JsonValue *field_after(Event *event, const Gap *gap) {
    if (gap->field == OTHER_FIELD) return NULL;
    return (JsonValue *)((char *)event + gap->field);
}

static inline bool read_arguments(Json *json, Event *event) {
    const char *start = json->at;
    JsonMembers *arguments = &event->arguments;
    Gap *gap = &event->layouts->arguments_start;

    json->at++;
    json->depth++;
    arguments->count = 0;

    for (;;) { /* each member is read in place, which saves copying it */
        vec_reserve(arguments, arguments->count + 1);

        JsonMember *member = &arguments->at[arguments->count];
        if (!next_key(json, event->layouts, &gap, &member->key)) break;
        if (!json_member_value(json, member)) break;
        arguments->count++;
    }

    json->depth--;
    event->args = (JsonValue){slice_between(start, json->at), JSON_OBJECT, json->lenient};
    return !json->failed;
}

/* Reads the value of `key` into `field`, or among the others if that is NULL. */
static inline __attribute__((always_inline)) bool read_value(Json *json, Event *event, Slice key, JsonValue *field) {
    if (field == &event->args && *json->at == '{') return read_arguments(json, event);
    if (field && !json->lenient) return json_value(json, field);

    JsonMember member = {.key = key};
    if (!json_member_value(json, &member)) return false;

    if (field) *field = member.value;
    else vec_push(&event->others, member);
    return true;
}

static inline void clear_fields(Event *event) {
    const JsonValue absent = {0};

    event->ph = absent;
    event->name = absent;
    event->cat = absent;
    event->pid = absent;
    event->tid = absent;
    event->ts = absent;
    event->dur = absent;
    event->args = absent;
    event->arguments.count = 0;
    event->others.count = 0;
}

bool event_parse(Json *json, Event *event) {
    prepare_layouts(event);
    clear_fields(event);

    const char *start = json->at;
    Gap *gap = &event->layouts->event_start;
    Slice key;

    json->at++;
    while (next_key(json, event->layouts, &gap, &key)) {
        if (!read_value(json, event, key, field_after(event, gap))) return false;
    }

    event->whole = (JsonValue){slice_between(start, json->at), JSON_OBJECT, json->lenient};
    return !json->failed;
}

bool event_parse_leniently(Json *json, Event *event) {
    const Json before = *json;
    if (event_parse(json, event)) return true;

    *json = before;
    json->lenient = true;
    if (event_parse(json, event)) return true;

    /* Once more, so that the failure and the fields are those of the strict reading. */
    *json = before;
    return event_parse(json, event);
}

void event_free(Event *event) {
    vec_free(&event->arguments);
    vec_free(&event->others);
    free(event->layouts);
    event->layouts = NULL;
}
