/* A table in which a row is a node of a tree. */
#include "tracetop/base/utf8.h"
#include "tracetop/query/tree.h"

/* In looking for a span's node, an ancestor in common outweighs the same site. */
enum { SITE_SCORE = 1, LEVEL_SCORE = 2, LEVELS_COMPARED = 128 };

/* A wide screen shows an identity's leading keys, if it has more than a plain one does. */
enum { PLAIN_IDENTITY = 2, KEYS_IF_WIDE = 4 };

/* Or a report would grow with the square of the depth. */
enum { PATH_LEVELS = 256 };

typedef enum { NAME, PATH, KEY, CALLS, TOTAL, SELF, DEVICE, AVG, OF_PARENT, OF_WALL, MATCHED, UNFINISHED } Field;

/* Decoding a label that holds the separator's bytes replaces them. */
static void add_path_label(Text *path, const char *label) {
    if (!label || !strstr(label, PATH_SEPARATOR)) {
        text_add(path, label);
        return;
    }

    while (*label) {
        uint32_t character = utf8_next(&label);
        text_utf8(path, character);
    }
}

static void tree_path(const Run *run, const Tree *tree, uint32_t node, Text *path) {
    IndexList chain = {0};
    for (; node != NONE && chain.count < PATH_LEVELS; node = tree->nodes.at[node].parent) vec_push(&chain, node);
    if (node != NONE) text_add(path, "(further callers)" PATH_SEPARATOR);

    for (size_t left = chain.count; left > 0; left--) {
        const Node *step = &tree->nodes.at[chain.at[left - 1]];

        add_path_label(path, run_text(run, step->label));
        if (left > 1) text_add(path, PATH_SEPARATOR);
    }
    vec_free(&chain);
}

static Cell path_cell(Table *table, uint32_t item) {
    table->scratch.count = 0;
    tree_path(table->run, table->data, item, &table->scratch);
    return text_cell(text_str(&table->scratch));
}

static Cell calls_cell(const Node *node) {
    bool stands_for_calls = node->kind == NODE_CALLS || node->kind == NODE_ANCESTOR;

    if (!stands_for_calls && !node->calls) return NULL_CELL;
    return number_cell((long double)node->calls);
}

static Cell node_time(const Run *run, const Node *node, Wide ticks) {
    Cell cell = duration_cell(run, ticks);
    cell.approximate = node->approximate;
    return cell;
}

static Cell self_cell(const Run *run, const Node *node) {
    bool is_unplaced = node->kind == NODE_CALLS && node->span != NONE && run->flags[node->span] & SPAN_UNPLACED;

    if (run_is_aggregated(run) || is_unplaced) return NULL_CELL;
    return node_time(run, node, node->self);
}

static Cell average_cell(const Run *run, const Node *node) {
    if (!node->calls) return NULL_CELL;

    Cell cell = ticks_cell(run, (long double)node->total / (long double)node->calls);
    cell.approximate = node->approximate;
    return cell;
}

static Cell share_of_parent(const Tree *tree, const Node *node) {
    if (node->parent == NONE) return NULL_CELL;

    Wide whole = tree->nodes.at[node->parent].total;
    if (whole <= 0) return NULL_CELL;
    return number_cell(percent_of((long double)node->total, (long double)whole));
}

/* Negative when unknown. */
static long double wall_of_node(const Table *table, const Node *node) {
    const Tree *tree = table->data;

    if (tree->wall > 0 || node->span == NONE) return tree->wall;
    return (long double)ledger_wall(table->selection, span_ledger(table->run, node->span));
}

static Cell share_of_wall(const Table *table, const Node *node) {
    const Tree *tree = table->data;
    long double wall = wall_of_node(table, node);

    if (wall < 0) return NULL_CELL;
    return number_cell(percent_of((long double)node->total, wall * tree->cores));
}

static Cell node_cell(Table *table, uint32_t item, const TableColumn *column) {
    const Run *run = table->run;
    const Tree *tree = table->data;
    const Node *node = &tree->nodes.at[item];

    switch ((Field)column->field) {
    case NAME: return text_cell(run_text(run, node->label));
    case PATH: return path_cell(table, item);
    case KEY: return node->key ? NULL_CELL : key_cell(run, column->key, node->span);
    case CALLS: return calls_cell(node);
    case TOTAL: return node_time(run, node, node->total);
    case SELF: return self_cell(run, node);
    case DEVICE: return node_time(run, node, node->device);
    case AVG: return average_cell(run, node);
    case OF_PARENT: return share_of_parent(tree, node);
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
    if (node->span == NONE || node->stands_for_frames) return;

    if (node->key) info->link = link_to_calls(table, &(KeyList){.at = {node->key}, .count = 1}, node->span);
    else info->link = link_to_calls(table, &tree->identity, node->span);
}

/* The span, or the nearest above it that the tree shows; NONE if there is none. */
static uint32_t shown_span(const Run *run, const Tree *tree, uint32_t span) {
    while (tree->lacks_frames && span != NONE && span_role(run, span) == ROLE_FRAME) span = span_caller(run, span);
    return span;
}

/* For how many levels, from themselves upwards, a node and a span have the same names. */
static uint32_t levels_in_common(const Run *run, const Tree *tree, uint32_t node, uint32_t span) {
    uint32_t levels = 0;

    while (node != NONE && span != NONE && levels < LEVELS_COMPARED) {
        if (tree->nodes.at[node].label != span_slot(run, span, SITE_NAME)) break;

        levels++;
        node = tree->nodes.at[node].parent;
        span = shown_span(run, tree, span_caller(run, span));
    }
    return levels;
}

static uint32_t likeness(const Run *run, const Tree *tree, uint32_t node, uint32_t span) {
    uint32_t score = LEVEL_SCORE * levels_in_common(run, tree, node, span);
    uint32_t own = tree->nodes.at[node].span;

    if (score && own != NONE && run->site[own] == run->site[span]) score += SITE_SCORE;
    return score;
}

/* The node of that name whose ancestors agree furthest with the span's. */
static uint32_t find_node(Table *table, uint32_t span) {
    const Tree *tree = table->data;
    uint32_t best = NONE;
    uint32_t best_score = 0;
    span = shown_span(table->run, tree, span);

    for (uint32_t item = 0; item < tree->nodes.count; item++) {
        const Node *node = &tree->nodes.at[item];
        if (span == NONE && node->stands_for_frames) return item;
        if (span == NONE) continue;
        if (node->span == span && !node->key && node->kind != NODE_HEADING) return item;

        uint32_t score = likeness(table->run, tree, item, span);
        if (score > best_score) {
            best = item;
            best_score = score;
        }
    }
    return best;
}

static void free_nodes(void *data) { tree_free(data); }

static const TableOps NODE_TABLE = {
    .cell = node_cell, .describe = describe_node, .find = find_node, .free = free_nodes};

/* What the table needs to know of all the nodes, gathered in one pass. */
typedef struct {
    Wide total;   /* of the roots that add up */
    Wide longest; /* the largest size of any node's total */
    bool any_unfinished;
} Survey;

static Survey survey_nodes(const Run *run, const Tree *tree) {
    Survey survey = {0};

    for (size_t i = 0; i < tree->nodes.count; i++) {
        const Node *node = &tree->nodes.at[i];
        Wide size = MAX(node->total, -node->total);

        if (node->parent == NONE && !node->set_apart && !tree_node_is_rival(run, node)) survey.total += node->total;
        survey.longest = MAX(survey.longest, size);
        survey.any_unfinished |= node->unfinished;
    }
    return survey;
}

static void add_column(Table *table, const char *id, const char *title, CellType type, Field field,
                       Prominence prominence) {
    table_add_column(table, (TableColumn){id, title, type, prominence, (int)field, NULL});
}

/* Leaves out the name, which is the first key, and the keys that headings show. */
static void add_identity_columns(Table *table, const Tree *tree) {
    const KeyList *keys = &tree->identity;

    for (size_t i = 1; i < keys->count; i++) {
        if (key_list_has(&tree->before, keys->at[i])) continue;

        bool shown = keys->count > PLAIN_IDENTITY && i < KEYS_IF_WIDE;
        table_add_key_column(table, keys->at[i], KEY, shown ? SHOW_IF_WIDE : SHOW_ON_REQUEST);
    }
}

static void add_columns(Table *table, const Tree *tree, const Survey *survey) {
    const Run *run = table->run;
    Prominence self = run_is_aggregated(run) ? SHOW_ON_REQUEST : SHOW_IF_ROOM;
    Prominence of_wall = run_is_aggregated(run) ? SHOW_ON_REQUEST : SHOW_ALWAYS;
    Prominence device = run_has_work(run) ? SHOW_ALWAYS : SHOW_ON_REQUEST;
    Prominence unfinished = survey->any_unfinished ? SHOW_ALWAYS : SHOW_ON_REQUEST;

    add_column(table, "path", NULL, TYPE_PATH, PATH, SHOW_ON_REQUEST);
    add_column(table, "name", "Name", TYPE_NAME, NAME, SHOW_ALWAYS);
    add_column(table, "calls", "Calls", TYPE_COUNT, CALLS, SHOW_ALWAYS);
    add_column(table, "total_ns", "Total", TYPE_TIME, TOTAL, SHOW_ALWAYS);
    add_column(table, "self_ns", "Self", TYPE_TIME, SELF, self);
    if (run_has_launches(run)) add_column(table, "device_ns", "Device", TYPE_TIME, DEVICE, device);
    if (!tree->is_inverted) add_column(table, "avg_ns", "Avg", TYPE_TIME, AVG, SHOW_IF_WIDE);
    add_column(table, "pct_parent", "Parent", TYPE_PERCENT, OF_PARENT, SHOW_IF_ROOM);
    add_column(table, "pct_wall", "Wall", TYPE_PERCENT, OF_WALL, of_wall);
    add_column(table, "matched", NULL, TYPE_FLAG, MATCHED, SHOW_ON_REQUEST);

    add_identity_columns(table, tree);
    add_column(table, "unfinished", "Unfinished", TYPE_FLAG, UNFINISHED, unfinished);
}

static Cell wall_cell(const Table *table, const Tree *tree) {
    if (tree->wall > 0) return ticks_cell(table->run, tree->wall);

    Ticks wall = selected_wall(table->selection);
    return wall < 0 ? NULL_CELL : duration_cell(table->run, wall);
}

static void add_totals(Table *table, const Tree *tree, const Survey *survey) {
    table_add_total(table, "rows", TYPE_COUNT, number_cell(table->item_count), true);
    table_add_total(table, "total_ns", TYPE_TIME, duration_cell(table->run, survey->total), true);
    table_add_total(table, "wall_ns", TYPE_TIME, wall_cell(table, tree), false);
}

/* Nests the rows, the heaviest siblings first. Device work has no total, so its device time stands in. */
static void arrange_rows(Table *table, Tree *tree) {
    int64_t *weights = xmalloc(tree->nodes.count, sizeof *weights);
    tree->parents = xmalloc(tree->nodes.count, sizeof *tree->parents);

    for (size_t i = 0; i < tree->nodes.count; i++) {
        const Node *node = &tree->nodes.at[i];
        Wide weight = node->total ? node->total : node->device;

        weights[i] = (int64_t)CLAMP(weight, -INT64_MAX, INT64_MAX);
        tree->parents[i] = node->parent;
    }

    table->parent = tree->parents;
    table_sort_by_weight(table, weights, "total_ns");
    free(weights);
}

Table *tree_to_table(const Query *query, Tree *tree) {
    Table *table = table_new(query, &NODE_TABLE, tree, (uint32_t)tree->nodes.count);
    Survey survey = survey_nodes(query->run, tree);

    add_columns(table, tree, &survey);
    add_totals(table, tree, &survey);
    arrange_rows(table, tree);

    tree->cores = selected_cores(query->selection);
    if (tree->cores > 1)
        table_note(table, "Times are summed over %u cores; Wall is a share of all their time.", tree->cores);

    if (query->on_screen && run_is_aggregated(query->run) && !tree->is_inverted)
        table_note(table, "Regions may lie inside each other, so a heading can count time twice.");
    if (tree->lacks_frames) tree_note_frames(table);

    table->look.label = "name";
    table->look.matched = "matched";
    table->look.of_wall = "pct_wall";
    table->look.bar = "total_ns";
    table->look.bar_part = "self_ns";
    table->look.longest_bar = cell_size(duration_cell(query->run, survey.longest));
    table->look.zero_is_blank = true;
    return table;
}

Table *tree_table(const Query *query, Error *error) {
    Tree *tree = tree_compute(query, error);
    if (!tree) return NULL;

    return tree_to_table(query, tree);
}
