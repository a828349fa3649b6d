#include "tensile.h"
#include "tracetop/query/tree.h"

/* Smaller remainders are rounding. */
#define LEAST_REMAINDER (0.01 * TICKS_PER_MS)

Tallies tally_records(const Selection *selection) {
    const Run *run = selection->run;
    const Log *log = run->detail;
    Tallies tallies = {xcalloc(run->sites.count, sizeof(Tally)),
                       xcalloc(log->hierarchy.categories.count, sizeof(Tally)), false};
    FOR_BITS (span, &selection->spans) {
        Tally *tally = &tallies.of_site[run->site[span]];
        if (!tally->count++ || run->duration[span] > run->duration[tally->slowest]) tally->slowest = span;
        tally->raw += selected_duration(selection, span);
        tally->self += selected_self(selection, span);
    }
    for (uint32_t span = 0; selection->filtered && !tallies.partial && span < run->span_count; span++) {
        uint32_t parent = run->parent[span];
        tallies.partial = parent != NONE && bits_has(&selection->spans, parent) && !bits_has(&selection->spans, span) &&
                          selected_duration(selection, span) > 0;
    }
    for (size_t site = 0; site < run->sites.count; site++)
        if (log->kinds.at[site].category != NONE)
            tallies.of_category[log->kinds.at[site].category] = tallies.of_site[site];
    return tallies;
}

void tallies_free(Tallies *tallies) {
    free(tallies->of_site);
    free(tallies->of_category);
}

Wide estimated_wall(const Run *run, const Tallies *tallies) {
    const Log *log = run->detail;
    const Hierarchy *hierarchy = &log->hierarchy;
    Wide wall = 0, of_roots = 0;
    for (uint32_t category = 0; category < hierarchy->categories.count;) {
        const Tally *tally = &tallies->of_category[category];
        wall += tally->raw;
        if (hierarchy->categories.at[category].parent == NONE) of_roots += tally->raw;
        category = tally->count ? hierarchy->categories.at[category].end : category + 1;
    }
    /* With a root logged, an unknown category lies somewhere inside it. */
    for (size_t site = 0; !of_roots && site < run->sites.count; site++)
        if (log->kinds.at[site].category == NONE && !log->kinds.at[site].is_wrapper) wall += tallies->of_site[site].raw;
    return wall;
}

typedef struct {
    Run *run;
    const Log *log;
    Tallies tallies;
    Tree *tree;
    NodeKind absent; /* the kind of a parent with no records */
} PhaseTree;

static uint64_t records_within(const PhaseTree *builder, uint32_t from, uint32_t end) {
    uint64_t count = 0;
    for (; from < end; from++) count += builder->tallies.of_category[from].count;
    return count;
}

static uint32_t add_node(PhaseTree *builder, const char *label, uint32_t parent, NodeKind kind, const Tally *tally) {
    return tree_add(builder->tree, (Node){.label = run_intern(builder->run, label),
                                          .parent = parent,
                                          .kind = kind,
                                          .span = tally ? tally->slowest : NONE,
                                          .calls = tally ? tally->count : 0,
                                          .total = tally ? tally->raw : 0,
                                          .self = tally ? tally->self : 0});
}

static Wide add_category(PhaseTree *builder, uint32_t category, uint32_t parent);

/* Adds the children of `category` (NONE for the roots) that are in `group`, and returns their time. */
static Wide add_children(PhaseTree *builder, uint32_t category, uint32_t group, uint32_t node) {
    const Hierarchy *hierarchy = &builder->log->hierarchy;
    uint32_t end = category == NONE ? (uint32_t)hierarchy->categories.count : hierarchy->categories.at[category].end,
             heading = node;
    Wide sum = 0;
    for (uint32_t child = category + 1; child < end; child = hierarchy->categories.at[child].end) {
        if (hierarchy->categories.at[child].group != group ||
            !records_within(builder, child, hierarchy->categories.at[child].end))
            continue;
        if (group != NONE && heading == node)
            heading = add_node(builder, hierarchy->groups.at[group], node, NODE_HEADING, NULL);
        sum += add_category(builder, child, heading);
    }
    if (heading != node) builder->tree->nodes.at[heading].total = sum;
    return sum;
}

static Wide add_category(PhaseTree *builder, uint32_t category, uint32_t parent) {
    const Hierarchy *hierarchy = &builder->log->hierarchy;
    const Tally *tally = &builder->tallies.of_category[category];
    uint32_t end = hierarchy->categories.at[category].end;
    uint32_t number = add_node(builder, category_name(hierarchy, category), parent,
                               tally->count ? NODE_CALLS : builder->absent, tally->count ? tally : NULL);
    Wide below = 0;
    for (uint32_t group = 0; category == hierarchy->grouped && group < hierarchy->groups.count; group++)
        below += add_children(builder, category, group, number);
    below += add_children(builder, category, NONE, number);
    Node *node = &builder->tree->nodes.at[number];
    if (!tally->count) return node->total = below;
    if (builder->tallies.partial) return node->total;
    Wide overhead =
        (Wide)((long double)records_within(builder, category + 1, end) * builder->log->timer_overhead + 0.5L);
    Wide total = node->total = MAX(tally->raw - overhead, 0), remainder = node->self = MAX(total - below, 0);
    if (end > category + 1 && (double)remainder > LEAST_REMAINDER) {
        uint32_t row = add_node(builder, category == hierarchy->grouped ? hierarchy->remainder : "(untracked)", number,
                                NODE_REMAINDER, NULL);
        builder->tree->nodes.at[row].total = remainder;
    }
    return total;
}

static void add_unknown(PhaseTree *builder) {
    uint32_t heading = NONE;
    for (size_t site = 0; site < builder->run->sites.count; site++) {
        const Tally *tally = &builder->tallies.of_site[site];
        const Kind *kind = &builder->log->kinds.at[site];
        if (kind->category != NONE || !tally->count) continue;
        if (heading == NONE) heading = add_node(builder, "(unknown categories)", NONE, NODE_HEADING, NULL);
        add_node(builder, run_text(builder->run, builder->run->sites.at[site].slot[SITE_NAME]), heading, NODE_CALLS,
                 tally);
        builder->tree->nodes.at[heading].total += kind->is_wrapper ? 0 : tally->raw;
        builder->tree->nodes.at[heading].set_apart = heading > 0;
    }
}

Tree *phase_tree(const Query *query, Error *error) {
    const Selection *selection = query->selection;
    PhaseTree builder = {.run = query->run,
                         .log = query->run->detail,
                         .tree = query->group ? call_tree(query, error) : xcalloc(1, sizeof(Tree)),
                         .absent = selection_is_whole(selection) ? NODE_HEADING : NODE_ANCESTOR};
    if (!builder.tree) return NULL;

    builder.tallies = tally_records(selection);
    if (!query->group) {
        builder.tree->identity =
            (KeyList){{run_find_key(query->run, query->between_runs ? STABLE_NAME_KEY : "name")}, 1};
        add_children(&builder, NONE, NONE, NONE);
        add_unknown(&builder);
    }

    /* Scoped to a problem, shares are of that problem. */
    bool is_scoped = selection_uses(selection, "problem");
    builder.tree->wall =
        (long double)(is_scoped ? estimated_wall(query->run, &builder.tallies) : selected_wall(selection));
    tallies_free(&builder.tallies);
    return builder.tree;
}
