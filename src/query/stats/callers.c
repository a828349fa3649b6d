/* A tree turned upside down: each function with its callers below it. */
#include "tracetop/query/tree.h"

/* Inverting all would cost the nodes times the levels, so beyond a small tree only the rows that are open get theirs.
 */
enum { CALLER_LEVELS = 16, SMALL_TREE = 5000 };

/* Rows with this share of the greatest self time are likely to be opened at once. */
enum { HOT_PERCENT = 30 };

/* The calls of one node on their way up through its callers. */
typedef struct {
    uint32_t callee, caller; /* in the tree */
    uint32_t row;            /* in the inverted tree: where they were last added */
} Climber;

typedef VEC(Climber) Climbers;

typedef struct {
    const Tree *tree;
    Tree *inverted;
    uint32_t *function; /* by node: the same for nodes that differ only in their callers */
    Map children;       /* from a parent and a function to a node of `inverted` */
    IndexList covered;  /* by node of `inverted`: the place in the walk up to which its total has all calls */

    const Query *query;
    VEC(uint64_t) hashes; /* by node of `inverted`: its path_hash */
    Wide hot;             /* self time */
    IndexList unbuilt;    /* nodes of `inverted` whose callers were left out */
} Inversion;

/* A node and those below it take the places [first, end) in a walk from the roots. */
typedef struct {
    uint32_t first, end;
} Places;

static uint32_t *number_functions(Run *run, const Tree *tree) {
    uint32_t *function = xmalloc(tree->nodes.count, sizeof *function);
    Map numbers = {0};
    Grouper grouper;
    grouper_init(&grouper, run, &tree->identity);

    for (size_t i = 0; i < tree->nodes.count; i++) {
        const Node *node = &tree->nodes.at[i];
        bool is_call = node->kind == NODE_CALLS || node->kind == NODE_ANCESTOR;
        bool has_identity = is_call && !node->key && node->span != NONE && !node->stands_for_frames;

        uint32_t group = has_identity ? grouper_group(&grouper, node->span) : NONE;
        function[i] = map_number(&numbers, pair_key(node->label, group));
    }

    grouper_free(&grouper);
    map_free(&numbers);
    return function;
}

static Places *place_nodes(const Tree *tree) {
    Places *places = xmalloc(tree->nodes.count, sizeof *places);
    uint32_t *below = xcalloc(tree->nodes.count, sizeof *below);
    for (size_t left = tree->nodes.count; left > 0; left--) {
        uint32_t parent = tree->nodes.at[left - 1].parent;
        if (parent != NONE) below[parent] += below[left - 1] + 1;
    }

    /* Each node's `end` grows as its children take their places. */
    uint32_t end_of_roots = 0;
    for (size_t i = 0; i < tree->nodes.count; i++) {
        uint32_t parent = tree->nodes.at[i].parent;
        uint32_t *next = parent == NONE ? &end_of_roots : &places[parent].end;

        places[i] = (Places){*next, *next + 1};
        *next += below[i] + 1;
    }

    free(below);
    return places;
}

static uint32_t caller_node(Inversion *inversion, uint32_t parent, uint32_t caller) {
    uint32_t fresh = (uint32_t)inversion->inverted->nodes.count;
    uint32_t number = map_get_or_put(&inversion->children, pair_key(parent, inversion->function[caller]), fresh);
    if (number != fresh) return number;

    const Node *model = &inversion->tree->nodes.at[caller];
    Node node = {.label = model->label,
                 .parent = parent,
                 .span = model->span,
                 .kind = NODE_CALLS,
                 .key = model->key,
                 .stands_for_frames = model->stands_for_frames};
    vec_push(&inversion->covered, 0);
    uint64_t hash =
        path_hash(parent == NONE ? 1 : inversion->hashes.at[parent], run_text(inversion->query->run, model->label));
    vec_push(&inversion->hashes, hash);
    return tree_add(inversion->inverted, node);
}

/* A call within another of the same row is already in that one's total. */
static void add_figures(Inversion *inversion, uint32_t number, const Node *callee, Places places) {
    Node *node = &inversion->inverted->nodes.at[number];
    node->calls += callee->calls;
    node->self += callee->self;
    node->approximate |= callee->approximate;
    if (places.first < inversion->covered.at[number]) return;

    node->total += callee->total;
    node->device += callee->device;
    inversion->covered.at[number] = places.end;
}

/* The headings below a call, such as its shapes, divide that call and are no functions. */
static uint32_t function_of(const Tree *tree, uint32_t number) {
    while (key_list_has(&tree->after, tree->nodes.at[number].key)) number = tree->nodes.at[number].parent;
    return number;
}

static bool wants_callers(const Inversion *inversion, uint32_t row) {
    const Map *folds = inversion->query->folds;
    if (!folds || inversion->tree->nodes.count <= SMALL_TREE) return true;

    return inversion->inverted->nodes.at[row].self > inversion->hot || map_get(folds, inversion->hashes.at[row]) == 1;
}

/* Keeps those that go on to the next level. The rows from `first_row` on are of the level that they have reached. */
static void climb(Inversion *inversion, Climbers *climbers, uint32_t first_row) {
    enum { UNDECIDED, WANTED, UNWANTED };
    uint8_t *decisions = xcalloc(inversion->inverted->nodes.count - first_row, sizeof *decisions);
    size_t kept = 0;

    for (size_t i = 0; i < climbers->count; i++) {
        Climber climber = climbers->at[i];
        climber.caller = inversion->tree->nodes.at[climber.caller].parent;
        if (climber.caller == NONE) continue;

        uint8_t *decision = &decisions[climber.row - first_row];
        if (*decision == UNDECIDED) {
            *decision = wants_callers(inversion, climber.row) ? WANTED : UNWANTED;
            if (*decision == UNWANTED) vec_push(&inversion->unbuilt, climber.row);
        }
        if (*decision == UNWANTED) continue;

        climbers->at[kept] = climber;
        kept++;
    }
    climbers->count = kept;
    free(decisions);
}

/* The climbers are in the order of the walk. */
static void add_levels(Inversion *inversion, Climbers *climbers, const Places *places) {
    const Tree *inverted = inversion->inverted;

    for (int level = 0; level < CALLER_LEVELS && climbers->count; level++) {
        uint32_t first_row = (uint32_t)inverted->nodes.count;
        for (Climber *climber = climbers->at; climber < climbers->at + climbers->count; climber++) {
            climber->row = caller_node(inversion, climber->row, climber->caller);
            add_figures(inversion, climber->row, &inversion->tree->nodes.at[climber->callee], places[climber->callee]);
        }

        for (size_t root = 0; !level && root < inverted->nodes.count; root++)
            inversion->hot = MAX(inversion->hot, inverted->nodes.at[root].self * HOT_PERCENT / 100);
        if (level + 1 < CALLER_LEVELS) climb(inversion, climbers, first_row);
    }
}

/* Sets how many of its last nodes stand for callers that are yet to be built. */
static Tree *invert(const Query *query, const Tree *tree, uint32_t *unbuilt) {
    Run *run = query->run;
    Tree *inverted = xcalloc(1, sizeof *inverted);
    inverted->identity = tree->identity;
    inverted->wall = tree->wall;
    inverted->lacks_frames = tree->lacks_frames;
    inverted->is_inverted = true;

    Places *places = place_nodes(tree);
    uint32_t *walk = xmalloc(tree->nodes.count, sizeof *walk);
    for (uint32_t i = 0; i < tree->nodes.count; i++) walk[places[i].first] = i;

    Climbers climbers = {0};
    for (size_t i = 0; i < tree->nodes.count; i++) {
        const Node *node = &tree->nodes.at[walk[i]];
        if (node->kind == NODE_CALLS && !tree_node_is_rival(run, node))
            vec_push(&climbers, (Climber){walk[i], function_of(tree, walk[i]), NONE});
    }

    Inversion inversion = {.tree = tree, .inverted = inverted, .function = number_functions(run, tree), .query = query};
    add_levels(&inversion, &climbers, places);

    Node stand_in = {.label = run_intern(run, "(its callers are listed when it is opened by itself)"),
                     .span = NONE,
                     .kind = NODE_REMAINDER};
    for (size_t i = 0; i < inversion.unbuilt.count; i++) {
        stand_in.parent = inversion.unbuilt.at[i];
        tree_add(inverted, stand_in);
    }
    *unbuilt = (uint32_t)inversion.unbuilt.count;

    vec_free(&climbers);
    vec_free(&inversion.unbuilt);
    vec_free(&inversion.hashes);
    map_free(&inversion.children);
    vec_free(&inversion.covered);
    free(inversion.function);
    free(places);
    free(walk);
    return inverted;
}

/* Device work has no self time, so its device time stands in. */
static void sort_by_own_time(Table *table, const Tree *tree) {
    int64_t *weights = xmalloc(tree->nodes.count, sizeof *weights);

    for (size_t i = 0; i < tree->nodes.count; i++) {
        const Node *node = &tree->nodes.at[i];
        Wide weight = node->self || node->total ? node->self : node->device;
        weights[i] = (int64_t)CLAMP(weight, -INT64_MAX, INT64_MAX);
    }
    table_sort_by_weight(table, weights, "self_ns");
    free(weights);
}

Table *callers_table(const Query *query, Error *error) {
    Run *run = query->run;
    Tree *tree = tree_compute(query, error);
    if (!tree) return NULL;

    uint32_t unbuilt = 0;
    Tree *inverted = invert(query, tree, &unbuilt);
    tree_free(tree);

    Table *table = tree_to_table(query, inverted);
    table->unbuilt = unbuilt;
    const char *caveat = run->ledger_walls.count > 1 ? " (first model only)" : "";
    table_note(table, "Each row's time, split by where it was called%s.", caveat);

    if (!run_is_aggregated(run)) sort_by_own_time(table, inverted);
    return table;
}
