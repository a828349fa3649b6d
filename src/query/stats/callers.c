/* A tree turned upside down: each function with its callers below it. */
#include "tracetop/query/tree.h"

/* Inverting costs the nodes times this. */
enum { CALLER_LEVELS = 16 };

/* `children` maps (parent, label) to a node of `inverted`. */
static uint32_t caller_node(Tree *inverted, Map *children, uint32_t parent, const Node *caller) {
    uint32_t fresh = (uint32_t)inverted->nodes.count;
    uint32_t number = map_get_or_put(children, pair_key(parent, caller->label), fresh);
    if (number != fresh) return number;

    Node node = {.label = caller->label,
                 .parent = parent,
                 .span = caller->span,
                 .kind = NODE_CALLS,
                 .key = caller->key,
                 .stands_for_frames = caller->stands_for_frames};
    return tree_add(inverted, node);
}

static void add_figures(Node *node, const Node *callee) {
    node->calls += callee->calls;
    node->total += callee->total;
    node->self += callee->self;
    node->device += callee->device;
    node->approximate |= callee->approximate;
}

static void add_callers(Tree *inverted, Map *children, const Tree *tree, const Node *callee) {
    const Node *caller = callee;
    uint32_t number = NONE;

    for (int level = 0; level < CALLER_LEVELS; level++) {
        number = caller_node(inverted, children, number, caller);
        add_figures(&inverted->nodes.at[number], callee);

        if (caller->parent == NONE) break;
        caller = &tree->nodes.at[caller->parent];
    }
}

static Tree *invert(const Run *run, const Tree *tree) {
    Tree *inverted = xcalloc(1, sizeof *inverted);
    inverted->identity = tree->identity;
    inverted->wall = tree->wall;
    inverted->lacks_frames = tree->lacks_frames;

    Map children = {0};
    for (size_t i = 0; i < tree->nodes.count; i++) {
        const Node *node = &tree->nodes.at[i];
        if (node->kind == NODE_CALLS && !tree_node_is_rival(run, node)) add_callers(inverted, &children, tree, node);
    }

    map_free(&children);
    return inverted;
}

Table *callers_table(const Query *query, Error *error) {
    const Run *run = query->run;
    Tree *tree = tree_compute(query, error);
    if (!tree) return NULL;

    Tree *inverted = invert(run, tree);
    tree_free(tree);

    Table *table = tree_to_table(query, inverted);
    const char *caveat = run->ledger_walls.count > 1 ? " (first model only)" : "";
    table_note(table, "Each row's time, split by who called it%s.", caveat);

    const char *order = run_is_aggregated(run) ? "total_ns" : "self_ns";
    table_sort(table, table_column(table, order), false);
    return table;
}
