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

/* Reports a fault at the current path. Only the first at each path counts. */
static void report(Checker *checker, const char *cause) {
    if (!checker->warnings || strings_find(&checker->reported, text_slice(&checker->path))) return;
    intern(&checker->reported, text_slice(&checker->path));

    Location where = {.file = checker->file, .path = text_str(&checker->path)};
    warn(checker->warnings, WARN_SCHEMA, where, "%s", cause);
}

/* Extends the path by one step. Returns what `leave` needs to undo that. */
static size_t enter(Checker *checker, const char *step) {
    size_t length = checker->path.count;
    text_char(&checker->path, '/');
    text_add(&checker->path, step);
    return length;
}

static void leave(Checker *checker, size_t length) { checker->path.count = length; }

/* `because` is the member that requires it, or NULL. */
static void report_missing(Checker *checker, const char *member, const char *because) {
    Text cause = {0};
    text_add(&cause, "is missing");
    if (because) text_printf(&cause, ", and is required with %s", because);

    size_t outside = enter(checker, member);
    report(checker, text_str(&cause));
    leave(checker, outside);

    vec_free(&cause);
}

/* Always false. */
static bool wrong_value(Checker *checker, const cJSON *value, const char *rule, const cJSON *expected) {
    enum { SHOWN_BYTES = 60 };
    Text cause = {0};

    json_tree_write(&cause, value);
    cause.count = MIN(cause.count, SHOWN_BYTES);

    text_printf(&cause, " %s ", rule);
    if (cJSON_IsNumber(expected)) text_printf(&cause, "%g", expected->valuedouble);
    else json_tree_write(&cause, expected);

    report(checker, text_str(&cause));
    vec_free(&cause);
    return false;
}

static bool is_of_type(const cJSON *value, const char *type) {
    double number = 0;
    if (json_tree_number(value, &number)) {
        bool is_whole = isfinite(number) && number == floor(number);
        return same_text(type, "number") || (is_whole && same_text(type, "integer"));
    }

    if (cJSON_IsRaw(value)) return false; /* any other bare word */
    if (cJSON_IsObject(value)) return same_text(type, "object");
    if (cJSON_IsArray(value)) return same_text(type, "array");
    if (cJSON_IsString(value)) return same_text(type, "string");
    if (cJSON_IsBool(value)) return same_text(type, "boolean");
    return same_text(type, "null");
}

/* `type` is a name or a list of them. */
static bool has_type(const cJSON *value, const cJSON *type) {
    for (const cJSON *one = type->child; one; one = one->next)
        if (has_type(value, one)) return true;
    return is_of_type(value, cJSON_GetStringValue(type));
}

static bool is_one_of(const cJSON *value, const cJSON *allowed) {
    for (const cJSON *one = allowed->child; one; one = one->next)
        if (cJSON_Compare(value, one, true)) return true;
    return false;
}

static bool is_less(const cJSON *value, const cJSON *minimum) {
    double number = 0;
    return json_tree_number(value, &number) && number < minimum->valuedouble;
}

/* The rules for the value itself, as far as the first that it breaks. */
static bool check_value(Checker *checker, const cJSON *schema, const cJSON *value) {
    const cJSON *type = json_tree_get(schema, "type");
    if (type && !has_type(value, type)) return wrong_value(checker, value, "is not of type", type);

    const cJSON *constant = json_tree_get(schema, "const");
    if (constant && !cJSON_Compare(value, constant, true)) return wrong_value(checker, value, "is not", constant);

    const cJSON *allowed = json_tree_get(schema, "enum");
    if (allowed && !is_one_of(value, allowed)) return wrong_value(checker, value, "is not one of", allowed);

    const cJSON *minimum = json_tree_get(schema, "minimum");
    if (minimum && is_less(value, minimum)) return wrong_value(checker, value, "is less than", minimum);
    return true;
}

static bool check_below(Checker *checker, const char *step, const cJSON *schema, const cJSON *value) {
    size_t outside = enter(checker, step);
    bool ok = check(checker, schema, value);

    leave(checker, outside);
    return ok;
}

static bool check_required(Checker *checker, const cJSON *names, const cJSON *object, const char *because) {
    if (!names) return true;

    bool ok = true;
    for (const cJSON *name = names->child; name; name = name->next) {
        if (json_tree_get(object, name->valuestring)) continue;

        report_missing(checker, name->valuestring, because);
        ok = false;
    }
    return ok;
}

/* Patterns are prefixes: "^text". */
static const cJSON *matching_pattern(const cJSON *patterns, const char *name) {
    if (!patterns) return NULL;

    for (const cJSON *pattern = patterns->child; pattern; pattern = pattern->next)
        if (starts_with(name, pattern->string + strlen("^"))) return pattern;
    return NULL;
}

static const cJSON *schema_of_member(const cJSON *schema, const char *name) {
    const cJSON *rules = json_tree_get(json_tree_get(schema, "properties"), name);

    if (!rules) rules = matching_pattern(json_tree_get(schema, "patternProperties"), name);
    if (!rules) rules = json_tree_get(schema, "additionalProperties");
    return rules;
}

static bool check_member(Checker *checker, const cJSON *schema, const cJSON *object, const cJSON *member) {
    const cJSON *rules = schema_of_member(schema, member->string);
    if (!rules) return true;

    bool is_overridden = json_tree_get(object, member->string) != member;
    if (is_overridden) return true;
    return check_below(checker, member->string, rules, member);
}

static bool check_members(Checker *checker, const cJSON *schema, const cJSON *value) {
    if (!cJSON_IsObject(value)) return true;

    const cJSON *dependencies = json_tree_get(schema, "dependentRequired");
    bool ok = check_required(checker, json_tree_get(schema, "required"), value, NULL);

    for (const cJSON *member = value->child; member; member = member->next) {
        const cJSON *companions = json_tree_get(dependencies, member->string);

        if (!check_member(checker, schema, value, member)) ok = false;
        if (!check_required(checker, companions, value, member->string)) ok = false;
    }
    return ok;
}

static bool check_items(Checker *checker, const cJSON *schema, const cJSON *value) {
    const cJSON *rules = json_tree_get(schema, "items");
    if (!rules || !cJSON_IsArray(value)) return true;

    bool ok = true;
    unsigned index = 0;
    for (const cJSON *item = value->child; item; item = item->next) {
        if (!check_below(checker, label_format("%u", index).text, rules, item)) ok = false;
        index++;
    }
    return ok;
}

static bool check_all_of(Checker *checker, const cJSON *schema, const cJSON *value) {
    const cJSON *parts = json_tree_get(schema, "allOf");
    if (!parts) return true;

    bool ok = true;
    for (const cJSON *part = parts->child; part; part = part->next)
        if (!check(checker, part, value)) ok = false;
    return ok;
}

/* Checks without reporting. */
static bool holds(Checker *checker, const cJSON *condition, const cJSON *value) {
    Warnings *warnings = checker->warnings;

    checker->warnings = NULL;
    bool result = check(checker, condition, value);
    checker->warnings = warnings;
    return result;
}

static bool check_conditional(Checker *checker, const cJSON *schema, const cJSON *value) {
    const cJSON *condition = json_tree_get(schema, "if");
    if (!condition || !holds(checker, condition, value)) return true;

    return check(checker, json_tree_get(schema, "then"), value);
}

static bool check(Checker *checker, const cJSON *schema, const cJSON *value) {
    const cJSON *reference = json_tree_get(schema, "$ref");
    if (reference) {
        const cJSON *definition = json_tree_get(checker->definitions, base_name(reference->valuestring));
        return check(checker, definition, value);
    }

    if (!check_value(checker, schema, value)) return false;

    /* All of these run, so that every fault is reported. */
    bool members_ok = check_members(checker, schema, value);
    bool items_ok = check_items(checker, schema, value);
    bool parts_ok = check_all_of(checker, schema, value);
    bool conditional_ok = check_conditional(checker, schema, value);
    return members_ok && items_ok && parts_ok && conditional_ok;
}

bool schema_check_event(const cJSON *schema, const cJSON *event, uint64_t index, const char *file, Warnings *warnings) {
    Checker checker = {.definitions = json_tree_get(schema, "$defs"), .file = file, .warnings = warnings};
    text_printf(&checker.path, "traceEvents/%" PRIu64, index);

    bool is_valid = check(&checker, json_tree_get(checker.definitions, "event"), event);

    vec_free(&checker.path);
    strings_free(&checker.reported);
    return is_valid;
}
