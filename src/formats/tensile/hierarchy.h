/* The category tree of a timing log, with its display groups and insights. tracetop-formats(5) gives the file's form.
 */
#ifndef TRACETOP_FORMATS_TENSILE_HIERARCHY_H
#define TRACETOP_FORMATS_TENSILE_HIERARCHY_H

#include "tracetop/base/error.h"
#include "tracetop/base/strings.h"

enum { HIERARCHY_VERSION = 1, HIERARCHY_DEPTH_LIMIT = 64, CATEGORY_LIMIT = 4096 };

/* Categories are numbered in the order of the file, parents first, so a subtree is a range. */
typedef struct {
    uint32_t parent, end;
    uint32_t group; /* or NONE */
} Category;

typedef struct {
    const char *name, *note;
    IndexList categories;
} Insight;

/* The categories with a part in a problem, by name, since they need not be in the tree. */
typedef enum {
    PART_DATA_INIT,
    PART_REFERENCE,
    PART_GPU,
    PART_LAST,
    PART_SOLUTION_FIRST,
    PART_SOLUTION_LAST,
    PART_LAUNCH_FIRST,
    PART_OVERHEAD,
    PARTS
} Part;
enum { TIMED_PARTS = PART_GPU + 1 };

typedef struct {
    Strings names; /* a category's id is its number plus 1 */
    VEC(Category) categories;
    Strings texts;
    uint32_t grouped; /* the category whose children are shown in groups, or NONE */
    const char *remainder;
    VEC(const char *) groups;
    VEC(Insight) insights;
    const char *parts[PARTS];
    double warn_above;
    VEC(const char *) wrappers, outside; /* names, or prefixes that end in '*' */
} Hierarchy;

/* data/tensile-hierarchy.json, built in. */
extern const char TENSILE_HIERARCHY[];

/* `path` may be NULL for the built-in one. Free the hierarchy also after a failure. */
bool hierarchy_load(Hierarchy *hierarchy, const char *path, Error *error);
bool hierarchy_parse(Hierarchy *hierarchy, Slice text, const char *file, Error *error);
void hierarchy_free(Hierarchy *hierarchy);

static inline const char *category_name(const Hierarchy *hierarchy, uint32_t category) {
    return strings_text(&hierarchy->names, category + 1);
}

/* NONE for an unknown category. */
static inline uint32_t category_named(const Hierarchy *hierarchy, const char *name) {
    return strings_find(&hierarchy->names, slice_of(name)) - 1;
}

bool name_is_listed(const char *name, const char *const *list, size_t count);

#endif
