/* Finds an event's argument by a dotted path. */
#include "tracetop/base/number.h"
#include "tracetop/io/event.h"

static JsonValue value_at(JsonValue value, const char *path);

static bool has_escapes(Slice text) { return memchr(text.at, '\\', text.length) != NULL; }

/* What follows a member's key in `path`: nothing, or a dot and more. NULL if the path does not start with it. */
static const char *path_after_key(const char *path, Slice written_key) {
    Text scratch = {0};
    Slice key = json_text((JsonValue){written_key, JSON_STRING, has_escapes(written_key)}, &scratch);
    Slice head = {path, strnlen(path, key.length)};
    bool starts = slice_equal(key, head);

    vec_free(&scratch);
    if (!starts) return NULL;

    const char *rest = path + head.length;
    if (*rest && *rest != '.') return NULL;
    return rest;
}

static JsonValue in_array(JsonValue array, const char *path) {
    size_t length = strcspn(path, ".");
    uint64_t index = 0;
    if (!parse_u64((Slice){path, length}, &index)) return (JsonValue){0};

    JsonValue element = json_at(array, index);
    if (!path[length]) return element;
    return value_at(element, path + length + 1);
}

/* A key that is the whole path wins over one that only starts it. */
static JsonValue in_object(JsonValue object, const char *path) {
    Json json = json_enter(object, JSON_OBJECT);
    JsonValue found = {0};
    JsonMember member;

    while (json_member(&json, &member)) {
        const char *rest = path_after_key(path, member.key);
        if (!rest) continue;

        if (!*rest) found = member.value;
        else if (found.type == JSON_ABSENT) found = value_at(member.value, rest + 1);
    }
    return found;
}

static JsonValue value_at(JsonValue value, const char *path) {
    if (value.type == JSON_ARRAY) return in_array(value, path);
    return in_object(value, path);
}

JsonValue event_arg_at(const Event *event, const char *path) {
    JsonValue direct = event_arg(event, path);
    if (direct.type != JSON_ABSENT || !event->args.text.length) return direct;

    if (has_escapes(event->args.text) || strchr(path, '.')) return value_at(event->args, path);
    return direct;
}
