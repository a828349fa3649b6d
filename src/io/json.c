#include "tracetop/io/json.h"
#include "tracetop/base/utf8.h"
#include "tracetop/io/source.h"

#include <assert.h>

/* How far a lenient string may run past its first quote. */
enum { LENIENT_REACH = 32 * 1024 };

enum { LONGEST_KEY = 80, UNICODE_ESCAPE_BYTES = 6 };

#define TEN_TRUE true, true, true, true, true, true, true, true, true, true
#define LETTERS_TRUE TEN_TRUE, TEN_TRUE, true, true, true, true, true, true
const bool JSON_WORD_BYTES[256] = {['+'] = true,         ['-'] = true, ['.'] = true,        ['0'] = TEN_TRUE,
                                   ['A'] = LETTERS_TRUE, ['_'] = true, ['a'] = LETTERS_TRUE};

static bool fail_at(Json *json, const char *at) {
    json->at = MIN(at, json->end);
    json->failed = true;
    return false;
}

/* Negative for any other byte. */
static int hex_digit(char c) {
    int letter = fold_letter(c);

    if (is_digit(c)) return c - '0';
    if (letter >= 'a' && letter <= 'f') return letter - 'a' + 10;
    return -1;
}

/* Reads the \uXXXX at `at`. */
static bool unicode_escape(const char *at, uint32_t *unit) {
    if (at[0] != '\\' || at[1] != 'u') return false;

    *unit = 0;
    for (int i = 2; i < UNICODE_ESCAPE_BYTES; i++) {
        int digit = hex_digit(at[i]);
        if (digit < 0) return false;

        *unit = *unit * 16 + (uint32_t)digit;
    }
    return true;
}

/* What a backslash and `letter` stand for, or 0 if they are no such escape. */
static char short_escape(char letter) {
    switch (letter) {
    case 'b': return '\b';
    case 'f': return '\f';
    case 'n': return '\n';
    case 'r': return '\r';
    case 't': return '\t';
    case '"':
    case '\\':
    case '/': return letter;
    default: return 0;
    }
}

static bool legal_escape(const char *backslash) {
    uint32_t unit = 0;
    return short_escape(backslash[1]) || unicode_escape(backslash, &unit);
}

bool json_odd_string(Json *json, const char *start, JsonValue *value) {
    const char *at = start;
    bool escaped = false;

    for (;;) {
        at = scan_string(at);
        if (*at == '"') break;
        if (at >= json->end) return fail_at(json, at);

        if (*at == '\\') {
            if (!legal_escape(at)) json->repairs |= REPAIR_BACKSLASH;
            escaped = true;
            at += 2;
        } else {
            json->repairs |= REPAIR_CONTROL;
            if (*at == '\0') escaped = true; /* decoding gives it its stored form */
            at++;
        }
    }

    *value = (JsonValue){slice_between(start, at), JSON_STRING, escaped};
    json->at = at + 1;
    return true;
}

/* Steps over the commas before an item or `closer`; true when an item follows. */
static bool next_item(Json *json, char opener, char closer) {
    bool first = json->at[-1] == opener;
    const char *at = json_skip_blanks(json->at);
    unsigned commas = 0;

    while (*at == ',') {
        commas++;
        at = json_skip_blanks(at + 1);
    }

    bool closes = *at == closer;
    unsigned expected = first || closes ? 0 : 1;
    if (commas < expected || at >= json->end) return fail_at(json, at);
    if (commas > expected) json->repairs |= REPAIR_COMMA;

    json->at = closes ? at + 1 : at;
    return !closes;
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
        at++;
        if (*at == ' ') at++;
    }
    if (*at <= ' ' || *at == ',' || *at == ']') return next_item(json, '[', ']');

    json->at = at;
    return true;
}

bool json_element(Json *json) { return next_element(json); }

bool json_odd_key(Json *json, Slice *key) {
    JsonValue name = {0};

    if (!next_item(json, '{', '}')) return false;
    if (*json->at != '"') return fail_at(json, json->at);
    if (!json_odd_string(json, json->at + 1, &name)) return false;

    const char *colon = json_skip_blanks(json->at);
    if (*colon != ':') return fail_at(json, colon);

    *key = name.text;
    json->at = json_skip_blanks(colon + 1);
    return true;
}

static inline void skip_members(Json *json) {
    JsonMember member;
    while (json_member(json, &member)) {}
}

static inline void skip_elements(Json *json) {
    JsonValue element;

    while (next_element(json)) {
        if (!json_value(json, &element)) return;
    }
}

static bool read_container(Json *json, JsonValue *value) {
    const char *start = json->at;
    JsonType type = *start == '{' ? JSON_OBJECT : JSON_ARRAY;

    if (json->depth >= JSON_DEPTH_LIMIT) {
        json->too_deep = true;
        return fail_at(json, start);
    }

    json->at++;
    json->depth++;
    if (type == JSON_OBJECT) skip_members(json);
    else skip_elements(json);
    json->depth--;

    *value = (JsonValue){slice_between(start, json->at), type, json->lenient};
    return !json->failed;
}

/* As in {"a": , "b": }, where it is read as an empty word. */
static bool is_omitted_value(const char *at) { return *at == ',' || (*at == '}' && at[-1] != '['); }

/* Of a word that does not start with a digit. */
static bool is_standard_word(Slice word) {
    if (word.at[0] == '-') return is_digit(word.at[1]);
    return slice_is(word, "true") || slice_is(word, "false") || slice_is(word, "null");
}

bool json_other_value(Json *json, JsonValue *value) {
    const char *start = json->at;
    if (*start == '{' || *start == '[') return read_container(json, value);

    Slice word = slice_between(start, json_word_end(start));
    if (!word.length && !is_omitted_value(start)) return fail_at(json, start);
    if (!is_standard_word(word)) json->repairs |= REPAIR_WORD;

    *value = (JsonValue){word, JSON_WORD, false};
    json->at = start + word.length;
    return true;
}

/* The key at `at` if it is a quoted word followed by a colon; otherwise absent. */
static Slice key_at(const char *at) {
    if (*at != '"') return (Slice){0};

    const char *stop = scan_string(at + 1);
    if (*stop != '"' || stop - at >= LONGEST_KEY) return (Slice){0};
    if (*json_skip_blanks(stop + 1) != ':') return (Slice){0};
    return slice_between(at + 1, stop);
}

static bool is_event_key(Slice key) {
    static const char *const keys[] = {"ph", "cat", "pid", "tid", "ts",   "dur",  "args",
                                       "id", "id2", "s",   "tts", "tdur", "cname"};

    for (size_t i = 0; i < COUNT_OF(keys); i++)
        if (slice_is(key, keys[i])) return true;
    return false;
}

/* An event's name often holds JSON of its own, so only an event's keys may follow it. */
static bool key_can_follow(const char *at, bool is_name) {
    Slice key = key_at(at);

    if (!key.at) return false;
    return !is_name || is_event_key(key);
}

/* `at` is just past a closing brace. After a name that brace ends the event, so nothing more of one may follow. */
static bool object_can_end(const Json *json, const char *at, bool is_name) {
    at = json_skip_blanks(at);
    if (*at == ',') at = json_skip_blanks(at + 1);

    if (at >= json->end || *at == '{' || *at == ']') return true;
    if (is_name) return false;
    return *at == '}' || key_at(at).at != NULL;
}

static bool member_can_end(const Json *json, const char *at, bool is_name) {
    at = json_skip_blanks(at);
    if (*at == ',') {
        at = json_skip_blanks(at + 1);
        if (*at != '}') return key_can_follow(at, is_name);
    }
    return *at == '}' && object_can_end(json, at + 1, is_name);
}

/* The first quote from `start` after which the member can end, or NULL. */
static const char *find_closing_quote(const Json *json, const char *start, bool is_name) {
    const char *limit = start + MIN(json->end - start, LENIENT_REACH);
    const char *at = start;

    for (;;) {
        const char *quote = memchr(at, '"', (size_t)(limit - at));
        if (!quote) return NULL;
        if (slice_is(key_at(quote), "ph")) return NULL; /* never swallow the next event */
        if (member_can_end(json, quote + 1, is_name)) return quote;

        at = quote + 1;
    }
}

bool json_lenient_value(Json *json, JsonMember *member) {
    if (*json->at != '"') return json_value(json, &member->value);

    bool is_name = json->depth == 0 && slice_is(member->key, "name");
    Json strict = *json;
    bool is_string = json_value(&strict, &member->value);
    if (is_string && member_can_end(json, strict.at, is_name)) {
        *json = strict;
        return true;
    }

    const char *start = json->at + 1;
    const char *quote = find_closing_quote(json, start, is_name);
    if (!quote) return fail_at(json, start);

    member->value = (JsonValue){slice_between(start, quote), JSON_STRING, true};
    json->repairs |= REPAIR_QUOTE;
    json->at = quote + 1;
    return true;
}

static Slice empty_container(JsonType type) {
    static const char object[2 + INPUT_PADDING] = "{}";
    static const char array[2 + INPUT_PADDING] = "[]";

    assert(type == JSON_OBJECT || type == JSON_ARRAY);
    return (Slice){type == JSON_OBJECT ? object : array, 2};
}

Json json_enter(JsonValue container, JsonType type) {
    Slice text = container.text;

    if (container.type != type) text = empty_container(type);
    return (Json){.at = text.at + 1, .end = text.at + text.length, .depth = 1, .lenient = container.escaped};
}

JsonValue json_get(JsonValue object, const char *key) {
    Json json = json_enter(object, JSON_OBJECT);
    JsonValue found = {0};
    JsonMember member;

    while (json_member(&json, &member))
        if (slice_is(member.key, key)) found = member.value;
    return found;
}

static bool has_illegal_escape(Slice text) {
    size_t i = 0;

    while (i < text.length) {
        if (text.at[i] != '\\') i++;
        else if (i + 1 < text.length && legal_escape(text.at + i)) i += 2;
        else return true;
    }
    return false;
}

/* Decodes the legal escape at `at`, or a surrogate pair of them, and returns what follows. */
static const char *add_escape(Text *out, const char *at) {
    uint32_t unit = 0, low = 0;

    if (!unicode_escape(at, &unit)) {
        text_char(out, short_escape(at[1]));
        return at + 2;
    }

    const char *next = at + UNICODE_ESCAPE_BYTES;
    bool has_partner = is_high_surrogate(unit) && unicode_escape(next, &low);
    if (has_partner && is_low_surrogate(low)) {
        text_utf8(out, join_surrogates(unit, low));
        return next + UNICODE_ESCAPE_BYTES;
    }

    text_utf8(out, is_surrogate(unit) ? REPLACEMENT_CHARACTER : unit);
    return next;
}

Slice json_unescape(JsonValue value, Text *scratch) {
    if (value.type != JSON_STRING) return value.text;

    bool keeps_backslashes = has_illegal_escape(value.text);
    const char *at = value.text.at;
    const char *end = at + value.text.length;

    scratch->count = 0;
    while (at < end) {
        if (*at == '\0') {
            text_utf8(scratch, 0);
            at++;
        } else if (*at == '\\' && !keeps_backslashes) {
            at = add_escape(scratch, at);
        } else {
            text_char(scratch, *at++);
        }
    }
    return text_slice(scratch);
}

void json_compact(Slice container, Text *text) {
    vec_reserve(text, text->count + container.length * 2); /* at worst a space after every byte */

    char *out = text->at + text->count;
    bool in_string = false, escaping = false;

    for (size_t i = 0; i < container.length; i++) {
        char c = container.at[i];

        if (c && (in_string || !is_blank(c))) *out++ = c;
        if (!in_string && (c == ',' || c == ':')) *out++ = ' ';

        if (escaping) escaping = false;
        else if (c == '\\') escaping = true;
        else if (c == '"') in_string = !in_string;
    }
    text->count = (size_t)(out - text->at);
}

JsonValue json_at(JsonValue array, uint64_t index) {
    Json json = json_enter(array, JSON_ARRAY);

    for (uint64_t i = 0; json_element(&json); i++) {
        JsonValue element;
        if (!json_value(&json, &element)) break;
        if (i == index) return element;
    }
    return (JsonValue){0};
}
