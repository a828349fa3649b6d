#include "tracetop/io/json.h"
#include "tracetop/base/utf8.h"

/* How far a lenient string may run past its first quote. */
enum { LENIENT_REACH = 32 * 1024, LONGEST_KEY = 80 };

#define TEN_TRUE true, true, true, true, true, true, true, true, true, true
#define LETTERS_TRUE TEN_TRUE, TEN_TRUE, true, true, true, true, true, true
const bool JSON_WORD_BYTES[256] = {['+'] = true,         ['-'] = true, ['.'] = true,        ['0'] = TEN_TRUE,
                                   ['A'] = LETTERS_TRUE, ['_'] = true, ['a'] = LETTERS_TRUE};

static bool fail_at(Json *json, const char *at) {
    json->at = MIN(at, json->end);
    json->failed = true;
    return false;
}

static int32_t hex4(const char *at) {
    int32_t value = 0;
    for (int i = 0; i < 4; i++) {
        int lower = at[i] | 0x20;
        if (!is_digit(at[i]) && (lower < 'a' || lower > 'f')) return -1;
        value = value * 16 + (is_digit(at[i]) ? at[i] - '0' : lower - 'a' + 10);
    }
    return value;
}

static bool legal_escape(const char *backslash) {
    return backslash[1] == 'u' ? hex4(backslash + 2) >= 0 : backslash[1] && strchr("\"\\/bfnrt", backslash[1]);
}

bool json_odd_string(Json *json, const char *start, JsonValue *value) {
    const char *at = start;
    bool escaped = false;
    while (*(at = scan_string(at)) != '"') {
        if (at >= json->end) return fail_at(json, at);
        if (*at != '\\') json->repairs |= REPAIR_CONTROL;
        else if (!legal_escape(at)) json->repairs |= REPAIR_BACKSLASH;
        escaped |= *at == '\\' || *at == '\0';
        at += *at == '\\' ? 2 : 1;
    }
    *value = (JsonValue){slice_between(start, at), JSON_STRING, escaped};
    json->at = at + 1;
    return true;
}

/* Steps over the commas before an item or `closer`; true when an item follows. */
static bool next_item(Json *json, char opener, char closer) {
    bool first = json->at[-1] == opener;
    unsigned commas = 0;
    const char *at = json_skip_blanks(json->at);
    for (; *at == ','; at = json_skip_blanks(at + 1)) commas++;
    unsigned expected = !first && *at != closer;
    if (commas < expected || at >= json->end) return fail_at(json, at);
    if (commas > expected) json->repairs |= REPAIR_COMMA;
    json->at = at + (*at == closer);
    return *at != closer;
}

/* Most elements follow the bracket directly, or a comma and at most one space. */
static inline bool next_element(Json *json) {
    const char *at = json->at;
    if (*at == ']') {
        json->at++;
        return false;
    }
    if (at[-1] != '[') {
        if (*at != ',') return next_item(json, '[', ']');
        if (*++at == ' ') at++;
    }
    if (*at <= ' ' || *at == ',' || *at == ']') return next_item(json, '[', ']');
    json->at = at;
    return true;
}

bool json_element(Json *json) { return next_element(json); }

bool json_odd_key(Json *json, Slice *key) {
    JsonValue name;
    if (!next_item(json, '{', '}')) return false;
    if (*json->at != '"') return fail_at(json, json->at);
    if (!json_odd_string(json, json->at + 1, &name)) return false;
    const char *colon = json_skip_blanks(json->at);
    if (*colon != ':') return fail_at(json, colon);
    *key = name.text;
    json->at = json_skip_blanks(colon + 1);
    return true;
}

static bool read_container(Json *json, JsonValue *value) {
    const char *start = json->at;
    if (json->depth >= JSON_DEPTH_LIMIT) {
        json->too_deep = true;
        return fail_at(json, start);
    }
    JsonMember item;
    json->at++;
    json->depth++;
    if (*start == '{') {
        while (json_member(json, &item)) {}
    } else {
        while (next_element(json) && json_value(json, &item.value)) {}
    }
    json->depth--;
    *value = (JsonValue){slice_between(start, json->at), *start == '{' ? JSON_OBJECT : JSON_ARRAY, json->lenient};
    return !json->failed;
}

bool json_other_value(Json *json, JsonValue *value) {
    const char *start = json->at, *stop = start;
    if (*start == '{' || *start == '[') return read_container(json, value);
    while (JSON_WORD_BYTES[(unsigned char)*stop]) stop++;
    if (stop == start && *start != ',' && (*start != '}' || start[-1] == '[')) return fail_at(json, start);
    Slice word = slice_between(start, stop);
    bool valid = (start[0] == '-' && is_digit(start[1])) || slice_is(word, "true") || slice_is(word, "false") ||
                 slice_is(word, "null");
    if (!valid) json->repairs |= REPAIR_WORD;
    *value = (JsonValue){word, JSON_WORD, false};
    json->at = stop;
    return true;
}

/* The key at `at` if it is a quoted word followed by a colon. */
static Slice key_at(const char *at) {
    const char *stop = *at == '"' ? scan_string(at + 1) : at;
    bool is_key = *stop == '"' && stop - at < LONGEST_KEY && *json_skip_blanks(stop + 1) == ':';
    return is_key ? slice_between(at + 1, stop) : (Slice){0};
}

static bool is_event_key(Slice key) {
    static const char *const keys[] = {"ph", "cat", "pid", "tid", "ts",   "dur",  "args",
                                       "id", "id2", "s",   "tts", "tdur", "cname"};
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        if (slice_is(key, keys[i])) return true;
    return false;
}

/* An event's name often holds JSON of its own, so only an event's keys may follow it. */
static bool member_can_end(const Json *json, const char *at, bool is_name) {
    at = json_skip_blanks(at);
    if (*at == ',') {
        at = json_skip_blanks(at + 1);
        Slice key = key_at(at);
        if (*at != '}') return key.at && (!is_name || is_event_key(key));
    }
    if (*at != '}') return false;
    at = json_skip_blanks(at + 1);
    if (*at == ',') at = json_skip_blanks(at + 1);
    return at >= json->end || *at == '{' || *at == ']' || (!is_name && (*at == '}' || key_at(at).at));
}

bool json_lenient_value(Json *json, JsonMember *member) {
    if (*json->at != '"') return json_value(json, &member->value);
    const char *start = json->at + 1;
    bool is_name = json->depth == 0 && slice_is(member->key, "name");
    Json strict = *json;
    if (json_value(&strict, &member->value) && member_can_end(json, strict.at, is_name)) {
        *json = strict;
        return true;
    }
    const char *limit = start + MIN(json->end - start, LENIENT_REACH);
    for (const char *at = start; (at = memchr(at, '"', (size_t)(limit - at))) != NULL; at++) {
        if (slice_is(key_at(at), "ph")) break; /* never swallow the next event */
        if (!member_can_end(json, at + 1, is_name)) continue;
        member->value = (JsonValue){slice_between(start, at), JSON_STRING, true};
        json->repairs |= REPAIR_QUOTE;
        json->at = at + 1;
        return true;
    }
    return fail_at(json, start);
}

Json json_enter(JsonValue container, JsonType type) {
    static const char empty_object[64] = "{}", empty_array[64] = "[]";
    Slice text = container.type == type ? container.text : (Slice){type == JSON_OBJECT ? empty_object : empty_array, 2};
    /* A container that needed leniency is marked as escaped. */
    return (Json){.at = text.at + 1, .end = text.at + text.length, .depth = 1, .lenient = container.escaped};
}

JsonValue json_get(JsonValue object, const char *key) {
    JsonValue found = {0};
    JsonMember member;
    for (Json json = json_enter(object, JSON_OBJECT); json_member(&json, &member);)
        if (slice_is(member.key, key)) found = member.value;
    return found;
}

static bool has_illegal_escape(Slice text) {
    for (size_t i = 0; i < text.length; i++) {
        if (text.at[i] != '\\') continue;
        if (i + 1 == text.length || !legal_escape(text.at + i)) return true;
        i++;
    }
    return false;
}

/* Decodes the \u escape at `at`, or a pair of them, and returns the bytes used. */
static size_t add_unicode_escape(const char *at, Text *out) {
    uint32_t unit = (uint32_t)hex4(at + 2);
    int32_t low = (unit & 0xFC00) == 0xD800 && at[6] == '\\' && at[7] == 'u' ? hex4(at + 8) : -1;
    if (low >= 0xDC00 && low < 0xE000) {
        text_utf8(out, 0x10000 + ((unit & 0x3FF) << 10 | ((uint32_t)low & 0x3FF)));
        return 12;
    }
    text_utf8(out, (unit & 0xF800) == 0xD800 ? REPLACEMENT_CHARACTER : unit);
    return 6;
}

Slice json_unescape(JsonValue value, Text *scratch) {
    static const char letters[] = "bfnrt", controls[] = "\b\f\n\r\t";
    if (value.type != JSON_STRING) return value.text;
    bool literal = has_illegal_escape(value.text);
    scratch->count = 0;
    for (const char *at = value.text.at, *end = at + value.text.length; at < end;) {
        if (*at == '\0') {
            text_utf8(scratch, 0);
            at++;
        } else if (*at != '\\' || literal) {
            text_char(scratch, *at++);
        } else if (at[1] == 'u') {
            at += add_unicode_escape(at, scratch);
        } else {
            const char *letter = strchr(letters, at[1]);
            text_char(scratch, *(letter ? controls + (letter - letters) : at + 1));
            at += 2;
        }
    }
    return text_slice(scratch);
}

void json_compact(Slice container, Text *text) {
    vec_reserve(text, text->count + container.length * 2);
    char *out = text->at + text->count;
    bool in_string = false, escaping = false;
    for (size_t i = 0; i < container.length; i++) {
        char c = container.at[i];
        if (c && (in_string || !is_blank(c))) *out++ = c;
        if (!in_string && (c == ',' || c == ':')) *out++ = ' ';
        in_string ^= c == '"' && !escaping;
        escaping = c == '\\' && !escaping;
    }
    text->count = (size_t)(out - text->at);
}
