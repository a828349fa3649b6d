/* A tree turned upside down: each function with its callers below it. */
#include "tracetop/query/tree.h"

#include <assert.h>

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

/* What the climb needs of a node. It visits them in no order, and whole nodes would not stay in the cache. */
typedef struct {
    uint32_t parent;
    uint32_t function;   /* the same for nodes that differ only in their callers */
    uint32_t first, end; /* it and those below it take these places in a walk from the roots */
} Outline;

typedef struct {
    const Tree *tree;
    Tree *inverted;
    const Outline *outline; /* by node */
    Map children;           /* from a parent and a function to a node of `inverted` */
    IndexList covered;      /* by node of `inverted`: the place in the walk up to which its total has all calls */

    const Query *query;
    VEC(uint64_t) hashes; /* by node of `inverted`: its path_hash */
    Wide hot;             /* self time */
    IndexList unbuilt;    /* nodes of `inverted` whose callers were left out */
} Inversion;

typedef struct {
    Grouper grouper;
    Map numbers;       /* by label and group */
    uint32_t *of_site; /* one more than the number, where the site alone tells it and it is known */
} Functions;

static uint32_t number_function(Functions *functions, const Node *node) {
    bool is_call = node->kind == NODE_CALLS || node->kind == NODE_ANCESTOR;
    bool has_identity = is_call && !node->key && node->span != NONE && !node->stands_for_frames;
    if (!has_identity) return map_number(&functions->numbers, pair_key(node->label, NONE));

    const Run *run = functions->grouper.run;
    uint32_t site = run->site[node->span];
    bool goes_by_site = !functions->grouper.others.count && node->label == run->sites.at[site].slot[SITE_NAME];
    if (goes_by_site && functions->of_site[site]) return functions->of_site[site] - 1;

    uint32_t number =
        map_number(&functions->numbers, pair_key(node->label, grouper_group(&functions->grouper, node->span)));
    if (goes_by_site) functions->of_site[site] = number + 1;
    return number;
}

static void place_nodes(Outline *outline, size_t count) {
    uint32_t *below = xcalloc(count, sizeof *below);
    for (size_t left = count; left > 0; left--) {
        uint32_t parent = outline[left - 1].parent;
        if (parent != NONE) below[parent] += below[left - 1] + 1;
    }

    /* Each node's `end` grows as its children take their places. */
    uint32_t end_of_roots = 0;
    for (size_t i = 0; i < count; i++) {
        uint32_t *next = outline[i].parent == NONE ? &end_of_roots : &outline[outline[i].parent].end;

        outline[i].first = *next;
        outline[i].end = *next + 1;
        *next += below[i] + 1;
    }
    free(below);
}

static Outline *outline_of(Run *run, const Tree *tree) {
    Outline *outline = xmalloc(tree->nodes.count, sizeof *outline);
    Functions functions = {.of_site = xcalloc(run->sites.count, sizeof *functions.of_site)};
    grouper_init(&functions.grouper, run, &tree->identity);

    for (size_t i = 0; i < tree->nodes.count; i++) {
        const Node *node = &tree->nodes.at[i];
        outline[i] = (Outline){.parent = node->parent, .function = number_function(&functions, node)};
    }
    place_nodes(outline, tree->nodes.count);

    grouper_free(&functions.grouper);
    map_free(&functions.numbers);
    free(functions.of_site);
    return outline;
}

static uint32_t caller_node(Inversion *inversion, uint32_t parent, uint32_t caller) {
    uint32_t fresh = (uint32_t)inversion->inverted->nodes.count;
    uint32_t number =
        map_get_or_put(&inversion->children, pair_key(parent, inversion->outline[caller].function), fresh);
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
static void add_figures(Inversion *inversion, const Climber *climber) {
    assert(inversion->covered.at);

    const Node *callee = &inversion->tree->nodes.at[climber->callee];
    const Outline *places = &inversion->outline[climber->callee];
    Node *node = &inversion->inverted->nodes.at[climber->row];

    node->calls += callee->calls;
    node->self += callee->self;
    node->approximate |= callee->approximate;
    if (places->first < inversion->covered.at[climber->row]) return;

    node->total += callee->total;
    node->device += callee->device;
    inversion->covered.at[climber->row] = places->end;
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
        climber.caller = inversion->outline[climber.caller].parent;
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

static void add_levels(Inversion *inversion, Climbers *climbers) {
    const Tree *inverted = inversion->inverted;

    for (int level = 0; level < CALLER_LEVELS && climbers->count; level++) {
        uint32_t first_row = (uint32_t)inverted->nodes.count;
        for (Climber *climber = climbers->at; climber < climbers->at + climbers->count; climber++) {
            climber->row = caller_node(inversion, climber->row, climber->caller);
            add_figures(inversion, climber);
        }

        for (size_t root = 0; !level && root < inverted->nodes.count; root++)
            inversion->hot = MAX(inversion->hot, inverted->nodes.at[root].self * HOT_PERCENT / 100);
        if (level + 1 < CALLER_LEVELS) climb(inversion, climbers, first_row);
    }
}

/* In the order of the walk. */
static Climbers list_climbers(const Run *run, const Tree *tree, const Outline *outline) {
    Climbers climbers = {0};
    vec_reserve(&climbers, tree->nodes.count);

    for (uint32_t i = 0; i < tree->nodes.count; i++) {
        const Node *node = &tree->nodes.at[i];
        bool climbs = node->kind == NODE_CALLS && !tree_node_is_rival(run, node);
        climbers.at[outline[i].first] = (Climber){i, climbs ? function_of(tree, i) : NONE, NONE};
    }

    for (size_t i = 0; i < tree->nodes.count; i++)
        if (climbers.at[i].caller != NONE) vec_push(&climbers, climbers.at[i]);
    return climbers;
}

/* Sets how many of its last nodes stand for callers that are yet to be built. */
static Tree *invert(const Query *query, const Tree *tree, uint32_t *unbuilt) {
    Run *run = query->run;
    Tree *inverted = xcalloc(1, sizeof *inverted);
    inverted->identity = tree->identity;
    inverted->wall = tree->wall;
    inverted->lacks_frames = tree->lacks_frames;
    inverted->is_inverted = true;

    Outline *outline = outline_of(run, tree);
    Climbers climbers = list_climbers(run, tree, outline);
    Inversion inversion = {.tree = tree, .inverted = inverted, .outline = outline, .query = query};
    add_levels(&inversion, &climbers);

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
    free(outline);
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
