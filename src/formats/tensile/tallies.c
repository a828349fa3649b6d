/* The selected records, summed by site and by category. */
#include "tensile.h"

static bool cuts_children(const Selection *selection) {
    const Run *run = selection->run;
    if (!selection->filtered) return false;

    for (uint32_t span = 0; span < run->span_count; span++) {
        uint32_t parent = run->parent[span];
        if (parent == NONE || !bits_has(&selection->spans, parent)) continue;
        if (!bits_has(&selection->spans, span) && selected_duration(selection, span) > 0) return true;
    }
    return false;
}

Tallies tally_records(const Selection *selection) {
    const Run *run = selection->run;
    const Log *log = run->detail;
    Tallies tallies = {
        .of_site = xcalloc(run->sites.count, sizeof(Tally)),
        .of_category = xcalloc(log->hierarchy.categories.count, sizeof(Tally)),
        .partial = cuts_children(selection),
    };

    FOR_BITS (span, &selection->spans) {
        Tally *tally = &tallies.of_site[run->site[span]];

        if (!tally->count || run->duration[span] > run->duration[tally->slowest]) tally->slowest = span;
        tally->count++;
        tally->raw += selected_duration(selection, span);
        tally->self += selected_self(selection, span);
    }

    for (size_t site = 0; site < run->sites.count; site++) {
        const Kind *kind = &log->kinds.at[site];
        if (kind_is_known(kind)) tallies.of_category[kind->category] = tallies.of_site[site];
    }
    return tallies;
}

void tallies_free(Tallies *tallies) {
    free(tallies->of_site);
    free(tallies->of_category);
}

bool has_logged_root(const Run *run, const Tallies *tallies) {
    const Log *log = run->detail;

    for (uint32_t category = 0; category < log->hierarchy.categories.count; category++)
        if (category_is_root(&log->hierarchy, category) && tallies->of_category[category].raw > 0) return true;
    return false;
}

Wide estimated_wall(const Run *run, const Tallies *tallies) {
    const Log *log = run->detail;
    const Hierarchy *hierarchy = &log->hierarchy;
    Wide wall = 0;

    uint32_t category = 0;
    while (category < hierarchy->categories.count) {
        const Tally *tally = &tallies->of_category[category];

        wall += tally->raw;
        if (tally->count) category = category_end(hierarchy, category);
        else category++;
    }

    /* With a root logged, an unknown category lies somewhere inside it. */
    if (has_logged_root(run, tallies)) return wall;

    for (size_t site = 0; site < run->sites.count; site++) {
        const Kind *kind = &log->kinds.at[site];
        if (!kind_is_known(kind) && !kind->is_wrapper) wall += tallies->of_site[site].raw;
    }
    return wall;
}
