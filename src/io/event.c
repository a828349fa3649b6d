#include "tracetop/io/event.h"
#include "tracetop/base/number.h"

#include <stddef.h>

/* The text from one value of an object to the next, such as `, "dur": `, or to the object's end. A producer writes its
 * events in a few layouts, so the gaps seen so far form a small tree that foretells the next one, and one comparison
 * takes the place of scanning the blanks and the key and looking the key up. */
typedef struct Gap {
    char text[PREFIX_LIMIT];
    struct Gap *next, *sibling; /* the gaps that have followed this one, newest first */
    uint32_t length, key_at, key_length;
    uint16_t field; /* the offset in Event of the key's value, or OTHER_FIELD */
    bool closes;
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
    layouts->event_start.next = layouts->arguments_start.next = layouts->unusual.next = NULL;
    layouts->count = 0;
}

/* Reads the gap at json->at the slow way, and remembers that it can follow `before`. */
static Gap *learn_gap(Json *json, Layouts *layouts, Gap *before) {
    const char *start = json->at;
    unsigned earlier_repairs = json->repairs;
    Slice key = {start, 0};
    json->repairs = 0;
    bool closes = !json_key(json, &key);
    size_t length = (size_t)(json->at - start);
    Gap *gap = &layouts->unusual;
    if (!json->failed && !json->repairs && length <= PREFIX_LIMIT && layouts->count < GAP_LIMIT) {
        gap = &layouts->gaps[layouts->count++];
        *gap = (Gap){.sibling = before->next, .length = (uint32_t)length};
        memcpy(gap->text, start, length);
        before->next = gap;
    }
    json->repairs |= earlier_repairs;
    gap->key_at = (uint32_t)(key.at - start);
    gap->key_length = (uint32_t)key.length;
    gap->field = field_for(key);
    gap->closes = closes;
    return gap;
}

/* Like json_key. *gap is the gap before on entry, and the one that was read on return. */
static inline __attribute__((always_inline)) bool next_key(Json *json, Layouts *layouts, Gap **gap, Slice *key) {
    const char *start = json->at;
    Gap *guess = (*gap)->next;
    for (int left = GUESS_LIMIT; guess && !scan_starts(start, guess->text, guess->length);)
        guess = --left ? guess->sibling : NULL;
    if (!guess) guess = learn_gap(json, layouts, *gap);
    else json->at = guess->closes ? start + guess->length : json_skip_blanks(start + guess->length);
    *gap = guess;
    *key = (Slice){start + guess->key_at, guess->key_length};
    return !guess->closes;
}

static inline bool read_arguments(Json *json, Event *event) {
    const char *start = json->at++;
    JsonMembers *arguments = &event->arguments;
    Gap *gap = &event->layouts->arguments_start;
    json->depth++;
    for (arguments->count = 0;; arguments->count++) {
        vec_reserve(arguments, arguments->count + 1);
        JsonMember *member = &arguments->at[arguments->count];
        if (!next_key(json, event->layouts, &gap, &member->key) || !json_member_value(json, member)) break;
    }
    json->depth--;
    event->args = (JsonValue){slice_between(start, json->at), JSON_OBJECT, json->lenient};
    return !json->failed;
}

bool event_parse(Json *json, Event *event) {
    const char *start = json->at++;
    bool fresh = !event->layouts;
    if (fresh) event->layouts = xmalloc(1, sizeof *event->layouts);
    if (fresh || event->layouts->count == GAP_LIMIT) forget_layouts(event->layouts);
    event->ph = event->name = event->cat = event->pid = event->tid = event->ts = event->dur = event->args =
        (JsonValue){0};
    event->arguments.count = event->others.count = 0;
    Gap *gap = &event->layouts->event_start;
    for (Slice key; next_key(json, event->layouts, &gap, &key);) {
        JsonValue *field = gap->field == OTHER_FIELD ? NULL : (JsonValue *)((char *)event + gap->field);
        if (field == &event->args && *json->at == '{') {
            if (!read_arguments(json, event)) return false;
        } else if (field && !json->lenient) {
            if (!json_value(json, field)) return false;
        } else {
            JsonMember member = {.key = key};
            if (!json_member_value(json, &member)) return false;
            if (field) *field = member.value;
            else vec_push(&event->others, member);
        }
    }
    event->whole = (JsonValue){slice_between(start, json->at), JSON_OBJECT, json->lenient};
    return !json->failed;
}

bool event_parse_leniently(Json *json, Event *event) {
    const Json before = *json;
    if (event_parse(json, event)) return true;
    Json again = before;
    again.lenient = true;
    if (event_parse(&again, event)) {
        *json = again;
        return true;
    }
    *json = before;
    return event_parse(json, event);
}

void event_free(Event *event) {
    vec_free(&event->arguments);
    vec_free(&event->others);
    free(event->layouts);
    event->layouts = NULL;
}

/* What follows a member's key in `path`: nothing, or a dot and more. NULL if the path does not start with it. */
static const char *path_after_key(const char *path, Slice key) {
    Text scratch = {0};
    if (memchr(key.at, '\\', key.length)) key = json_unescape((JsonValue){key, JSON_STRING, true}, &scratch);

    bool starts = strnlen(path, key.length) == key.length && slice_equal(key, (Slice){path, key.length});
    const char *rest = starts ? path + key.length : NULL;
    vec_free(&scratch);

    return rest && (!*rest || *rest == '.') ? rest : NULL;
}

static JsonValue value_at(JsonValue value, const char *path) {
    JsonValue found = {0};
    JsonMember item;
    if (value.type == JSON_ARRAY) {
        size_t length = strcspn(path, ".");
        uint64_t index = 0;
        Json json = json_enter(value, JSON_ARRAY);
        if (!parse_u64((Slice){path, length}, &index)) return found;
        while (json_element(&json) && json_value(&json, &item.value))
            if (index-- == 0) return path[length] ? value_at(item.value, path + length + 1) : item.value;
        return found;
    }
    for (Json json = json_enter(value, JSON_OBJECT); json_member(&json, &item);) {
        const char *rest = path_after_key(path, item.key);
        if (rest && !*rest) found = item.value;
        else if (rest && !found.type) found = value_at(item.value, rest + 1);
    }
    return found;
}

JsonValue event_arg_at(const Event *event, const char *path) {
    JsonValue direct = event_arg(event, path);
    if (direct.type || !event->args.text.length) return direct;

    bool has_escapes = memchr(event->args.text.at, '\\', event->args.text.length) != NULL;
    return has_escapes || strchr(path, '.') ? value_at(event->args, path) : direct;
}
