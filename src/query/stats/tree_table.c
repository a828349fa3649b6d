#include "tracetop/base/utf8.h"
#include "tracetop/query/tree.h"

/* Inverting costs the nodes times this. */
enum { CALLER_LEVELS = 16 };

typedef enum { NAME, PATH, KEY, CALLS, TOTAL, SELF, DEVICE, AVG, OF_PARENT, OF_WALL, MATCHED, UNFINISHED } Field;

void tree_path(const Run *run, const Tree *tree, uint32_t node, Text *path) {
    IndexList chain = {0};
    for (; node != NONE; node = tree->nodes.at[node].parent) vec_push(&chain, node);
    while (chain.count--) {
        const char *label = run_text(run, tree->nodes.at[chain.at[chain.count]].label);
        if (!label || !strstr(label, PATH_SEPARATOR)) text_add(path, label);
        else
            while (*label) text_utf8(path, utf8_next(&label));
        if (chain.count) text_add(path, PATH_SEPARATOR);
    }
    free(chain.at);
}

static Cell share_of_wall(const Table *table, const Node *node) {
    const Tree *tree = table->data;
    long double wall = tree->wall > 0 || node->span == NONE
                           ? tree->wall
                           : (long double)ledger_wall(table->selection, span_ledger(table->run, node->span));
    return wall < 0 ? NULL_CELL : number_cell(percent_of((long double)node->total, wall * tree->cores));
}

static Cell node_time(const Table *table, const Node *node, long double ticks) {
    Cell cell = ticks_cell(table->run, ticks);
    cell.approximate = node->approximate;
    return cell;
}

static bool self_is_known(const Run *run, const Node *node) {
    bool is_unplaced = node->kind == NODE_CALLS && node->span != NONE && run->flags[node->span] & SPAN_UNPLACED;
    return !run_is_aggregated(run) && !is_unplaced;
}

static Cell node_cell(Table *table, uint32_t item, const TableColumn *column) {
    const Run *run = table->run;
    const Tree *tree = table->data;
    const Node *node = &tree->nodes.at[item], *parent = node->parent == NONE ? NULL : &tree->nodes.at[node->parent];
    bool counted = node->kind == NODE_CALLS || node->calls;
    switch ((Field)column->field) {
    case NAME: return text_cell(run_text(run, node->label));
    case PATH:
        table->scratch.count = 0;
        tree_path(run, tree, item, &table->scratch);
        return text_cell(text_str(&table->scratch));
    case KEY: return node->key ? NULL_CELL : key_cell(run, column->key, node->span);
    case CALLS: return counted || node->kind == NODE_ANCESTOR ? number_cell((long double)node->calls) : NULL_CELL;
    case TOTAL: return node_time(table, node, (long double)node->total);
    case SELF: return self_is_known(run, node) ? node_time(table, node, (long double)node->self) : NULL_CELL;
    case DEVICE: return node_time(table, node, (long double)node->device);
    case AVG:
        return node->calls ? node_time(table, node, (long double)node->total / (long double)node->calls) : NULL_CELL;
    case OF_PARENT:
        return parent && parent->total > 0
                   ? number_cell(percent_of((long double)node->total, (long double)parent->total))
                   : NULL_CELL;
    case OF_WALL: return share_of_wall(table, node);

    case MATCHED: return number_cell(node->kind != NODE_ANCESTOR);
    case UNFINISHED: return number_cell(node->unfinished);
    }
    return NULL_CELL;
}

static void describe_node(Table *table, uint32_t item, RowInfo *info) {
    const Tree *tree = table->data;
    const Node *node = &tree->nodes.at[item];
    info->dim = node->kind == NODE_ANCESTOR || node->kind == NODE_REMAINDER;
    info->identity = run_text(table->run, node->label);
    if (node->span != NONE)
        info->link = link_to_calls(table, node->key ? &(KeyList){{node->key}, 1} : &tree->identity, node->span);
}

/* The node of that name whose ancestors agree furthest with the span's. */
static uint32_t find_node(Table *table, uint32_t span) {
    const Run *run = table->run;
    const Tree *tree = table->data;
    uint32_t best = NONE, best_score = 0;
    for (uint32_t item = 0; item < tree->nodes.count; item++) {
        uint32_t score = 0, node = item;
        if (tree->nodes.at[item].span == span && !tree->nodes.at[item].key && tree->nodes.at[item].kind != NODE_HEADING)
            return item;
        for (uint32_t at = span;
             at != NONE && node != NONE && score < 256 && tree->nodes.at[node].label == span_slot(run, at, SITE_NAME);
             score += 2) {
            at = span_caller(run, at);
            node = tree->nodes.at[node].parent;
        }
        if (score && tree->nodes.at[item].span != NONE)
            score += run->site[tree->nodes.at[item].span] == run->site[span];
        if (score > best_score) best = item;
        best_score = MAX(best_score, score);
    }
    return best;
}

static void free_nodes(void *data) { tree_free(data); }

static void add_totals(Table *table, const Tree *tree) {
    Wide total = 0;
    bool unfinished = false;
    for (size_t i = 0; i < tree->nodes.count; i++) {
        const Node *node = &tree->nodes.at[i];
        bool rival = node->span != NONE && run_has_rivals(table->run) && span_ledger(table->run, node->span);
        if (node->parent == NONE && !rival && !node->set_apart) total += node->total;
        unfinished |= node->unfinished;
    }
    table_add_column(table, (TableColumn){"unfinished", "Unfinished", TYPE_FLAG,
                                          unfinished ? SHOW_ALWAYS : SHOW_ON_REQUEST, UNFINISHED, NULL});
    Ticks wall = selected_wall(table->selection);
    table_add_total(table, "rows", TYPE_COUNT, number_cell((long double)tree->nodes.count), true);
    table_add_total(table, "total_ns", TYPE_TIME, duration_cell(table->run, total), true);
    table_add_total(table, "wall_ns", TYPE_TIME,
                    ticks_cell(table->run, tree->wall > 0 ? tree->wall
                                           : wall < 0     ? NAN
                                                          : (long double)wall),
                    false);
}

Table *tree_to_table(const Query *query, Tree *tree) {
    static const TableOps ops = {.cell = node_cell, .describe = describe_node, .find = find_node, .free = free_nodes};
    const Run *run = query->run;
    bool has_work = run_has_work(run), timed = !run_is_aggregated(run);
    const TableColumn columns[] = {
        {"path", NULL, TYPE_PATH, SHOW_ON_REQUEST, PATH, NULL},
        {"name", "Name", TYPE_NAME, SHOW_ALWAYS, NAME, NULL},
        {"calls", "Calls", TYPE_COUNT, SHOW_ALWAYS, CALLS, NULL},
        {"total_ns", "Total", TYPE_TIME, SHOW_ALWAYS, TOTAL, NULL},
        {"self_ns", "Self", TYPE_TIME, timed ? SHOW_IF_ROOM : SHOW_ON_REQUEST, SELF, NULL},
        {"device_ns", "Device", TYPE_TIME, has_work ? SHOW_ALWAYS : SHOW_ON_REQUEST, DEVICE, NULL},
        {"avg_ns", "Avg", TYPE_TIME, SHOW_IF_WIDE, AVG, NULL},
        {"pct_parent", "Parent", TYPE_PERCENT, SHOW_IF_ROOM, OF_PARENT, NULL},
        {"pct_wall", "Wall", TYPE_PERCENT, timed ? SHOW_ALWAYS : SHOW_ON_REQUEST, OF_WALL, NULL},
        {"matched", NULL, TYPE_FLAG, SHOW_ON_REQUEST, MATCHED, NULL},
    };
    Table *table = table_new(query, &ops, tree, (uint32_t)tree->nodes.count);
    for (size_t i = 0; i < COUNT_OF(columns); i++)
        if (columns[i].field != DEVICE || run_has_launches(run)) table_add_column(table, columns[i]);
    for (size_t k = 1; k < tree->identity.count; k++)
        if (!key_list_has(&tree->before, tree->identity.at[k]))
            table_add_key_column(table, tree->identity.at[k], KEY,
                                 k < 4 && tree->identity.count > 2 ? SHOW_IF_WIDE : SHOW_ON_REQUEST);
    add_totals(table, tree);
    tree->cores = selected_cores(query->selection);
    if (tree->cores > 1)
        table_note(table, "Times are summed over %u cores; Wall is a share of all their time.", tree->cores);
    table->parent = tree->parents = xmalloc(tree->nodes.count, sizeof *tree->parents);
    int64_t *weights = xmalloc(tree->nodes.count, sizeof *weights);
    Wide longest = 0;
    for (size_t i = 0; i < tree->nodes.count; i++) {
        const Node *node = &tree->nodes.at[i];
        Wide weight = node->total ? node->total : node->device;
        weights[i] = (int64_t)CLAMP(weight, -INT64_MAX, INT64_MAX);
        tree->parents[i] = node->parent;
        longest = MAX(longest, MAX(node->total, -node->total));
    }
    table_sort_by_weight(table, weights, "total_ns");
    free(weights);
    table->look.label = "name";
    table->look.matched = "matched";
    table->look.of_wall = "pct_wall";
    table->look.bar = "total_ns";
    table->look.longest_bar = cell_size(duration_cell(run, longest));
    table->look.bar_part = "self_ns";
    table->look.zero_is_blank = true;
    return table;
}

Table *tree_table(const Query *query, Error *error) {
    Tree *tree = tree_compute(query, error);
    return tree ? tree_to_table(query, tree) : NULL;
}

static void add_callers(Tree *inverted, Map *children, const Tree *tree, const Node *callee) {
    uint32_t parent = NONE;
    const Node *caller = callee;
    for (int level = 0; caller && level < CALLER_LEVELS; level++) {
        uint32_t number = map_get_or_put(children, pair_key(parent, caller->label), (uint32_t)inverted->nodes.count);
        if (number == inverted->nodes.count)
            tree_add(inverted, (Node){.label = caller->label,
                                      .parent = parent,
                                      .span = caller->span,
                                      .kind = NODE_CALLS,
                                      .key = caller->key});
        Node *node = &inverted->nodes.at[parent = number];
        node->calls += callee->calls;
        node->total += callee->total;
        node->self += callee->self;
        node->device += callee->device;
        node->approximate |= callee->approximate;
        caller = caller->parent == NONE ? NULL : &tree->nodes.at[caller->parent];
    }
}

Table *callers_table(const Query *query, Error *error) {
    Tree *tree = tree_compute(query, error);
    if (!tree) return NULL;
    Tree *inverted = xcalloc(1, sizeof *inverted);
    inverted->identity = tree->identity;
    inverted->wall = tree->wall;
    Map children = {0};
    for (size_t i = 0; i < tree->nodes.count; i++) {
        const Node *node = &tree->nodes.at[i];
        bool rival = run_has_rivals(query->run) && node->span != NONE && span_ledger(query->run, node->span);
        if (node->kind == NODE_CALLS && !rival) add_callers(inverted, &children, tree, node);
    }
    map_free(&children);
    tree_free(tree);
    Table *table = tree_to_table(query, inverted);
    table_note(table, "Each row's time, split by who called it%s.",
               query->run->ledger_walls.count > 1 ? " (first model only)" : "");
    table_sort(table, table_column(table, run_is_aggregated(query->run) ? "total_ns" : "self_ns"), false);
    return table;
}
