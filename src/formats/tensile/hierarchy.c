#include "hierarchy.h"
#include "tracetop/base/units.h"
#include "tracetop/io/json_tree.h"
#include "tracetop/io/stream.h"

#include <inttypes.h>

enum { FILE_BYTES_LIMIT = 4 << 20 };

/* What holds where a file says nothing. */
static const Hierarchy DEFAULTS = {
    .grouped = NONE,
    .remainder = UNTRACKED_LABEL,
    .warn_above = 10,
    .parts =
        {
            [PART_DATA_INIT] = "cpu_data_init",
            [PART_REFERENCE] = "cpu_reference_gemm",
            [PART_GPU] = "gpu_kernel_execution",
            [PART_LAST] = "post_problem",
            [PART_SOLUTION_FIRST] = "solution_selection",
            [PART_SOLUTION_LAST] = "post_solution",
            [PART_LAUNCH_FIRST] = "hip_initialization",
            [PART_OVERHEAD] = "timing_overhead",
        },
};

typedef struct {
    Hierarchy *hierarchy;
    const char *file;
    Text path; /* to the item being read */
    Error *error;
} Parser;

typedef bool (*ItemReader)(Parser *parser, const cJSON *item, void *context);

/* Always false. `subject` may be NULL. */
static bool wrong(Parser *parser, const char *cause, const char *subject) {
    const char *path = parser->path.count ? text_str(&parser->path) : "<root>";

    if (subject) return fail(parser->error, "%s: %s: '%s' %s", parser->file, path, subject, cause);
    return fail(parser->error, "%s: %s: %s", parser->file, path, cause);
}

/* Reads `item` with `step` added to the path that errors name. */
static bool read_at(Parser *parser, const char *step, const cJSON *item, ItemReader read, void *context) {
    size_t length = parser->path.count;
    bool ok;

    text_join(&parser->path, "/", step);
    if (item) ok = read(parser, item, context);
    else ok = wrong(parser, "is missing", NULL);

    parser->path.count = length;
    return ok;
}

static bool read_member(Parser *parser, const cJSON *object, const char *key, ItemReader read, void *context) {
    return read_at(parser, key, json_tree_get(object, key), read, context);
}

static bool read_optional(Parser *parser, const cJSON *object, const char *key, ItemReader read, void *context) {
    if (!json_tree_get(object, key)) return true;
    return read_member(parser, object, key, read, context);
}

/* The context of read_each: how to read an array's items. */
typedef struct {
    ItemReader read;
    void *context;
} Each;

static bool read_each(Parser *parser, const cJSON *array, void *context) {
    const Each *each = context;
    if (!cJSON_IsArray(array)) return wrong(parser, "must be an array", NULL);

    unsigned index = 0;
    for (const cJSON *item = array->child; item; item = item->next) {
        Label step = label_format("%u", index);
        if (!read_at(parser, step.text, item, each->read, each->context)) return false;
        index++;
    }
    return true;
}

static bool has_word(const char *words, const char *wanted) {
    Slice rest = slice_of(words);
    Slice word;

    while (slice_split(&rest, ' ', &word))
        if (slice_is(word, wanted)) return true;
    return false;
}

/* A misspelt key would otherwise be dropped in silence. */
static bool expect_object(Parser *parser, const cJSON *object, const char *keys) {
    if (!cJSON_IsObject(object)) return wrong(parser, "must be an object", NULL);

    for (const cJSON *member = object->child; member; member = member->next) {
        if (same_text(member->string, "comment") || has_word(keys, member->string)) continue;

        char *cause = xformat("is no key here; the keys are: %s", keys);
        wrong(parser, cause, member->string);
        free(cause);
        return false;
    }
    return true;
}

static bool read_text(Parser *parser, const cJSON *item, void *context) {
    const char **text = (const char **)context;
    if (!cJSON_IsString(item) || !*item->valuestring) return wrong(parser, "must be a string that is not empty", NULL);

    *text = strings_keep(&parser->hierarchy->texts, item->valuestring);
    return true;
}

static bool read_number(Parser *parser, const cJSON *item, void *context) {
    double *number = context;
    if (!cJSON_IsNumber(item)) return wrong(parser, "must be a number", NULL);

    *number = item->valuedouble;
    return true;
}

static bool read_name(Parser *parser, const cJSON *object, const char **name) {
    return read_member(parser, object, "name", read_text, (void *)name);
}

static bool read_optional_text(Parser *parser, const cJSON *object, const char *key, const char **text) {
    return read_optional(parser, object, key, read_text, (void *)text);
}

/* A leaf may be written as its name alone. */
static bool read_node_name(Parser *parser, const cJSON *node, const char **name) {
    if (cJSON_IsString(node)) return read_text(parser, node, (void *)name);
    return expect_object(parser, node, "name children") && read_name(parser, node, name);
}

static bool read_node(Parser *parser, const cJSON *node, void *context) {
    Hierarchy *hierarchy = parser->hierarchy;
    const uint32_t *parent = context;
    uint32_t number = (uint32_t)hierarchy->categories.count;
    const char *name = NULL;

    if (!read_node_name(parser, node, &name)) return false;
    if (category_depth(hierarchy, *parent) >= HIERARCHY_DEPTH_LIMIT || number >= CATEGORY_LIMIT)
        return wrong(parser, "is past the limit of 64 levels or 4096 categories", name);
    if (category_named(hierarchy, name) != NONE) return wrong(parser, "is in the tree twice", name);

    intern_text(&hierarchy->names, name);
    vec_push(&hierarchy->categories, (Category){.parent = *parent, .group = NONE});

    bool ok = read_optional(parser, node, "children", read_each, &(Each){read_node, &number});
    hierarchy->categories.at[number].end = (uint32_t)hierarchy->categories.count;
    return ok;
}

static bool read_category(Parser *parser, const cJSON *item, void *context) {
    uint32_t *category = context;
    const char *name = NULL;
    if (!read_text(parser, item, (void *)&name)) return false;

    *category = category_named(parser->hierarchy, name);
    if (*category == NONE) return wrong(parser, "is not in the tree", name);
    return true;
}

static bool read_group_member(Parser *parser, const cJSON *item, void *context) {
    Hierarchy *hierarchy = parser->hierarchy;
    const uint32_t *group = context;
    uint32_t number = NONE;
    if (!read_category(parser, item, &number)) return false;

    Category *category = &hierarchy->categories.at[number];
    if (category->parent != hierarchy->grouped)
        return wrong(parser, "is not a child of the groups' parent", item->valuestring);
    if (category->group != NONE) return wrong(parser, "is in two groups", item->valuestring);

    category->group = *group;
    return true;
}

static bool read_group(Parser *parser, const cJSON *group, void *context) {
    Hierarchy *hierarchy = parser->hierarchy;
    uint32_t number = (uint32_t)hierarchy->groups.count;
    const char *name = NULL;
    (void)context;

    if (!expect_object(parser, group, "name members") || !read_name(parser, group, &name)) return false;

    vec_push(&hierarchy->groups, name);
    return read_member(parser, group, "members", read_each, &(Each){read_group_member, &number});
}

static bool read_groups(Parser *parser, const cJSON *groups, void *context) {
    Hierarchy *hierarchy = parser->hierarchy;
    (void)context;

    return expect_object(parser, groups, "parent remainder list") &&
           read_member(parser, groups, "parent", read_category, &hierarchy->grouped) &&
           read_optional_text(parser, groups, "remainder", &hierarchy->remainder) &&
           read_member(parser, groups, "list", read_each, &(Each){read_group, NULL});
}

static bool is_in_group(const Hierarchy *hierarchy, uint32_t category, const char *name) {
    uint32_t group = hierarchy->categories.at[category].group;
    return group != NONE && same_text(hierarchy->groups.at[group], name);
}

/* The name of a group, or else of a category. */
static bool read_summand(Parser *parser, const cJSON *item, void *context) {
    const Hierarchy *hierarchy = parser->hierarchy;
    const char *name = cJSON_GetStringValue(item);
    IndexList *categories = context;
    size_t before = categories->count;

    for (uint32_t member = 0; member < hierarchy->categories.count; member++)
        if (is_in_group(hierarchy, member, name)) vec_push(categories, member);
    if (categories->count > before) return true;

    uint32_t category = NONE;
    if (!read_category(parser, item, &category)) return false;

    vec_push(categories, category);
    return true;
}

static bool read_insight(Parser *parser, const cJSON *item, void *context) {
    Hierarchy *hierarchy = parser->hierarchy;
    (void)context;

    vec_push(&hierarchy->insights, (Insight){0});
    Insight *insight = &vec_last(&hierarchy->insights);

    return expect_object(parser, item, "name note sum") && read_name(parser, item, &insight->name) &&
           read_optional_text(parser, item, "note", &insight->note) &&
           read_member(parser, item, "sum", read_each, &(Each){read_summand, &insight->categories});
}

/* The name of a group also stands for its members. */
static bool read_pattern(Parser *parser, const cJSON *item, void *context) {
    Hierarchy *hierarchy = parser->hierarchy;
    Patterns *patterns = context;
    const char *name = NULL;
    if (!read_text(parser, item, (void *)&name)) return false;

    for (uint32_t member = 0; member < hierarchy->categories.count; member++)
        if (is_in_group(hierarchy, member, name))
            vec_push(patterns, strings_keep(&hierarchy->texts, category_name(hierarchy, member)));
    vec_push(patterns, name);
    return true;
}

static bool read_problem(Parser *parser, const cJSON *problem, void *context) {
    static const char keys[] =
        "data_init reference gpu warn_above last solution_first solution_last launch_first outside";
    Hierarchy *hierarchy = parser->hierarchy;
    const char **parts = hierarchy->parts;
    (void)context;

    return expect_object(parser, problem, keys) &&
           read_optional_text(parser, problem, "data_init", &parts[PART_DATA_INIT]) &&
           read_optional_text(parser, problem, "reference", &parts[PART_REFERENCE]) &&
           read_optional_text(parser, problem, "gpu", &parts[PART_GPU]) &&
           read_optional_text(parser, problem, "last", &parts[PART_LAST]) &&
           read_optional_text(parser, problem, "solution_first", &parts[PART_SOLUTION_FIRST]) &&
           read_optional_text(parser, problem, "solution_last", &parts[PART_SOLUTION_LAST]) &&
           read_optional_text(parser, problem, "launch_first", &parts[PART_LAUNCH_FIRST]) &&
           read_optional(parser, problem, "warn_above", read_number, &hierarchy->warn_above) &&
           read_optional(parser, problem, "outside", read_each, &(Each){read_pattern, &hierarchy->outside});
}

static bool read_version(Parser *parser, const cJSON *item, void *context) {
    (void)context;

    if (cJSON_IsNumber(item) && item->valuedouble == HIERARCHY_VERSION) return true;
    return wrong(parser, "must be 1; a higher version needs a newer tracetop", NULL);
}

static bool read_root(Parser *parser, const cJSON *root) {
    Hierarchy *hierarchy = parser->hierarchy;
    uint32_t no_parent = NONE;

    return expect_object(parser, root, "version tree overhead groups insights wrappers problem") &&
           read_optional(parser, root, "version", read_version, NULL) &&
           read_member(parser, root, "tree", read_each, &(Each){read_node, &no_parent}) &&
           read_optional_text(parser, root, "overhead", &hierarchy->parts[PART_OVERHEAD]) &&
           read_optional(parser, root, "groups", read_groups, NULL) &&
           read_optional(parser, root, "insights", read_each, &(Each){read_insight, NULL}) &&
           read_optional(parser, root, "wrappers", read_each, &(Each){read_pattern, &hierarchy->wrappers}) &&
           read_optional(parser, root, "problem", read_problem, NULL);
}

/* NULL on failure. */
static cJSON *parse_json(Slice text, const char *file, Error *error) {
    char *copy = xstrndup(text.at, text.length);
    const char *stop = copy;
    cJSON *root = cJSON_ParseWithOpts(copy, &stop, true);

    if (!root) {
        uint64_t line = scan_count(slice_between(copy, stop), '\n') + 1;
        error_set(error, ERROR_FAILED,
                  "%s:%" PRIu64 ": the hierarchy is not valid JSON; tracetop-formats(5) gives its form", file, line);
    }

    free(copy);
    return root;
}

static bool parse_hierarchy(Hierarchy *hierarchy, Slice text, const char *file, Error *error) {
    cJSON *root = parse_json(text, file, error);
    if (!root) return false;

    Parser parser = {.hierarchy = hierarchy, .file = file, .error = error};
    bool ok = read_root(&parser, root);

    vec_free(&parser.path);
    cJSON_Delete(root);
    return ok;
}

static bool parse_stream(Hierarchy *hierarchy, Stream *stream, const char *file, Error *error) {
    while (stream_unread(stream).length <= FILE_BYTES_LIMIT)
        if (!stream_refill(stream)) break;

    if (!stream->ended) return fail(error, "%s: a hierarchy may not be larger than the limit of 4 MiB", file);
    return parse_hierarchy(hierarchy, stream_unread(stream), file, error);
}

bool hierarchy_load(Hierarchy *hierarchy, const char *path, Error *error) {
    *hierarchy = DEFAULTS;
    if (!path) return parse_hierarchy(hierarchy, slice_of(TENSILE_HIERARCHY), "(built in)", error);

    Source *source = source_open(path, NULL, error);
    if (!source) return false;

    Stream stream;
    stream_open(&stream, source, NULL);
    bool ok = parse_stream(hierarchy, &stream, path, error);

    stream_close(&stream);
    source_free(source);
    return ok;
}

static void keep_texts(Hierarchy *hierarchy, const char **texts, size_t count) {
    for (size_t i = 0; i < count; i++) texts[i] = strings_keep(&hierarchy->texts, texts[i]);
}

Hierarchy hierarchy_copy(const Hierarchy *hierarchy) {
    Hierarchy copy = *hierarchy;
    copy.names = strings_copy(&hierarchy->names);
    copy.texts = (Strings){0};
    vec_unshare(&copy.categories);
    vec_unshare(&copy.groups);
    vec_unshare(&copy.insights);
    vec_unshare(&copy.wrappers);
    vec_unshare(&copy.outside);

    keep_texts(&copy, &copy.remainder, 1);
    keep_texts(&copy, copy.groups.at, copy.groups.count);
    keep_texts(&copy, copy.parts, PARTS);
    keep_texts(&copy, copy.wrappers.at, copy.wrappers.count);
    keep_texts(&copy, copy.outside.at, copy.outside.count);

    for (size_t i = 0; i < copy.insights.count; i++) {
        Insight *insight = &copy.insights.at[i];
        keep_texts(&copy, &insight->name, 1);
        keep_texts(&copy, &insight->note, 1);
        vec_unshare(&insight->categories);
    }
    return copy;
}

void hierarchy_free(Hierarchy *hierarchy) {
    for (size_t i = 0; i < hierarchy->insights.count; i++) vec_free(&hierarchy->insights.at[i].categories);

    vec_free(&hierarchy->insights);
    vec_free(&hierarchy->categories);
    vec_free(&hierarchy->groups);
    vec_free(&hierarchy->wrappers);
    vec_free(&hierarchy->outside);
    strings_free(&hierarchy->names);
    strings_free(&hierarchy->texts);
}

uint32_t category_depth(const Hierarchy *hierarchy, uint32_t category) {
    uint32_t depth = 0;

    for (; category != NONE; category = hierarchy->categories.at[category].parent) depth++;
    return depth;
}

static bool pattern_matches_name(const char *pattern, const char *name) {
    if (ends_with(pattern, "*")) return strncmp(name, pattern, strlen(pattern) - 1) == 0;
    return strcmp(name, pattern) == 0;
}

bool patterns_match(const Patterns *patterns, const char *name) {
    for (size_t i = 0; i < patterns->count; i++)
        if (pattern_matches_name(patterns->at[i], name)) return true;
    return false;
}
