/* A hierarchy taken apart, so that categories can be added and moved, and put together again. */
#include "hierarchy.h"

/* In picoseconds. Python prints three decimals of a millisecond. */
enum { PYTHON_ROUNDING = 500000, CLIENT_ROUNDING = 1 };

typedef struct {
    const Outline *outline;
    const Hierarchy *old;
    Hierarchy *fresh;
    uint32_t *number; /* by entry */
} Renumbering;

int64_t category_rounding(const char *name) { return starts_with(name, "python_") ? PYTHON_ROUNDING : CLIENT_ROUNDING; }

OutlineEntry outline_entry(const char *name, uint32_t parent, Placement placement) {
    return (OutlineEntry){.name = name, .parent = parent, .placement = placement, .rounding = category_rounding(name)};
}

Outline hierarchy_outline(const Hierarchy *hierarchy) {
    Outline outline = {0};

    for (uint32_t number = 0; number < hierarchy->categories.count; number++) {
        const Category *category = &hierarchy->categories.at[number];
        vec_push(&outline, outline_entry(category_name(hierarchy, number), category->parent, category->placement));
    }
    return outline;
}

static void add_entries_below(Renumbering *renumbering, uint32_t above) {
    Hierarchy *fresh = renumbering->fresh;
    uint32_t parent = above == NONE ? NONE : renumbering->number[above];

    for (uint32_t i = 0; i < renumbering->outline->count; i++) {
        const OutlineEntry *entry = &renumbering->outline->at[i];
        if (entry->parent != above) continue;

        uint32_t number = (uint32_t)fresh->categories.count;
        uint32_t group = entry->placement == PLACED_AS_STATED ? renumbering->old->categories.at[i].group : NONE;

        renumbering->number[i] = number;
        intern_text(&fresh->names, entry->name);
        vec_push(&fresh->categories, (Category){.parent = parent, .group = group, .placement = entry->placement});

        add_entries_below(renumbering, i);
        fresh->categories.at[number].end = (uint32_t)fresh->categories.count;
    }
}

void hierarchy_rearrange(Hierarchy *hierarchy, const Outline *outline) {
    Hierarchy fresh = {0};
    uint32_t *number = xmalloc(outline->count, sizeof *number);
    add_entries_below(&(Renumbering){.outline = outline, .old = hierarchy, .fresh = &fresh, .number = number}, NONE);

    if (hierarchy->grouped != NONE) hierarchy->grouped = number[hierarchy->grouped];
    for (size_t i = 0; i < hierarchy->insights.count; i++) {
        IndexList *summands = &hierarchy->insights.at[i].categories;
        for (size_t k = 0; k < summands->count; k++) summands->at[k] = number[summands->at[k]];
    }

    strings_free(&hierarchy->names);
    vec_free(&hierarchy->categories);
    hierarchy->names = fresh.names;
    hierarchy->categories = fresh.categories;
    free(number);
}
