#include "tracetop/query/tree.h"
#include "tracetop/query/analysis.h"
#include "tracetop/query/ops.h"

/* An index made of these bytes is NONE. */
enum { NONE_BYTE = 0xFF };

typedef struct {
    uint32_t parent, node;
} LastChild;

typedef struct {
    const Query *query;
    Tree *tree;
    Grouper identity, headings;
    Map calls, values;    /* (parent, group) and (parent, value) to node */
    LastChild *last;      /* by site group: most calls repeat their predecessor's path */
    uint32_t *node_of;    /* by span */
    IndexList heading_of; /* by heading group */
    IndexList root_of;    /* by node: its lowest heading above */
} TreeBuilder;

uint32_t tree_add(Tree *tree, Node node) {
    vec_push(&tree->nodes, node);
    return (uint32_t)tree->nodes.count - 1;
}

static Node empty_node(NodeKind kind, uint32_t parent, StrId label, const Key *key, uint32_t span) {
    return (Node){.longest = -1, .label = label, .parent = parent, .span = span, .kind = kind, .key = key};
}

/* A value that says nothing by itself is given its key's name. */
static StrId heading_label(Run *run, const Key *key, StrId value) {
    if (!key) return value;

    const char *text = run_text(run, value);
    if (!text || !*text) return intern_format(&run->strings, "(no %s)", key->name);

    bool is_number = text[strspn(text, "-.0123456789")] == '\0';
    if (is_number) return intern_format(&run->strings, "%s %s", key->name, text);
    return value;
}

static uint32_t heading_node(TreeBuilder *builder, uint32_t parent, const Key *key, StrId value, uint32_t span) {
    uint32_t fresh = (uint32_t)builder->tree->nodes.count;
    uint32_t node = map_get_or_put(&builder->values, pair_key(parent, value), fresh);
    if (node != fresh) return node;

    StrId label = heading_label(builder->query->run, key, value);
    return tree_add(builder->tree, empty_node(NODE_HEADING, parent, label, key, span));
}

/* Goes down from `node` through a heading for each key. */
static uint32_t descend(TreeBuilder *builder, uint32_t node, const KeyList *keys, uint32_t span) {
    for (size_t i = 0; i < keys->count; i++) {
        StrId value = key_text(builder->query->run, keys->at[i], span);
        node = heading_node(builder, node, keys->at[i], value, span);
    }
    return node;
}

static uint32_t heading_of_span(TreeBuilder *builder, uint32_t span) {
    if (!builder->tree->before.count) return NONE;

    uint32_t group = grouper_group(&builder->headings, span);
    vec_extend(&builder->heading_of, (size_t)group + 1, NONE_BYTE);

    if (builder->heading_of.at[group] == NONE)
        builder->heading_of.at[group] = descend(builder, NONE, &builder->tree->before, span);
    return builder->heading_of.at[group];
}

static uint32_t call_node(TreeBuilder *builder, uint32_t parent, uint32_t root, uint32_t span) {
    const Run *run = builder->query->run;
    LastChild *last = &builder->last[builder->identity.site_group[run->site[span]]];
    if (last->node != NONE && last->parent == parent && !builder->identity.others.count) return last->node;

    uint32_t group = grouper_group(&builder->identity, span);
    uint32_t fresh = (uint32_t)builder->tree->nodes.count;
    uint32_t node = map_get_or_put(&builder->calls, pair_key(parent, group), fresh);

    if (node == fresh) {
        tree_add(builder->tree, empty_node(NODE_ANCESTOR, parent, span_slot(run, span, SITE_NAME), NULL, span));
        vec_extend(&builder->root_of, (size_t)node + 1, NONE_BYTE);
        builder->root_of.at[node] = root;
    }

    *last = (LastChild){parent, node};
    return node;
}

/* A span whose headings differ from its caller's starts afresh under its own. */
static uint32_t parent_node(TreeBuilder *builder, uint32_t root, uint32_t span) {
    Run *run = builder->query->run;
    uint32_t caller = span_caller(run, span);

    if (caller != NONE) {
        uint32_t node = builder->node_of[caller];
        return builder->root_of.at[node] == root ? node : root;
    }
    if (span_is_work(run, span)) return heading_node(builder, root, NULL, run_intern(run, UNATTRIBUTED), span);
    return root;
}

static uint32_t place_span(TreeBuilder *builder, uint32_t span) {
    uint32_t root = heading_of_span(builder, span);
    if (builder->tree->without_calls) return root;

    uint32_t parent = parent_node(builder, root, span);
    return call_node(builder, parent, root, span);
}

/* In a tree of headings alone, a span may share its node with its parent, whose time includes its own. */
static bool is_outermost(const TreeBuilder *builder, uint32_t span) {
    uint32_t parent = builder->query->run->parent[span];
    if (!builder->tree->without_calls || parent == NONE) return true;

    return builder->node_of[parent] != builder->node_of[span] || !bits_has(&builder->query->selection->spans, parent);
}

static void count_span(const Selection *selection, Node *node, uint32_t span, bool outermost) {
    const Run *run = selection->run;
    Ticks duration = selected_duration(selection, span);
    uint8_t flags = run->flags[span];

    node->kind = NODE_CALLS;
    node->calls += (uint64_t)span_calls(run, span);
    if (flags & SPAN_APPROXIMATE) node->approximate = true;
    if (flags & SPAN_UNFINISHED) node->unfinished = true;
    if (flags & SPAN_UNPLACED) node->set_apart = true;

    if (span_is_work(run, span)) {
        node->device += duration;
    } else {
        node->self += selected_self(selection, span);
        if (outermost) node->total += duration;
        if (outermost && run->launches.device) node->device += selected_device(selection, span);
    }

    if (duration > node->longest) {
        node->longest = duration;
        node->span = span;
        node->site = run->site[span];
    }
}

/* False when it was called off. */
static bool add_spans(TreeBuilder *builder) {
    const Query *query = builder->query;
    const Run *run = query->run;
    Tree *tree = builder->tree;

    for (uint32_t span = 0; span < run->span_count; span++) {
        if (!progress_step(query->progress, "Building the tree", span, run->span_count)) return false;

        uint32_t node = place_span(builder, span);
        builder->node_of[span] = node;
        if (!bits_has(&query->selection->spans, span)) continue;

        uint32_t leaf = descend(builder, node, &tree->after, span);
        count_span(query->selection, &tree->nodes.at[leaf], span, is_outermost(builder, span));
    }
    return true;
}

static void builder_init(TreeBuilder *builder, const Query *query, Tree *tree) {
    *builder = (TreeBuilder){.query = query, .tree = tree};
    grouper_init(&builder->identity, query->run, &tree->identity);
    grouper_init(&builder->headings, query->run, &tree->before);

    builder->node_of = xmalloc(query->run->span_count, sizeof *builder->node_of);
    builder->last = xmalloc(builder->identity.site_groups, sizeof *builder->last);
    memset(builder->last, NONE_BYTE, builder->identity.site_groups * sizeof *builder->last);
}

static void builder_free(TreeBuilder *builder) {
    grouper_free(&builder->identity);
    grouper_free(&builder->headings);
    map_free(&builder->calls);
    map_free(&builder->values);
    free(builder->last);
    free(builder->node_of);
    vec_free(&builder->heading_of);
    vec_free(&builder->root_of);
}

static Tree *build(const Query *query, const Tree *shape, Error *error) {
    Tree *tree = xmemdup(shape, 1, sizeof *shape);

    TreeBuilder builder;
    builder_init(&builder, query, tree);
    bool ok = add_spans(&builder);
    builder_free(&builder);
    if (ok) return tree;

    (void)fail_cancelled(error);
    tree_free(tree);
    return NULL;
}

/* For a parent that has no calls of its own. */
static void add_to_parent(Node *parent, const Node *node) {
    if (parent->kind == NODE_ANCESTOR && node->key) parent->kind = NODE_HEADING;

    if (!node->set_apart) parent->total += node->total;
    parent->device += node->device;
    parent->approximate |= node->approximate;
    if (parent->kind != NODE_HEADING) return;

    parent->calls += node->calls;
    if (node->longest > parent->longest && (parent->key || node->key)) {
        parent->longest = node->longest;
        parent->span = node->span;
    }
}

static void keep_nodes(Tree *tree, const bool *keep) {
    if (!memchr(keep, false, tree->nodes.count)) return;

    uint32_t *new_number = xmalloc(tree->nodes.count, sizeof *new_number);
    uint32_t kept = 0;

    for (size_t i = 0; i < tree->nodes.count; i++) {
        if (!keep[i]) continue;

        Node node = tree->nodes.at[i];
        if (node.parent != NONE) node.parent = new_number[node.parent];
        new_number[i] = kept;
        tree->nodes.at[kept] = node;
        kept++;
    }

    tree->nodes.count = kept;
    free(new_number);
}

/* Gives the nodes without calls of their own the time below them, and drops those with nothing below. */
static void sum_and_prune(Tree *tree) {
    bool *leads_to_call = xcalloc(tree->nodes.count, sizeof *leads_to_call);

    for (size_t left = tree->nodes.count; left > 0; left--) {
        size_t i = left - 1;
        const Node *node = &tree->nodes.at[i];
        if (node->kind == NODE_CALLS) leads_to_call[i] = true;
        if (!leads_to_call[i] || node->parent == NONE) continue;

        Node *parent = &tree->nodes.at[node->parent];
        leads_to_call[node->parent] = true;
        if (parent->kind != NODE_CALLS) add_to_parent(parent, node);
    }

    keep_nodes(tree, leads_to_call);
    free(leads_to_call);
}

/* The keys before "name" in the list become headings above the calls, and those after it headings below. */
static bool choose_shape(const Query *query, Tree *shape, Error *error) {
    const Run *run = query->run;
    const char *list = query->group ? query->group : run->tree_keys;
    if (!identity_keys(&shape->identity, query, error)) return false;

    KeyList keys = {0};
    if (run_has_rivals(run)) key_list_append(&keys, run->ledger);
    if (!key_list_add(&keys, query, group_keys(list), error)) return false;

    const Key *name = shape->identity.at[0];
    bool past_name = false;
    for (size_t i = 0; i < keys.count; i++) {
        if (keys.at[i] == name) past_name = true;
        else if (past_name) key_list_append(&shape->after, keys.at[i]);
        else key_list_append(&shape->before, keys.at[i]);
    }

    shape->without_calls = group_replaces(list) && !past_name && shape->before.count;
    return true;
}

static bool have_same_keys(const Tree *a, const Tree *b) {
    return key_list_equals(&a->identity, &b->identity) && key_list_equals(&a->before, &b->before) &&
           key_list_equals(&a->after, &b->after);
}

static bool can_narrow(const Query *query, const Tree *shape, const Tree *whole) {
    if (!whole || whole->without_calls || shape->without_calls) return false;
    return have_same_keys(whole, shape) && selects_whole_groups(query, &shape->identity);
}

/* A copy in which the calls of sites that are not selected are mere ancestors. */
static Tree *narrowed(const Tree *whole, const Selection *selection) {
    Tree *tree = xmemdup(whole, 1, sizeof *whole);
    tree->nodes.at = xmalloc(whole->nodes.count, sizeof(Node));
    tree->nodes.capacity = tree->nodes.count;

    for (size_t i = 0; i < tree->nodes.count; i++) {
        const Node *node = &whole->nodes.at[i];
        bool left_out = node->kind == NODE_CALLS && !bits_has(&selection->sites, node->site);

        if (left_out) tree->nodes.at[i] = empty_node(NODE_ANCESTOR, node->parent, node->label, node->key, node->span);
        else tree->nodes.at[i] = *node;
    }
    return tree;
}

static Tree *build_or_narrow(const Query *query, const Tree *shape, Error *error) {
    QueryCache *cache = query->cache;
    if (cache && can_narrow(query, shape, cache->tree)) return narrowed(cache->tree, query->selection);

    Tree *tree = build(query, shape, error);
    if (!tree || !cache || !selection_is_whole(query->selection)) return tree;

    tree_free(cache->tree);
    cache->tree = tree;
    return narrowed(tree, query->selection);
}

Tree *call_tree(const Query *query, Error *error) {
    Tree shape = {0};
    if (!choose_shape(query, &shape, error)) return NULL;

    Tree *tree = build_or_narrow(query, &shape, error);
    if (!tree) return NULL;

    sum_and_prune(tree);
    if (tree->without_calls || !tree_hides_frames(query)) return tree;

    Tree *shorter = tree_without_frames(query->run, tree);
    tree_free(tree);
    return shorter;
}

Tree *tree_compute(const Query *query, Error *error) {
    const Analysis *analysis = run_tree_analysis(query->run);

    if (analysis) return analysis->tree(query, error);
    return call_tree(query, error);
}

void tree_free(Tree *tree) {
    if (!tree) return;

    vec_free(&tree->nodes);
    free(tree->parents);
    free(tree);
}
