#include "hierarchy.h"
#include "tracetop/base/units.h"
#include "tracetop/io/json_tree.h"
#include "tracetop/io/stream.h"

#include <inttypes.h>

enum { FILE_BYTES_LIMIT = 4 << 20 };

typedef struct {
    Hierarchy *hierarchy;
    const char *file;
    Text path;
    Error *error;
} Parser;

typedef bool (*ItemReader)(Parser *parser, const cJSON *item, void *context);

static bool wrong(Parser *parser, const char *cause, const char *subject) {
    return fail(parser->error, "%s: %s: %s%s%s%s", parser->file,
                parser->path.count ? text_str(&parser->path) : "<root>", subject ? "'" : "", subject ? subject : "",
                subject ? "' " : "", cause);
}

/* Reads `item` with `step` added to the path that errors name. */
static bool read_at(Parser *parser, const char *step, const cJSON *item, ItemReader read, void *context) {
    size_t length = parser->path.count;
    text_join(&parser->path, "/", step);
    bool ok = item ? read(parser, item, context) : wrong(parser, "is missing", NULL);
    parser->path.count = length;
    return ok;
}

static bool read_member(Parser *parser, const cJSON *object, const char *key, ItemReader read, void *context) {
    return read_at(parser, key, json_tree_get(object, key), read, context);
}

static bool read_optional(Parser *parser, const cJSON *object, const char *key, ItemReader read, void *context) {
    return !json_tree_get(object, key) || read_member(parser, object, key, read, context);
}

typedef struct {
    ItemReader read;
    void *context;
} Each;

static bool read_each(Parser *parser, const cJSON *array, void *context) {
    const Each *each = context;
    if (!cJSON_IsArray(array)) return wrong(parser, "must be an array", NULL);
    unsigned index = 0;
    for (const cJSON *item = array->child; item; item = item->next)
        if (!read_at(parser, label_format("%u", index++).text, item, each->read, each->context)) return false;
    return true;
}

/* A misspelt key would otherwise be dropped in silence. */
static bool expect_object(Parser *parser, const cJSON *object, const char *keys) {
    if (!cJSON_IsObject(object)) return wrong(parser, "must be an object", NULL);
    for (const cJSON *member = object->child; member; member = member->next) {
        bool known = strcmp(member->string, "comment") == 0;
        for (Slice rest = slice_of(keys), key; slice_split(&rest, ' ', &key);) known |= slice_is(key, member->string);
        if (known) continue;
        wrong(parser, "is no key here", member->string);
        return fail(parser->error, "%s; the keys are: %s", parser->error->message, keys);
    }
    return true;
}

static bool read_text(Parser *parser, const cJSON *item, void *text) {
    if (!cJSON_IsString(item) || !*item->valuestring) return wrong(parser, "must be a string that is not empty", NULL);
    *(const char **)text = strings_keep(&parser->hierarchy->texts, item->valuestring);
    return true;
}

static bool read_number(Parser *parser, const cJSON *item, void *number) {
    *(double *)number = item->valuedouble;
    return cJSON_IsNumber(item) || wrong(parser, "must be a number", NULL);
}

static bool read_node(Parser *parser, const cJSON *node, void *context) {
    Hierarchy *hierarchy = parser->hierarchy;
    uint32_t parent = *(const uint32_t *)context, number = (uint32_t)hierarchy->categories.count, depth = 0;
    const char *name = NULL;
    if (cJSON_IsString(node) ? !read_text(parser, node, (void *)&name)
                             : !expect_object(parser, node, "name children") ||
                                   !read_member(parser, node, "name", read_text, (void *)&name))
        return false;
    for (uint32_t above = parent; above != NONE; above = hierarchy->categories.at[above].parent) depth++;
    if (depth >= HIERARCHY_DEPTH_LIMIT || number >= CATEGORY_LIMIT)
        return wrong(parser, "is past the limit of 64 levels or 4096 categories", name);
    if (intern_text(&hierarchy->names, name) != number + 1) return wrong(parser, "is in the tree twice", name);
    vec_push(&hierarchy->categories, (Category){.parent = parent, .group = NONE});
    bool ok = read_optional(parser, node, "children", read_each, &(Each){read_node, &number});
    hierarchy->categories.at[number].end = (uint32_t)hierarchy->categories.count;
    return ok;
}

static bool read_category(Parser *parser, const cJSON *item, void *category) {
    const char *name = NULL;
    return read_text(parser, item, (void *)&name) &&
           ((*(uint32_t *)category = category_named(parser->hierarchy, name)) != NONE ||
            wrong(parser, "is not in the tree", name));
}

static bool read_group_member(Parser *parser, const cJSON *item, void *context) {
    Hierarchy *hierarchy = parser->hierarchy;
    uint32_t number = NONE;
    (void)context;
    if (!read_category(parser, item, &number)) return false;
    Category *category = &hierarchy->categories.at[number];
    if (category->parent != hierarchy->grouped)
        return wrong(parser, "is not a child of the groups' parent", item->valuestring);
    if (category->group != NONE) return wrong(parser, "is in two groups", item->valuestring);
    category->group = (uint32_t)hierarchy->groups.count - 1;
    return true;
}

static bool read_group(Parser *parser, const cJSON *group, void *context) {
    const char *name = NULL;
    if (!expect_object(parser, group, "name members") || !read_member(parser, group, "name", read_text, (void *)&name))
        return false;
    vec_push(&parser->hierarchy->groups, name);
    return read_member(parser, group, "members", read_each, &(Each){read_group_member, context});
}

static bool read_groups(Parser *parser, const cJSON *groups, void *context) {
    Hierarchy *hierarchy = parser->hierarchy;
    return expect_object(parser, groups, "parent remainder list") &&
           read_member(parser, groups, "parent", read_category, &hierarchy->grouped) &&
           read_optional(parser, groups, "remainder", read_text, (void *)&hierarchy->remainder) &&
           read_member(parser, groups, "list", read_each, &(Each){read_group, context});
}

static void add_members(const Hierarchy *hierarchy, const char *group, IndexList *members) {
    for (uint32_t i = 0; i < hierarchy->categories.count; i++)
        if (hierarchy->categories.at[i].group != NONE &&
            same_text(hierarchy->groups.at[hierarchy->categories.at[i].group], group))
            vec_push(members, i);
}

static bool read_summand(Parser *parser, const cJSON *item, void *context) {
    IndexList *categories = context;
    size_t before = categories->count;
    uint32_t category = NONE;
    add_members(parser->hierarchy, cJSON_GetStringValue(item), categories);
    if (categories->count > before) return true;
    if (!read_category(parser, item, &category)) return false;
    vec_push(categories, category);
    return true;
}

static bool read_insight(Parser *parser, const cJSON *item, void *context) {
    (void)context;
    vec_push(&parser->hierarchy->insights, (Insight){0});
    Insight *insight = &vec_last(&parser->hierarchy->insights);
    return expect_object(parser, item, "name note sum") &&
           read_member(parser, item, "name", read_text, (void *)&insight->name) &&
           read_optional(parser, item, "note", read_text, (void *)&insight->note) &&
           read_member(parser, item, "sum", read_each, &(Each){read_summand, &insight->categories});
}

static bool read_pattern(Parser *parser, const cJSON *item, void *is_wrapper) {
    Hierarchy *hierarchy = parser->hierarchy;
    const char *name = NULL;
    if (!read_text(parser, item, (void *)&name)) return false;
    IndexList members = {0};
    add_members(hierarchy, name, &members);
    for (size_t i = 0; i <= members.count; i++) {
        const char *pattern = i < members.count ? category_name(hierarchy, members.at[i]) : name;
        if (*(const bool *)is_wrapper) vec_push(&hierarchy->wrappers, pattern);
        else vec_push(&hierarchy->outside, pattern);
    }
    vec_free(&members);
    return true;
}

static bool read_problem(Parser *parser, const cJSON *problem, void *context) {
    static const char *const keys[] = {"data_init",      "reference",     "gpu",         "last",
                                       "solution_first", "solution_last", "launch_first"};
    Hierarchy *hierarchy = parser->hierarchy;
    (void)context;
    bool ok = expect_object(
        parser, problem, "data_init reference gpu warn_above last solution_first solution_last launch_first outside");
    for (size_t part = 0; ok && part < COUNT_OF(keys); part++)
        ok = read_optional(parser, problem, keys[part], read_text, (void *)&hierarchy->parts[part]);
    return ok && read_optional(parser, problem, "warn_above", read_number, &hierarchy->warn_above) &&
           read_optional(parser, problem, "outside", read_each, &(Each){read_pattern, &(bool){false}});
}

static bool read_version(Parser *parser, const cJSON *item, void *context) {
    (void)context;
    return (cJSON_IsNumber(item) && item->valuedouble == HIERARCHY_VERSION) ||
           wrong(parser, "must be 1; a higher version needs a newer tracetop", NULL);
}

bool hierarchy_parse(Hierarchy *hierarchy, Slice text, const char *file, Error *error) {
    *hierarchy = (Hierarchy){.grouped = NONE,
                             .remainder = "(untracked)",
                             .warn_above = 10,
                             .parts = {"cpu_data_init", "cpu_reference_gemm", "gpu_kernel_execution", "post_problem",
                                       "solution_selection", "post_solution", "hip_initialization", "timing_overhead"}};
    char *copy = xstrndup(text.at, text.length);
    const char *stop = copy;
    cJSON *root = cJSON_ParseWithOpts(copy, &stop, true);
    uint64_t line = scan_count(slice_between(copy, stop), '\n') + 1;
    free(copy);
    if (!root)
        return fail(error, "%s:%" PRIu64 ": the hierarchy is not valid JSON; tracetop-formats(5) gives its form", file,
                    line);
    Parser parser = {.hierarchy = hierarchy, .file = file, .error = error};
    bool ok = expect_object(&parser, root, "version tree overhead groups insights wrappers problem") &&
              read_optional(&parser, root, "version", read_version, NULL) &&
              read_member(&parser, root, "tree", read_each, &(Each){read_node, &(uint32_t){NONE}}) &&
              read_optional(&parser, root, "overhead", read_text, (void *)&hierarchy->parts[PART_OVERHEAD]) &&
              read_optional(&parser, root, "groups", read_groups, NULL) &&
              read_optional(&parser, root, "insights", read_each, &(Each){read_insight, NULL}) &&
              read_optional(&parser, root, "wrappers", read_each, &(Each){read_pattern, &(bool){true}}) &&
              read_optional(&parser, root, "problem", read_problem, NULL);
    vec_free(&parser.path);
    cJSON_Delete(root);
    return ok;
}

bool hierarchy_load(Hierarchy *hierarchy, const char *path, Error *error) {
    if (!path) return hierarchy_parse(hierarchy, slice_of(TENSILE_HIERARCHY), "(built in)", error);
    *hierarchy = (Hierarchy){0};
    Source *source = source_open(path, NULL, error);
    if (!source) return false;
    Stream stream;
    stream_open(&stream, source, NULL);
    while (stream_unread(&stream).length <= FILE_BYTES_LIMIT && stream_refill(&stream)) {}
    bool ok = stream.ended ? hierarchy_parse(hierarchy, stream_unread(&stream), path, error)
                           : fail(error, "%s: a hierarchy may not be larger than the limit of 4 MiB", path);
    stream_close(&stream);
    source_free(source);
    return ok;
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

bool name_is_listed(const char *name, const char *const *list, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (ends_with(list[i], "*") ? strncmp(name, list[i], strlen(list[i]) - 1) == 0 : strcmp(name, list[i]) == 0)
            return true;
    return false;
}
