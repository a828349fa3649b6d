#include "tracetop/query/tree.h"
#include "tracetop/query/analysis.h"
#include "tracetop/query/ops.h"

typedef struct {
    uint32_t parent, node;
} LastChild;

typedef struct {
    const Query *query;
    Tree *tree;
    Grouper identity, headings;
    Map calls, values;    /* (parent, group) and (parent, value) to node */
    LastChild *last;      /* by site group: most calls repeat their predecessor's path */
    IndexList heading_of; /* by heading group */
    IndexList root_of;    /* by node: its lowest heading above */
} Growth;

uint32_t tree_add(Tree *tree, Node node) {
    vec_push(&tree->nodes, node);
    return (uint32_t)tree->nodes.count - 1;
}

static uint32_t heading(Growth *builder, uint32_t parent, const Key *key, StrId value, uint32_t span) {
    Run *run = builder->query->run;
    uint32_t node = map_get_or_put(&builder->values, pair_key(parent, value), (uint32_t)builder->tree->nodes.count);
    if (node < builder->tree->nodes.count) return node;
    const char *text = run_text(run, value);
    StrId label = value;
    if (key && (!text || !*text)) label = intern_format(&run->strings, "(no %s)", key->name);
    else if (key && !text[strspn(text, "-.0123456789")]) label = intern_format(&run->strings, "%s %s", key->name, text);
    return tree_add(
        builder->tree,
        (Node){.longest = -1, .label = label, .parent = parent, .span = span, .kind = NODE_HEADING, .key = key});
}

static uint32_t descend(Growth *builder, uint32_t node, const KeyList *keys, uint32_t span) {
    for (size_t k = 0; k < keys->count; k++)
        node = heading(builder, node, keys->at[k], key_text(builder->query->run, keys->at[k], span), span);
    return node;
}

static uint32_t heading_of_span(Growth *builder, uint32_t span) {
    if (!builder->tree->before.count) return NONE;
    uint32_t group = grouper_group(&builder->headings, span);
    vec_extend(&builder->heading_of, (size_t)group + 1, 0xFF);
    if (builder->heading_of.at[group] == NONE)
        builder->heading_of.at[group] = descend(builder, NONE, &builder->tree->before, span);
    return builder->heading_of.at[group];
}

static uint32_t call_node(Growth *builder, uint32_t parent, uint32_t root, uint32_t span) {
    const Run *run = builder->query->run;
    LastChild *last = &builder->last[builder->identity.site_group[run->site[span]]];
    if (last->node != NONE && last->parent == parent && !builder->identity.others.count) return last->node;
    Tree *tree = builder->tree;
    uint32_t node = map_get_or_put(&builder->calls, pair_key(parent, grouper_group(&builder->identity, span)),
                                   (uint32_t)tree->nodes.count);
    if (node == tree->nodes.count) {
        tree_add(tree, (Node){.longest = -1,
                              .label = span_slot(run, span, SITE_NAME),
                              .parent = parent,
                              .span = span,
                              .kind = NODE_ANCESTOR});
        vec_extend(&builder->root_of, (size_t)node + 1, 0xFF);
        builder->root_of.at[node] = root;
    }
    *last = (LastChild){parent, node};
    return node;
}

static void count_span(const Selection *selection, Node *node, uint32_t span, bool outermost) {
    const Run *run = selection->run;
    Ticks duration = selected_duration(selection, span);
    node->kind = NODE_CALLS;
    node->calls += (uint64_t)span_calls(run, span);
    node->approximate |= run->flags[span] & SPAN_APPROXIMATE;
    node->unfinished |= run->flags[span] & SPAN_UNFINISHED;
    node->set_apart |= (run->flags[span] & SPAN_UNPLACED) != 0;
    if (span_is_work(run, span)) {
        node->device += duration;
    } else {
        node->total += outermost ? duration : 0;
        node->self += selected_self(selection, span);
        if (run->launches.device && outermost) node->device += selected_device(selection, span);
    }
    if (duration > node->longest) {
        node->longest = duration;
        node->span = span;
        node->site = run->site[span];
    }
}

/* A span whose headings differ from its caller's starts afresh under its own. */
static uint32_t place_span(Growth *builder, const uint32_t *node_of, uint32_t span) {
    Run *run = builder->query->run;
    uint32_t root = heading_of_span(builder, span), caller = span_caller(run, span), parent = root;
    if (builder->tree->without_calls) return root;
    if (caller != NONE && builder->root_of.at[node_of[caller]] == root) parent = node_of[caller];
    else if (caller == NONE && span_is_work(run, span))
        parent = heading(builder, root, NULL, run_intern(run, UNATTRIBUTED), span);
    return call_node(builder, parent, root, span);
}

static bool add_spans(Growth *builder) {
    const Query *query = builder->query;
    const Run *run = query->run;
    Tree *tree = builder->tree;
    uint32_t *node_of = xmalloc(run->span_count, sizeof *node_of), span = 0;
    for (; span < run->span_count && progress_step(query->progress, "Building the tree", span, run->span_count);
         span++) {
        uint32_t node = node_of[span] = place_span(builder, node_of, span), parent = run->parent[span];
        if (!bits_has(&query->selection->spans, span)) continue;
        bool outermost = !tree->without_calls || parent == NONE || node_of[parent] != node ||
                         !bits_has(&query->selection->spans, parent);
        node = descend(builder, node, &tree->after, span);
        count_span(query->selection, &tree->nodes.at[node], span, outermost);
    }
    free(node_of);
    return span == run->span_count;
}

static Tree *build(const Query *query, const Tree *shape, Error *error) {
    Growth builder = {.query = query, .tree = xmemdup(shape, 1, sizeof *shape)};
    grouper_init(&builder.identity, query->run, &shape->identity);
    grouper_init(&builder.headings, query->run, &shape->before);
    builder.last = xmalloc(builder.identity.site_groups, sizeof *builder.last);
    memset(builder.last, 0xFF, builder.identity.site_groups * sizeof *builder.last);
    bool ok = add_spans(&builder);
    grouper_free(&builder.identity);
    grouper_free(&builder.headings);
    map_free(&builder.calls);
    map_free(&builder.values);
    free(builder.last);
    vec_free(&builder.heading_of);
    vec_free(&builder.root_of);
    if (ok || fail_cancelled(error)) return builder.tree;
    tree_free(builder.tree);
    return NULL;
}

/* Gives the nodes without calls of their own the time below them, and drops those with nothing below. */
static void sum_and_prune(Tree *tree) {
    size_t count = tree->nodes.count, kept = 0;
    uint32_t *new_number = xcalloc(count, sizeof *new_number); /* first a flag: it leads to a call */
    for (size_t i = count; i--;) {
        Node *node = &tree->nodes.at[i];
        new_number[i] |= node->kind == NODE_CALLS;
        if (!new_number[i] || node->parent == NONE) continue;
        Node *parent = &tree->nodes.at[node->parent];
        new_number[node->parent] = 1;
        if (parent->kind == NODE_CALLS) continue;
        if (parent->kind == NODE_ANCESTOR && node->key) parent->kind = NODE_HEADING;
        parent->total += node->set_apart ? 0 : node->total;
        parent->device += node->device;
        parent->approximate |= node->approximate;
        if (parent->kind == NODE_HEADING) parent->calls += node->calls;
        if (parent->kind == NODE_HEADING && node->longest > parent->longest && (parent->key || node->key)) {
            parent->longest = node->longest;
            parent->span = node->span;
        }
    }
    for (size_t i = 0; i < count; i++) {
        if (!new_number[i]) continue;
        Node node = tree->nodes.at[i];
        if (node.parent != NONE) node.parent = new_number[node.parent];
        new_number[i] = (uint32_t)kept;
        tree->nodes.at[kept++] = node;
    }
    tree->nodes.count = kept;
    free(new_number);
}

/* The keys before "name" in the list become headings above the calls, and those after it headings below. */
static bool choose_shape(const Query *query, Tree *shape, Error *error) {
    const Run *run = query->run;
    const char *list = query->group ? query->group : run->tree_keys;
    bool past_name = false;
    KeyList keys = {0};
    if (run_has_rivals(run)) keys.at[keys.count++] = run->ledger;
    if (!identity_keys(&shape->identity, query, error) || !key_list_add(&keys, query, group_keys(list), error))
        return false;
    for (size_t k = 0; k < keys.count; k++) {
        KeyList *side = past_name ? &shape->after : &shape->before;
        if (keys.at[k] == shape->identity.at[0]) past_name = true;
        else side->at[side->count++] = keys.at[k];
    }
    shape->without_calls = group_replaces(list) && !past_name && shape->before.count;
    return true;
}

static bool can_narrow(const Query *query, const Tree *shape, const Tree *whole) {
    if (!whole || whole->without_calls || shape->without_calls) return false;
    if (memcmp(&whole->identity, &shape->identity, sizeof(KeyList)) != 0 ||
        memcmp(&whole->before, &shape->before, sizeof(KeyList)) != 0 ||
        memcmp(&whole->after, &shape->after, sizeof(KeyList)) != 0)
        return false;
    return selects_whole_groups(query, &shape->identity);
}

static Tree *narrowed(const Tree *whole, const Selection *selection) {
    Tree *tree = xmemdup(whole, 1, sizeof *whole);
    tree->nodes.at = xmalloc(whole->nodes.count, sizeof(Node));
    tree->nodes.capacity = tree->nodes.count;
    for (size_t i = 0; i < tree->nodes.count; i++) {
        const Node *node = &whole->nodes.at[i];
        if (node->kind != NODE_CALLS || bits_has(&selection->sites, node->site)) tree->nodes.at[i] = *node;
        else
            tree->nodes.at[i] = (Node){.longest = -1,
                                       .label = node->label,
                                       .parent = node->parent,
                                       .span = node->span,
                                       .kind = NODE_ANCESTOR,
                                       .key = node->key};
    }
    return tree;
}

Tree *call_tree(const Query *query, Error *error) {
    Tree shape = {0}, *tree = NULL;
    if (!choose_shape(query, &shape, error)) return NULL;
    QueryCache *cache = query->cache;
    if (cache && can_narrow(query, &shape, cache->tree)) {
        tree = narrowed(cache->tree, query->selection);
    } else if ((tree = build(query, &shape, error)) != NULL && cache && selection_is_whole(query->selection)) {
        tree_free(cache->tree);
        cache->tree = tree;
        tree = narrowed(cache->tree, query->selection);
    }
    if (tree) sum_and_prune(tree);
    return tree;
}

Tree *tree_compute(const Query *query, Error *error) {
    const Analysis *analysis = run_tree_analysis(query->run);
    return analysis ? analysis->tree(query, error) : call_tree(query, error);
}

void tree_free(Tree *tree) {
    if (!tree) return;
    vec_free(&tree->nodes);
    free(tree->parents);
    free(tree);
}
