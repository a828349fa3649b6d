/* A tolerant JSON tokenizer over padded text. It allocates nothing: values are slices of the input. */
#ifndef TRACETOP_IO_JSON_H
#define TRACETOP_IO_JSON_H

#include "tracetop/io/scan.h"

enum { JSON_DEPTH_LIMIT = 1000 };

typedef enum {
    JSON_ABSENT,
    JSON_STRING,
    JSON_WORD, /* a number, true, false, null or any other bare word */
    JSON_OBJECT,
    JSON_ARRAY,
} JsonType;

typedef struct {
    Slice text; /* of a string: between the quotes, not yet decoded */
    JsonType type;
    bool escaped; /* cannot be taken as written: a string needs decoding, a container lenient reading */
} JsonValue;

typedef struct {
    Slice key; /* not decoded */
    JsonValue value;
} JsonMember;

/* Invalid JSON that was read all the same. */
typedef enum {
    REPAIR_CONTROL = 1,
    REPAIR_BACKSLASH = 2,
    REPAIR_QUOTE = 4,
    REPAIR_WORD = 8,
    REPAIR_COMMA = 16,
} JsonRepair;

/* After a failure `at` is the place of it; if that is `end`, more input may mend it. */
typedef struct {
    const char *at, *end;
    unsigned repairs; /* a set of JsonRepair */
    int depth;
    bool lenient; /* a quote ends a member's string only where a member can end */
    bool failed, too_deep;
} Json;

static inline const char *json_skip_blanks(const char *at) {
    while ((unsigned char)*at <= ' ' && is_blank(*at)) at++;
    return at;
}

/* The general cases behind the inline functions below. */
bool json_odd_string(Json *json, const char *start, JsonValue *value);
bool json_other_value(Json *json, JsonValue *value);
bool json_lenient_value(Json *json, JsonMember *member);
bool json_odd_key(Json *json, Slice *key);

/* The bytes that a bare word is made of. */
extern const bool JSON_WORD_BYTES[256];

static inline const char *json_word_end(const char *at) {
    while (JSON_WORD_BYTES[(unsigned char)*at]) at++;
    return at;
}

/* Reads the value at json->at, checking all that it contains. */
static inline __attribute__((always_inline)) bool json_value(Json *json, JsonValue *value) {
    const char *start = json->at;

    if (*start == '"') {
        const char *text = start + 1;
        const char *quote = scan_string(text);
        if (*quote != '"') return json_odd_string(json, text, value);

        *value = (JsonValue){slice_between(text, quote), JSON_STRING, false};
        json->at = quote + 1;
        return true;
    }
    if (!is_digit(*start)) return json_other_value(json, value);

    const char *stop = json_word_end(scan_some_numerals(start));
    *value = (JsonValue){slice_between(start, stop), JSON_WORD, false};
    json->at = stop;
    return true;
}

/* Reads the next key of the object that was entered by stepping over its '{', and stops at the value. False after
 * the closing brace, or with json->failed set. */
static inline __attribute__((always_inline)) bool json_key(Json *json, Slice *key) {
    bool first = json->at[-1] == '{';
    const char *at = json_skip_blanks(json->at);

    if (*at == '}') {
        json->at = at + 1;
        return false;
    }
    if (!first) {
        if (*at != ',') return json_odd_key(json, key);
        at = json_skip_blanks(at + 1);
    }
    if (*at != '"') return json_odd_key(json, key);

    const char *stop = scan_string(at + 1);
    if (stop[0] != '"' || stop[1] != ':') return json_odd_key(json, key);

    *key = slice_between(at + 1, stop);
    json->at = json_skip_blanks(stop + 2);
    return true;
}

/* Reads the value that follows member->key. */
static inline __attribute__((always_inline)) bool json_member_value(Json *json, JsonMember *member) {
    if (json->lenient) return json_lenient_value(json, member);
    return json_value(json, &member->value);
}

static inline __attribute__((always_inline)) bool json_member(Json *json, JsonMember *member) {
    return json_key(json, &member->key) && json_member_value(json, member);
}

/* Like json_key, for an array entered by stepping over its '['. */
bool json_element(Json *json);

/* A cursor inside a container that was read before; over nothing if `container` is not of `type`, which must be
 * JSON_OBJECT or JSON_ARRAY. */
Json json_enter(JsonValue container, JsonType type);

/* The last member called `key`; absent if there is none or `object` is no object. */
JsonValue json_get(JsonValue object, const char *key);

/* Absent if the array is shorter, or is none. */
JsonValue json_at(JsonValue array, uint64_t index);

/* A value's text with a string's escapes resolved, in the input or in `scratch`. A string with an illegal escape is
 * a Windows path and keeps every backslash. */
Slice json_unescape(JsonValue value, Text *scratch);

/* The same, but a string without escapes is not copied, and so not terminated. */
static inline Slice json_text(JsonValue value, Text *scratch) {
    if (value.escaped) return json_unescape(value, scratch);
    return value.text;
}

static inline bool json_is_null(JsonValue value) {
    if (value.type == JSON_ABSENT) return true;
    if (value.type != JSON_WORD) return false;
    return !value.text.length || slice_is(value.text, "null");
}

/* Appends a container on one line, spaced as Python prints lists, however the file was formatted. */
void json_compact(Slice container, Text *text);

#endif
