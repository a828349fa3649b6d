#include "tracetop/io/event.h"
#include "tracetop/base/number.h"

#include <stddef.h>

static inline JsonValue *field_for(Event *event, Slice key) {
    switch (key.length) {
    case 2: return slice_is(key, "ph") ? &event->ph : slice_is(key, "ts") ? &event->ts : NULL;
    case 3:
        if (slice_is(key, "pid")) return &event->pid;
        if (slice_is(key, "tid")) return &event->tid;
        return slice_is(key, "dur") ? &event->dur : slice_is(key, "cat") ? &event->cat : NULL;
    case 4: return slice_is(key, "name") ? &event->name : slice_is(key, "args") ? &event->args : NULL;
    default: return NULL;
    }
}

static bool read_arguments(Json *json, Event *event) {
    const char *start = json->at++;
    JsonMembers *arguments = &event->arguments;
    json->depth++;
    for (arguments->count = 0;; arguments->count++) {
        vec_reserve(arguments, arguments->count + 1);
        if (!json_member(json, &arguments->at[arguments->count])) break;
    }
    json->depth--;
    event->args = (JsonValue){slice_between(start, json->at), JSON_OBJECT, json->lenient};
    return !json->failed;
}

bool event_parse(Json *json, Event *event) {
    const char *start = json->at++;
    event->ph = event->name = event->cat = event->pid = event->tid = event->ts = event->dur = event->args =
        (JsonValue){0};
    event->arguments.count = event->others.count = 0;
    for (JsonMember member; json_key(json, &member.key);) {
        JsonValue *field = field_for(event, member.key);
        if (field == &event->args && *json->at == '{') {
            if (!read_arguments(json, event)) return false;
        } else if (field && !json->lenient) {
            if (!json_value(json, field)) return false;
        } else if (!json_member_value(json, &member)) {
            return false;
        } else if (field) {
            *field = member.value;
        } else {
            vec_push(&event->others, member);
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
    Slice whole = slice_of(path);
    for (Json json = json_enter(value, JSON_OBJECT); json_member(&json, &item);) {
        size_t length = item.key.length;
        if (length > whole.length || !slice_equal(item.key, (Slice){path, length})) continue;
        if (!path[length]) found = item.value;
        else if (path[length] == '.' && !found.type) found = value_at(item.value, path + length + 1);
    }
    return found;
}

JsonValue event_arg_at(const Event *event, const char *path) {
    JsonValue direct = event_arg(event, path);
    return direct.type || !strchr(path, '.') ? direct : value_at(event->args, path);
}
