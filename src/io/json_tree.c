#include "tracetop/io/json_tree.h"
#include "tracetop/base/utf8.h"

static cJSON *build(JsonValue value, int depth, Text *scratch);

static cJSON *build_object(JsonValue value, int depth, Text *scratch) {
    cJSON *object = allocated(cJSON_CreateObject());
    Json json = json_enter(value, JSON_OBJECT);
    JsonMember member;

    json.depth = depth;
    while (json_member(&json, &member)) {
        cJSON *item = build(member.value, depth + 1, scratch); /* first, since it overwrites `scratch` */
        Slice key = json_unescape((JsonValue){member.key, JSON_STRING, true}, scratch);
        cJSON_AddItemToObject(object, key.at, item);
    }
    return object;
}

static cJSON *build_array(JsonValue value, int depth, Text *scratch) {
    cJSON *array = allocated(cJSON_CreateArray());
    Json json = json_enter(value, JSON_ARRAY);

    while (json_element(&json)) {
        JsonValue element;
        if (!json_value(&json, &element)) break;

        cJSON_AddItemToArray(array, build(element, depth + 1, scratch));
    }
    return array;
}

/* NULL when memory is exhausted. */
static cJSON *build_scalar(JsonValue value, Text *scratch) {
    if (value.type == JSON_STRING) return cJSON_CreateString(json_unescape(value, scratch).at);
    if (json_is_null(value)) return cJSON_CreateNull();
    if (slice_is(value.text, "true")) return cJSON_CreateTrue();
    if (slice_is(value.text, "false")) return cJSON_CreateFalse();

    scratch->count = 0;
    text_append(scratch, value.text);
    return cJSON_CreateRaw(text_str(scratch));
}

static cJSON *build(JsonValue value, int depth, Text *scratch) {
    if (value.type == JSON_OBJECT) return build_object(value, depth, scratch);
    if (value.type == JSON_ARRAY) return build_array(value, depth, scratch);
    return allocated(build_scalar(value, scratch));
}

cJSON *json_tree(JsonValue value) {
    Text scratch = {0};
    cJSON *tree = build(value, 0, &scratch);

    vec_free(&scratch);
    return tree;
}

/* False if there are none. */
static bool skip_digits(const char **at) {
    const char *start = *at;

    while (is_digit(**at)) (*at)++;
    return *at > start;
}

/* By JSON's grammar, which is stricter than parse_double's. NULL if no number starts there. */
static const char *number_end(const char *at) {
    if (*at == '-') at++;

    if (*at == '0') at++;
    else if (!skip_digits(&at)) return NULL;

    if (*at == '.') {
        at++;
        if (!skip_digits(&at)) return NULL;
    }
    if (*at == 'e' || *at == 'E') {
        at++;
        if (*at == '-' || *at == '+') at++;
        if (!skip_digits(&at)) return NULL;
    }
    return at;
}

static bool is_json_number(const char *text) {
    const char *end = number_end(text);
    return end && !*end;
}

/* NULL unless it is plain. */
static const char *token_end(const char *at) {
    if (*at == '"') {
        const char *end = skip_plain_ascii(at + 1);
        return *end == '"' ? end + 1 : NULL;
    }
    if (!JSON_WORD_BYTES[(unsigned char)*at]) return at + 1;

    Slice word = slice_between(at, json_word_end(at));
    bool is_plain = number_end(at) == word.at + word.length || slice_is(word, "true") || slice_is(word, "false") ||
                    slice_is(word, "null");
    return is_plain ? word.at + word.length : NULL;
}

bool json_copy_plain(Slice json, Text *text) {
    vec_reserve(text, text->count + json.length + 1);
    char *to = text->at + text->count;

    for (const char *at = json.at; at < json.at + json.length; at = json_skip_blanks(at)) {
        const char *end = token_end(at);
        if (!end) return false;

        while (at < end) *to++ = *at++;
    }
    text->count = (size_t)(to - text->at);
    return true;
}

static void write_object(Text *text, const cJSON *object) {
    text_char(text, '{');
    for (const cJSON *item = object->child; item; item = item->next) {
        text_json_string(text, item->string);
        text_char(text, ':');
        json_tree_write(text, item);
        if (item->next) text_char(text, ',');
    }
    text_char(text, '}');
}

static void write_array(Text *text, const cJSON *array) {
    text_char(text, '[');
    for (const cJSON *item = array->child; item; item = item->next) {
        json_tree_write(text, item);
        if (item->next) text_char(text, ',');
    }
    text_char(text, ']');
}

void json_tree_write(Text *text, const cJSON *tree) {
    if (cJSON_IsObject(tree)) write_object(text, tree);
    else if (cJSON_IsArray(tree)) write_array(text, tree);
    else if (cJSON_IsRaw(tree) && is_json_number(tree->valuestring)) text_add(text, tree->valuestring);
    else if (cJSON_IsRaw(tree) || cJSON_IsString(tree)) text_json_string(text, tree->valuestring);
    else if (cJSON_IsTrue(tree)) text_add(text, "true");
    else if (cJSON_IsFalse(tree)) text_add(text, "false");
    else text_add(text, "null");
}

cJSON *json_tree_get(const cJSON *object, const char *key) {
    if (!cJSON_IsObject(object)) return NULL;

    cJSON *found = NULL;
    for (cJSON *item = object->child; item; item = item->next)
        if (item->string[0] == key[0] && strcmp(item->string, key) == 0) found = item;
    return found;
}

void json_tree_set(cJSON *object, const char *key, cJSON *value) {
    if (!value) alloc_failed();

    cJSON *old = json_tree_get(object, key);
    if (!old) {
        cJSON_AddItemToObject(object, key, value);
        return;
    }

    /* The new item takes over the old one's key and place. */
    cJSON_free(value->string);
    value->string = old->string;
    old->string = NULL;
    cJSON_ReplaceItemViaPointer(object, old, value);
}

void json_tree_merge(cJSON *into, const cJSON *from, bool overwrite) {
    if (!cJSON_IsObject(into) || !cJSON_IsObject(from)) return;

    for (const cJSON *item = from->child; item; item = item->next) {
        if (!overwrite && json_tree_get(into, item->string)) continue;
        json_tree_set(into, item->string, cJSON_Duplicate(item, true));
    }
}

static bool is_python_non_finite(const char *text) {
    return same_text(text, "NaN") || same_text(text, "Infinity") || same_text(text, "-Infinity");
}

bool json_tree_number(const cJSON *item, double *value) {
    if (!cJSON_IsRaw(item)) return false;

    *value = strtod(item->valuestring, NULL);
    return is_json_number(item->valuestring) || is_python_non_finite(item->valuestring);
}
