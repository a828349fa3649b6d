/* The hierarchy as a tree, with the time of the selected records. */
#include "tensile.h"
#include "tracetop/query/tree.h"

/* Smaller remainders are rounding. */
#define LEAST_REMAINDER (0.01 * TICKS_PER_MS)

enum { INFERRED_NAMED = 3 };

typedef struct {
    Run *run;
    const Log *log;
    const Tallies *tallies;
    Tree *tree;
    NodeKind absent; /* the kind of a parent with no records */
} PhaseTree;

static uint64_t records_below(const PhaseTree *phases, uint32_t category) {
    uint32_t end = category_end(&phases->log->hierarchy, category);
    uint64_t count = 0;

    for (uint32_t below = category + 1; below < end; below++) count += phases->tallies->of_category[below].count;
    return count;
}

static bool has_records(const PhaseTree *phases, uint32_t category) {
    return phases->tallies->of_category[category].count > 0 || records_below(phases, category) > 0;
}

/* Valid until the next node is added. */
static Node *node_at(PhaseTree *phases, uint32_t number) { return &phases->tree->nodes.at[number]; }

static uint32_t add_empty_node(PhaseTree *phases, const char *label, uint32_t parent, NodeKind kind) {
    Node node = {.label = run_intern(phases->run, label), .parent = parent, .kind = kind, .span = NONE};
    return tree_add(phases->tree, node);
}

static uint32_t add_calls_node(PhaseTree *phases, const char *label, uint32_t parent, const Tally *tally) {
    Node node = {
        .label = run_intern(phases->run, label),
        .parent = parent,
        .kind = NODE_CALLS,
        .span = tally->slowest,
        .calls = tally->count,
        .total = tally->raw,
        .self = tally->self,
    };
    return tree_add(phases->tree, node);
}

static Wide add_category(PhaseTree *phases, uint32_t category, uint32_t parent);

/* Adds those of the siblings from `first` to `end` that are in no group, and returns their time. */
static Wide add_ungrouped(PhaseTree *phases, uint32_t first, uint32_t end, uint32_t parent) {
    const Hierarchy *hierarchy = &phases->log->hierarchy;
    Wide sum = 0;

    for (uint32_t child = first; child < end; child = category_end(hierarchy, child)) {
        if (hierarchy->categories.at[child].group != NONE || !has_records(phases, child)) continue;
        sum += add_category(phases, child, parent);
    }
    return sum;
}

/* Adds the group's members under a heading, if any has records, and returns their time. */
static Wide add_group(PhaseTree *phases, uint32_t group, uint32_t parent) {
    const Hierarchy *hierarchy = &phases->log->hierarchy;
    uint32_t end = category_end(hierarchy, hierarchy->grouped);
    uint32_t heading = NONE;
    Wide sum = 0;

    for (uint32_t child = hierarchy->grouped + 1; child < end; child = category_end(hierarchy, child)) {
        if (hierarchy->categories.at[child].group != group || !has_records(phases, child)) continue;

        if (heading == NONE) heading = add_empty_node(phases, hierarchy->groups.at[group], parent, NODE_HEADING);
        sum += add_category(phases, child, heading);
    }

    if (heading != NONE) node_at(phases, heading)->total = sum;
    return sum;
}

/* Returns the children's time. */
static Wide add_children(PhaseTree *phases, uint32_t category, uint32_t node) {
    const Hierarchy *hierarchy = &phases->log->hierarchy;
    Wide sum = 0;

    if (category == hierarchy->grouped)
        for (uint32_t group = 0; group < hierarchy->groups.count; group++) sum += add_group(phases, group, node);

    return sum + add_ungrouped(phases, category + 1, category_end(hierarchy, category), node);
}

/* The category's time, less what it cost to time the records inside it. */
static Wide corrected_time(const PhaseTree *phases, uint32_t category) {
    long double records = (long double)records_below(phases, category);
    Wide overhead = (Wide)(records * phases->log->timer_overhead + 0.5L);

    return MAX(phases->tallies->of_category[category].raw - overhead, 0);
}

static void add_remainder(PhaseTree *phases, uint32_t category, uint32_t parent, Wide remainder) {
    const Hierarchy *hierarchy = &phases->log->hierarchy;
    bool is_leaf = category_end(hierarchy, category) == category + 1;
    if (is_leaf || (double)remainder <= LEAST_REMAINDER) return;

    const char *label = category == hierarchy->grouped ? hierarchy->remainder : UNTRACKED_LABEL;
    uint32_t node = add_empty_node(phases, label, parent, NODE_REMAINDER);
    node_at(phases, node)->total = remainder;
}

/* Adds the category and all below it, and returns its time. */
static Wide add_category(PhaseTree *phases, uint32_t category, uint32_t parent) {
    const char *name = category_name(&phases->log->hierarchy, category);
    const Tally *tally = &phases->tallies->of_category[category];

    if (!tally->count) {
        uint32_t node = add_empty_node(phases, name, parent, phases->absent);
        Wide below = add_children(phases, category, node);

        node_at(phases, node)->total = below;
        return below;
    }

    uint32_t node = add_calls_node(phases, name, parent, tally);
    Wide below = add_children(phases, category, node);
    if (phases->tallies->partial) return tally->raw;

    Wide total = corrected_time(phases, category);
    Wide remainder = MAX(total - below, 0);

    node_at(phases, node)->total = total;
    node_at(phases, node)->self = remainder;
    add_remainder(phases, category, node, remainder);
    return total;
}

static void add_unknown(PhaseTree *phases) {
    const Run *run = phases->run;
    bool follows_known = phases->tree->nodes.count > 0;
    uint32_t heading = NONE;

    for (size_t site = 0; site < run->sites.count; site++) {
        const Tally *tally = &phases->tallies->of_site[site];
        const Kind *kind = &phases->log->kinds.at[site];
        if (kind_is_known(kind) || !tally->count) continue;

        if (heading == NONE) {
            heading = add_empty_node(phases, "(unknown categories)", NONE, NODE_HEADING);
            node_at(phases, heading)->set_apart = follows_known;
        }

        add_calls_node(phases, run_text(run, run->sites.at[site].slot[SITE_NAME]), heading, tally);
        if (!kind->is_wrapper) node_at(phases, heading)->total += tally->raw;
    }
}

static Tree *hierarchy_tree(const Query *query, const Tallies *tallies) {
    const Log *log = query->run->detail;
    const Key *name = run_find_key(query->run, query->between_runs ? STABLE_NAME_KEY : "name");
    PhaseTree phases = {
        .run = query->run,
        .log = log,
        .tallies = tallies,
        .tree = xcalloc(1, sizeof(Tree)),
        .absent = selection_is_whole(query->selection) ? NODE_HEADING : NODE_ANCESTOR,
    };

    phases.tree->identity = (KeyList){.at = {name}, .count = 1};
    add_ungrouped(&phases, 0, (uint32_t)log->hierarchy.categories.count, NONE);
    add_unknown(&phases);
    return phases.tree;
}

Tree *phase_tree(const Query *query, Error *error) {
    const Selection *selection = query->selection;
    Tallies tallies = tally_records(selection);
    Tree *tree = query->group ? call_tree(query, error) : hierarchy_tree(query, &tallies);

    if (tree) {
        /* Scoped to a problem or a test, shares are of that. */
        bool is_scoped = selection_uses(selection, "problem") || selection_uses(selection, "test");
        Wide wall = is_scoped ? estimated_wall(query->run, &tallies) : selected_wall(selection);
        tree->wall = (long double)wall;
    }

    tallies_free(&tallies);
    return tree;
}

static void note_inferred_places(Table *table) {
    const Log *log = table->run->detail;
    const Hierarchy *hierarchy = &log->hierarchy;
    const Tree *tree = table->data;
    Bits named = bits_new((uint32_t)hierarchy->categories.count, false);
    Text list = {0};
    uint32_t count = 0;

    for (size_t row = 0; row < table->rows.count; row++) {
        const Node *node = &tree->nodes.at[table->rows.at[row]];
        uint32_t category = category_named(hierarchy, run_text(table->run, node->label));
        if (category == NONE || !category_is_inferred(hierarchy, category) || bits_has(&named, category)) continue;

        bits_add(&named, category);
        count++;
        if (count <= INFERRED_NAMED) text_join(&list, ", ", category_name(hierarchy, category));
    }

    if (count > INFERRED_NAMED) text_printf(&list, " and %u more", count - INFERRED_NAMED);
    if (count) table_note(table, "Places inferred from names and the order of records: %s.", text_str(&list));

    vec_free(&list);
    bits_free(&named);
}

Table *phase_table(const Query *query, Error *error) {
    Table *table = tree_table(query, error);

    if (table) note_inferred_places(table);
    return table;
}

/* What lies in no solution is nearly all of a log, and would push the solutions off the screen. */
Table *solutions_table(const Query *query, Error *error) {
    Table *table = phase_table(query, error);
    if (!table) return NULL;

    const Tree *tree = table->data;
    int64_t *weights = xmalloc(tree->nodes.count, sizeof *weights);
    for (size_t i = 0; i < tree->nodes.count; i++) {
        const Node *node = &tree->nodes.at[i];
        bool is_outside = same_text(run_text(table->run, node->label), "(no solution)");

        weights[i] = is_outside ? -1 : (int64_t)CLAMP(node->total, 0, INT64_MAX);
    }

    table_sort_by_weight(table, weights, "total_ns");
    free(weights);
    return table;
}
