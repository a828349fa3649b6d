/* The tree of a log whose launches have names: op, launch, core, zone. */
#include "tables.h"

typedef enum { LEVEL_OP, LEVEL_LAUNCH, LEVEL_CORE, LEVEL_ZONE } Level;

typedef struct {
    Ticks time;
    uint32_t count; /* of launches, or of a zone's calls */
    uint32_t span;  /* its slowest */
    uint32_t timed; /* how many times `time` is the sum of; 0 if it is unknown */
    Level level;
} OpNode;

typedef struct {
    VEC(OpNode) nodes;
    IndexList parents;
    const uint32_t *launch_of; /* by span */
    bool has_chips;
} OpTree;

static uint32_t add_node(OpTree *tree, uint32_t parent, OpNode node) {
    vec_push(&tree->nodes, node);
    vec_push(&tree->parents, parent);
    return (uint32_t)tree->nodes.count - 1;
}

static Ticks within_limit(Wide ticks) { return (Ticks)MIN(ticks, TICK_LIMIT); }

/* Returns the node of each op's name. */
static Map add_ops(OpTree *tree, const LaunchGroups *ops) {
    Map node_of_op = {0};

    for (size_t i = 0; i < ops->count; i++) {
        const LaunchGroup *op = &ops->at[i];
        OpNode node = {.time = within_limit(op->kernel),
                       .count = op->launches,
                       .span = op->slowest->span,
                       .level = LEVEL_OP,
                       .timed = op->kernels};

        map_put(&node_of_op, op->slowest->op, add_node(tree, NONE, node));
    }
    return node_of_op;
}

/* Returns the node of each launch, or NONE, for the caller to free. */
static uint32_t *add_launches(OpTree *tree, const Selection *selection, const Map *node_of_op) {
    const DeviceLog *log = selection->run->detail;
    uint32_t *node_of_launch = xmalloc(log->launches.count, sizeof *node_of_launch);
    Bits selected = selected_launches(selection);

    for (uint32_t i = 0; i < log->launches.count; i++) {
        const Launch *launch = &log->launches.at[i];
        OpNode node = {.time = launch_kernel(launch),
                       .count = 1,
                       .span = launch->span,
                       .level = LEVEL_LAUNCH,
                       .timed = launch_has_kernel(launch)};

        node_of_launch[i] = bits_has(&selected, i) ? add_node(tree, map_get(node_of_op, launch->op), node) : NONE;
    }

    bits_free(&selected);
    return node_of_launch;
}

/* What is needed while the zones are added. */
typedef struct {
    OpTree *tree;
    const Selection *selection;
    uint32_t *node_of_launch;
    uint32_t *node_of_span; /* NONE for a span that is left out */
    Map cores;              /* by launch and core */
    Map zones;              /* by parent and site */
} Grower;

static uint32_t core_node(Grower *grower, const Track *track, uint32_t span) {
    OpTree *tree = grower->tree;
    uint32_t launch = tree->launch_of[span];
    uint32_t fresh = (uint32_t)tree->nodes.count;
    uint32_t node = map_get_or_put(&grower->cores, pair_key(launch, track->slot[TRACK_PROCESS]), fresh);

    if (node == fresh) add_node(tree, grower->node_of_launch[launch], (OpNode){.span = span, .level = LEVEL_CORE});
    return node;
}

static uint32_t add_zone(Grower *grower, uint32_t parent, uint32_t span) {
    OpTree *tree = grower->tree;
    const Run *run = grower->selection->run;
    uint32_t fresh = (uint32_t)tree->nodes.count;
    uint32_t number = map_get_or_put(&grower->zones, pair_key(parent, run->site[span]), fresh);
    if (number == fresh) add_node(tree, parent, (OpNode){.span = span, .level = LEVEL_ZONE});

    OpNode *node = &tree->nodes.at[number];
    node->count++;
    node->timed++;
    node->time = within_limit((Wide)node->time + run->duration[span]);
    if (run->duration[span] > run->duration[node->span]) node->span = span;
    return number;
}

/* Firmware zones are no part of a kernel's time, so they show only where a filter chooses among zones. */
static void add_zones_of_track(Grower *grower, const Track *track, bool with_firmware) {
    const Run *run = grower->selection->run;
    const uint32_t *launch_of = grower->tree->launch_of;

    FOR_BITS_IN (span, &grower->selection->spans, track->first, track->end) {
        if (launch_of[span] == NONE) continue;
        if (!with_firmware && span_zone_kind(run, span) == ZONE_FIRMWARE) continue;

        uint32_t around = run->parent[span];
        bool nests = around != NONE && grower->node_of_span[around] != NONE && launch_of[around] == launch_of[span];
        uint32_t parent = nests ? grower->node_of_span[around] : core_node(grower, track, span);
        grower->node_of_span[span] = add_zone(grower, parent, span);
    }
}

static void time_core(void *context, const CoreKernel *kernel) {
    Grower *grower = context;
    uint32_t number = map_get(&grower->cores, pair_key(kernel->launch, kernel->track->slot[TRACK_PROCESS]));
    if (number == NONE) return;

    OpNode *node = &grower->tree->nodes.at[number];
    node->time = kernel->length;
    node->timed = 1;
    if (bits_has(&grower->selection->spans, kernel->span)) node->span = kernel->span;
}

static void grow(OpTree *tree, const Selection *selection, const LaunchGroups *ops) {
    const Run *run = selection->run;
    Map node_of_op = add_ops(tree, ops);
    Grower grower = {.tree = tree, .selection = selection};

    grower.node_of_launch = add_launches(tree, selection, &node_of_op);
    grower.node_of_span = xmalloc(run->span_count, sizeof *grower.node_of_span);
    for (uint32_t span = 0; span < run->span_count; span++) grower.node_of_span[span] = NONE;

    bool with_firmware = !chooses_whole_launches(selection);
    for (size_t i = 0; i < run->span_tracks.count; i++)
        add_zones_of_track(&grower, &run->tracks.at[run->span_tracks.at[i]], with_firmware);
    each_core_kernel(run, time_core, &grower);

    map_free(&node_of_op);
    map_free(&grower.cores);
    map_free(&grower.zones);
    free(grower.node_of_launch);
    free(grower.node_of_span);
}

typedef enum { PATH, NAME, COUNT, TIME, AVERAGE, OF_PARENT, COLUMN_COUNT } TreeField;

static const TableColumn COLUMNS[COLUMN_COUNT] = {
    [PATH] = {.id = "path", .type = TYPE_PATH, .prominence = SHOW_ON_REQUEST, .field = PATH},
    [NAME] = {.id = "name", .title = "Op, launch, core, zone", .type = TYPE_NAME, .field = NAME},
    [COUNT] = {.id = "n", .type = TYPE_COUNT, .field = COUNT},
    [TIME] = {.id = "kernel_ns", .title = "Kernel", .type = TYPE_TIME, .field = TIME},
    [AVERAGE] = {.id = "avg_ns", .title = "Avg", .type = TYPE_TIME, .prominence = SHOW_IF_WIDE, .field = AVERAGE},
    [OF_PARENT] = {.id = "pct_parent", .title = "Parent", .type = TYPE_PERCENT, .field = OF_PARENT},
};

static const Launch *launch_of_node(const Table *table, const OpNode *node) {
    const OpTree *tree = table->data;
    const DeviceLog *log = table->run->detail;

    return &log->launches.at[tree->launch_of[node->span]];
}

static void add_name(Table *table, const OpNode *node, Text *name) {
    const Run *run = table->run;
    const OpTree *tree = table->data;
    const Launch *launch = launch_of_node(table, node);
    const StrId *slot = span_track(run, node->span)->slot;

    switch (node->level) {
    case LEVEL_OP: text_add(name, op_name(run, launch)); break;
    case LEVEL_LAUNCH:
        text_printf(name, "launch %u", launch->number);
        if (tree->has_chips) text_printf(name, " on chip %u", launch->key.chip);
        break;
    case LEVEL_CORE: text_printf(name, "core %s,%s", run_text(run, slot[SLOT_X]), run_text(run, slot[SLOT_Y])); break;
    case LEVEL_ZONE: text_add(name, zone_title(table, run->site[node->span])); break;
    }
}

static void add_path(Table *table, uint32_t item, Text *path) {
    const OpTree *tree = table->data;
    IndexList chain = {0};
    for (uint32_t at = item; at != NONE; at = tree->parents.at[at]) vec_push(&chain, at);

    for (size_t left = chain.count; left > 0; left--) {
        add_name(table, &tree->nodes.at[chain.at[left - 1]], path);
        if (left > 1) text_add(path, PATH_SEPARATOR);
    }
    vec_free(&chain);
}

static Cell share_of_parent(const OpTree *tree, uint32_t item) {
    uint32_t parent = tree->parents.at[item];
    if (parent == NONE || !tree->nodes.at[item].timed || tree->nodes.at[parent].time <= 0) return NULL_CELL;

    return number_cell(percent_of(tree->nodes.at[item].time, tree->nodes.at[parent].time));
}

static Cell node_cell(Table *table, uint32_t item, const TableColumn *column) {
    const OpTree *tree = table->data;
    const OpNode *node = &tree->nodes.at[item];
    bool is_counted = node->level == LEVEL_OP || node->level == LEVEL_ZONE;

    table->scratch.count = 0;
    switch ((TreeField)column->field) {
    case PATH: add_path(table, item, &table->scratch); return text_cell(text_str(&table->scratch));
    case NAME: add_name(table, node, &table->scratch); return text_cell(text_str(&table->scratch));
    case COUNT: return is_counted ? number_cell(node->count) : NULL_CELL;
    case TIME: return node->timed ? duration_cell(table->run, node->time) : NULL_CELL;
    case AVERAGE:
        if (!is_counted || !node->timed) return NULL_CELL;
        return ticks_cell(table->run, (long double)node->time / node->timed);
    default: return share_of_parent(tree, item);
    }
}

static Link link_to_core(Table *table, const OpNode *node, const char *launch_terms) {
    const Run *run = table->run;
    const Launch *launch = launch_of_node(table, node);
    const StrId *slot = span_track(run, node->span)->slot;
    const char *x = run_text(run, slot[SLOT_X]);
    const char *y = run_text(run, slot[SLOT_Y]);

    Link link = {.pane = PANE_TIMELINE, .span = node->span, .from = launch->all.start, .to = launch->all.end};
    link.filter = strings_text(&table->strings, intern_format(&table->strings, "%s x=%s y=%s", launch_terms, x, y));
    return link;
}

static Link link_of_node(Table *table, const OpNode *node) {
    const OpTree *tree = table->data;
    const Launch *launch = launch_of_node(table, node);
    if (node->level == LEVEL_OP) return link_to_op(table->run, launch, &table->strings);

    Label filter = launch_filter(launch, tree->has_chips);
    if (node->level != LEVEL_LAUNCH) return link_to_core(table, node, filter.text);
    return link_to_launch(launch, strings_keep(&table->strings, filter.text));
}

static void describe_node(Table *table, uint32_t item, RowInfo *info) {
    const OpTree *tree = table->data;

    info->link = link_of_node(table, &tree->nodes.at[item]);
    info->identity = strings_keep(&table->strings, node_cell(table, item, &COLUMNS[NAME]).text);
}

/* The highest node that stands for the span, or else its zone in that launch and core. */
static uint32_t find_node(Table *table, uint32_t span) {
    const Run *run = table->run;
    const OpTree *tree = table->data;
    const Track *track = span_track(run, span);

    for (uint32_t item = 0; item < table->item_count; item++) {
        const OpNode *node = &tree->nodes.at[item];
        if (node->span == span) return item;
        if (node->level != LEVEL_ZONE || node->span < track->first || node->span >= track->end) continue;
        if (run->site[node->span] == run->site[span] && tree->launch_of[node->span] == tree->launch_of[span])
            return item;
    }
    return NONE;
}

static void free_tree(void *data) {
    OpTree *tree = data;

    vec_free(&tree->nodes);
    vec_free(&tree->parents);
    free(tree);
}

static const TableOps OP_TREE = {.cell = node_cell, .describe = describe_node, .find = find_node, .free = free_tree};

static void arrange_rows(Table *table, OpTree *tree) {
    int64_t *weights = xmalloc(tree->nodes.count, sizeof *weights);
    for (size_t i = 0; i < tree->nodes.count; i++) weights[i] = tree->nodes.at[i].time;

    vec_reserve(&tree->parents, 1); /* an empty tree is a tree too */
    table->parent = tree->parents.at;
    table_sort_by_weight(table, weights, COLUMNS[TIME].id);
    free(weights);
}

Table *op_tree_table(const Query *query, Error *error) {
    Query with_warm_up = *query;
    with_warm_up.skip_first = 0;
    (void)error;

    LaunchGroups ops = launches_by_op(&with_warm_up);
    OpTree *tree = xcalloc(1, sizeof *tree);
    tree->launch_of = run_column_values(query->run, LAUNCH_COLUMN);
    tree->has_chips = has_several_chips(query->run->detail);
    grow(tree, query->selection, &ops);

    Table *table = table_new(query, &OP_TREE, tree, (uint32_t)tree->nodes.count);
    table_add_columns(table, COLUMNS, COLUMN_COUNT);
    arrange_rows(table, tree);

    table_note(table, "An op is the sum of its launches. Cores and RISCs run side by side.");
    note_kernel_basis(&ops, table);
    table->look.label = COLUMNS[NAME].id;
    table->look.bar = COLUMNS[TIME].id;

    vec_free(&ops);
    return table;
}
