/* The part of JSON Schema that data/daisy.schema.json uses. */
#include "daisy.h"

#include <inttypes.h>

typedef struct {
    const cJSON *definitions;
    Text path;
    const char *file;
    Warnings *warnings; /* NULL while only testing an "if" */
    Strings reported;   /* paths, since two rules may ask for one member */
} Checker;

static bool check(Checker *checker, const cJSON *schema, const cJSON *value);

/* Always false. Takes over `cause`. */
static bool fault(Checker *checker, const char *member, char *cause) {
    size_t length = checker->path.count;
    if (member) text_printf(&checker->path, "/%s", member);
    if (checker->warnings && !strings_find(&checker->reported, text_slice(&checker->path))) {
        intern(&checker->reported, text_slice(&checker->path));
        warn(checker->warnings, WARN_SCHEMA, ((Location){.file = checker->file, .path = text_str(&checker->path)}),
             "%s", cause);
    }
    checker->path.count = length;
    free(cause);
    return false;
}

static bool wrong_value(Checker *checker, const cJSON *value, const char *rule, const cJSON *expected) {
    enum { SHOWN_BYTES = 60 };
    Text cause = {0};
    json_tree_write(&cause, value);
    cause.count = MIN(cause.count, SHOWN_BYTES);
    text_printf(&cause, " %s ", rule);
    if (cJSON_IsNumber(expected)) text_printf(&cause, "%g", expected->valuedouble);
    else json_tree_write(&cause, expected);
    return fault(checker, NULL, text_take(&cause));
}

static bool has_type(const cJSON *value, const cJSON *type) {
    for (const cJSON *one = type->child; one; one = one->next)
        if (has_type(value, one)) return true;
    const char *name = cJSON_GetStringValue(type);
    double number = 0;
    if (json_tree_number(value, &number))
        return same_text(name, "number") || (same_text(name, "integer") && isfinite(number) && number == floor(number));
    return !cJSON_IsRaw(value) && same_text(name, cJSON_IsObject(value)   ? "object"
                                                  : cJSON_IsArray(value)  ? "array"
                                                  : cJSON_IsString(value) ? "string"
                                                  : cJSON_IsBool(value)   ? "boolean"
                                                                          : "null");
}

static bool is_one_of(const cJSON *value, const cJSON *allowed) {
    for (const cJSON *one = allowed->child; one; one = one->next)
        if (cJSON_Compare(value, one, true)) return true;
    return false;
}

static bool check_below(Checker *checker, const char *step, const cJSON *schema, const cJSON *value) {
    size_t length = checker->path.count;
    text_printf(&checker->path, "/%s", step);
    bool ok = check(checker, schema, value);
    checker->path.count = length;
    return ok;
}

static bool check_required(Checker *checker, const cJSON *names, const cJSON *object, const char *because) {
    bool ok = true;
    for (const cJSON *name = names ? names->child : NULL; name; name = name->next)
        if (!json_tree_get(object, name->valuestring))
            ok = fault(checker, name->valuestring,
                       because ? xformat("is missing, and is required with %s", because) : xstrdup("is missing"));
    return ok;
}

/* Patterns are prefixes: "^text". */
static const cJSON *schema_of_member(const cJSON *schema, const char *name) {
    const cJSON *own = json_tree_get(json_tree_get(schema, "properties"), name),
                *patterns = json_tree_get(schema, "patternProperties");
    for (const cJSON *pattern = patterns ? patterns->child : NULL; pattern && !own; pattern = pattern->next)
        if (starts_with(name, pattern->string + 1)) own = pattern;
    return own ? own : json_tree_get(schema, "additionalProperties");
}

static bool check_object(Checker *checker, const cJSON *schema, const cJSON *object) {
    bool ok = check_required(checker, json_tree_get(schema, "required"), object, NULL);
    for (const cJSON *member = object->child; member; member = member->next) {
        const cJSON *rules = schema_of_member(schema, member->string);
        if (rules && json_tree_get(object, member->string) == member)
            ok &= check_below(checker, member->string, rules, member);
        ok &= check_required(checker, json_tree_get(json_tree_get(schema, "dependentRequired"), member->string), object,
                             member->string);
    }
    return ok;
}

static bool holds(Checker *checker, const cJSON *condition, const cJSON *value) {
    Warnings *warnings = checker->warnings;
    checker->warnings = NULL;
    bool result = check(checker, condition, value);
    checker->warnings = warnings;
    return result;
}

static bool check(Checker *checker, const cJSON *schema, const cJSON *value) {
    const cJSON *rule = json_tree_get(schema, "$ref");
    double number = 0;
    if (rule) return check(checker, json_tree_get(checker->definitions, base_name(rule->valuestring)), value);
    if ((rule = json_tree_get(schema, "type")) && !has_type(value, rule))
        return wrong_value(checker, value, "is not of type", rule);
    if ((rule = json_tree_get(schema, "const")) && !cJSON_Compare(value, rule, true))
        return wrong_value(checker, value, "is not", rule);
    if ((rule = json_tree_get(schema, "enum")) && !is_one_of(value, rule))
        return wrong_value(checker, value, "is not one of", rule);
    if ((rule = json_tree_get(schema, "minimum")) && json_tree_number(value, &number) && number < rule->valuedouble)
        return wrong_value(checker, value, "is less than", rule);
    bool ok = !cJSON_IsObject(value) || check_object(checker, schema, value);
    unsigned index = 0;
    if ((rule = json_tree_get(schema, "items")) && cJSON_IsArray(value))
        for (const cJSON *item = value->child; item; item = item->next)
            ok &= check_below(checker, label_format("%u", index++).text, rule, item);
    if ((rule = json_tree_get(schema, "allOf")))
        for (const cJSON *part = rule->child; part; part = part->next) ok &= check(checker, part, value);
    if ((rule = json_tree_get(schema, "if")) && holds(checker, rule, value))
        ok &= check(checker, json_tree_get(schema, "then"), value);
    return ok;
}

void schema_check_event(const cJSON *schema, const cJSON *event, uint64_t index, const char *file, Warnings *warnings) {
    Checker checker = {.definitions = json_tree_get(schema, "$defs"), .file = file, .warnings = warnings};
    text_printf(&checker.path, "traceEvents/%" PRIu64, index);
    check(&checker, json_tree_get(checker.definitions, "event"), event);
    vec_free(&checker.path);
    strings_free(&checker.reported);
}
