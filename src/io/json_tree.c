#include "tracetop/io/json_tree.h"
#include "tracetop/base/number.h"
#include "tracetop/base/utf8.h"

static cJSON *build(JsonValue value, int depth, Text *scratch);

static cJSON *build_object(JsonValue value, int depth, Text *scratch) {
    cJSON *object = allocated(cJSON_CreateObject());
    Json json = json_enter(value, JSON_OBJECT);
    json.depth = depth;
    for (JsonMember member; json_member(&json, &member);) {
        cJSON *item = build(member.value, depth + 1, scratch);
        Slice key = json_unescape((JsonValue){member.key, JSON_STRING, true}, scratch);
        cJSON_AddItemToObject(object, key.at, item);
    }
    return object;
}

static cJSON *build(JsonValue value, int depth, Text *scratch) {
    if (value.type == JSON_OBJECT) return build_object(value, depth, scratch);
    if (value.type == JSON_STRING) return allocated(cJSON_CreateString(json_unescape(value, scratch).at));
    if (value.type == JSON_ARRAY) {
        cJSON *array = allocated(cJSON_CreateArray());
        JsonValue element;
        for (Json json = json_enter(value, JSON_ARRAY); json_element(&json) && json_value(&json, &element);)
            cJSON_AddItemToArray(array, build(element, depth + 1, scratch));
        return array;
    }
    if (json_is_null(value)) return allocated(cJSON_CreateNull());
    if (slice_is(value.text, "true") || slice_is(value.text, "false"))
        return allocated(cJSON_CreateBool(value.text.at[0] == 't'));
    scratch->count = 0;
    text_append(scratch, value.text);
    return allocated(cJSON_CreateRaw(text_str(scratch)));
}

cJSON *json_tree(JsonValue value) {
    Text scratch = {0};
    cJSON *tree = build(value, 0, &scratch);
    vec_free(&scratch);
    return tree;
}

static const char *past_digits(const char *at) {
    size_t digits = strspn(at, "0123456789");
    return digits ? at + digits : "!";
}

static bool is_json_number(const char *at) {
    at += *at == '-';
    at = *at == '0' ? at + 1 : past_digits(at);
    if (*at == '.') at = past_digits(at + 1);
    if (*at == 'e' || *at == 'E') at = past_digits(at + 1 + (at[1] == '-' || at[1] == '+'));
    return !*at;
}

void json_tree_write(Text *text, const cJSON *tree) {
    if (cJSON_IsObject(tree) || cJSON_IsArray(tree)) {
        text_char(text, cJSON_IsObject(tree) ? '{' : '[');
        for (const cJSON *item = tree->child; item; item = item->next) {
            if (cJSON_IsObject(tree)) {
                text_json_string(text, item->string);
                text_char(text, ':');
            }
            json_tree_write(text, item);
            if (item->next) text_char(text, ',');
        }
        text_char(text, cJSON_IsObject(tree) ? '}' : ']');
    } else if (cJSON_IsRaw(tree) && is_json_number(tree->valuestring)) {
        text_add(text, tree->valuestring);
    } else if (cJSON_IsRaw(tree) || cJSON_IsString(tree)) {
        text_json_string(text, tree->valuestring);
    } else {
        text_add(text, cJSON_IsTrue(tree) ? "true" : cJSON_IsFalse(tree) ? "false" : "null");
    }
}

cJSON *json_tree_get(const cJSON *object, const char *key) {
    cJSON *found = NULL;
    for (cJSON *item = cJSON_IsObject(object) ? object->child : NULL; item; item = item->next)
        if (strcmp(item->string, key) == 0) found = item;
    return found;
}

void json_tree_set(cJSON *object, const char *key, cJSON *value) {
    cJSON *old = json_tree_get(object, key);
    value = allocated(value);
    if (!old) {
        cJSON_AddItemToObject(object, key, value);
        return;
    }
    cJSON_free(value->string);
    value->string = old->string;
    old->string = NULL;
    cJSON_ReplaceItemViaPointer(object, old, value);
}

void json_tree_merge(cJSON *into, const cJSON *from, bool overwrite) {
    for (const cJSON *item = cJSON_IsObject(from) && cJSON_IsObject(into) ? from->child : NULL; item; item = item->next)
        if (overwrite || !json_tree_get(into, item->string))
            json_tree_set(into, item->string, cJSON_Duplicate(item, true));
}

bool json_tree_number(const cJSON *item, double *value) {
    if (!cJSON_IsRaw(item)) return false;
    const char *text = item->valuestring;
    *value = strtod(text, NULL);
    return is_json_number(text) || strcmp(text, "NaN") == 0 || strcmp(text + (*text == '-'), "Infinity") == 0;
}
