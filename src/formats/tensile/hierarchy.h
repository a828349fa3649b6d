/* The category tree of a timing log, with its display groups and insights. tracetop-formats(5) gives the file's form.
 */
#ifndef TRACETOP_FORMATS_TENSILE_HIERARCHY_H
#define TRACETOP_FORMATS_TENSILE_HIERARCHY_H

#include "tracetop/base/error.h"
#include "tracetop/base/strings.h"

enum { HIERARCHY_VERSION = 1, HIERARCHY_DEPTH_LIMIT = 64, CATEGORY_LIMIT = 4096 };

/* How a category came by its parent: the file says so, or it was inferred from the log. */
typedef enum { PLACED_AS_STATED, PLACED_BY_NAME, PLACED_BY_ORDER } Placement;

/* Categories are numbered in the order of the file, parents first, so a subtree is a range. */
typedef struct {
    uint32_t parent; /* or NONE */
    uint32_t end;    /* one past its last descendant */
    uint32_t group;  /* or NONE */
    Placement placement;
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

/* The parts whose times a problem keeps come first, and index arrays of this length. */
enum { TIMED_PARTS = PART_GPU + 1 };

/* Names, or prefixes that end in '*'. */
typedef VEC(const char *) Patterns;

#define UNTRACKED_LABEL "(untracked)"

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
    Patterns wrappers, outside;
} Hierarchy;

/* data/tensile-hierarchy.json, built in. */
extern const char TENSILE_HIERARCHY[];

/* `path` may be NULL for the built-in one. Free the hierarchy also after a failure. */
bool hierarchy_load(Hierarchy *hierarchy, const char *path, Error *error);
Hierarchy hierarchy_copy(const Hierarchy *hierarchy);
void hierarchy_free(Hierarchy *hierarchy);

static inline const char *category_name(const Hierarchy *hierarchy, uint32_t category) {
    return strings_text(&hierarchy->names, category + 1);
}

/* NONE for an unknown category. */
static inline uint32_t category_named(const Hierarchy *hierarchy, const char *name) {
    StrId id = strings_find(&hierarchy->names, slice_of(name));
    return id == NO_STR ? NONE : id - 1;
}

static inline uint32_t category_end(const Hierarchy *hierarchy, uint32_t category) {
    return hierarchy->categories.at[category].end;
}

static inline bool category_is_root(const Hierarchy *hierarchy, uint32_t category) {
    return hierarchy->categories.at[category].parent == NONE;
}

static inline bool category_is_inferred(const Hierarchy *hierarchy, uint32_t category) {
    return hierarchy->categories.at[category].placement != PLACED_AS_STATED;
}

/* 1 for a root, and 0 for NONE. */
uint32_t category_depth(const Hierarchy *hierarchy, uint32_t category);

bool patterns_match(const Patterns *patterns, const char *name);

/* How many ticks a printed time of the category may be from its true one. */
int64_t category_rounding(const char *name);

typedef struct {
    const char *name;
    uint32_t parent; /* any other entry, or NONE */
    Placement placement;
    int64_t rounding;
} OutlineEntry;

/* A hierarchy's categories by their numbers, and then any new ones. */
typedef VEC(OutlineEntry) Outline;

OutlineEntry outline_entry(const char *name, uint32_t parent, Placement placement);

/* Borrows the names. Release it with vec_free. */
Outline hierarchy_outline(const Hierarchy *hierarchy);

/* Gives the hierarchy the outline's tree. Every category's number may change, and the outline's names are spoilt. */
void hierarchy_rearrange(Hierarchy *hierarchy, const Outline *outline);

#endif
