/* Launches added up by op, or by any other key that holds for a whole launch. */
#include "tables.h"
#include "tracetop/base/sort.h"
#include "tracetop/query/sheet.h"

static uint32_t group_number(const Run *run, const KeyList *keys, Map *levels, const Launch *launch) {
    uint32_t number = 0;

    for (size_t i = 0; i < keys->count; i++)
        number = map_number(&levels[i], pair_key(number, key_value(run, keys->at[i], launch->span)));
    return number;
}

/* Counts the launch in `seen`. Each chip warms up by itself. */
static bool is_warm_up(const Query *query, Map *seen, uint32_t group, const Launch *launch) {
    return map_count(seen, pair_key(group, launch->key.chip)) < query->skip_first;
}

static void add_to_group(LaunchGroup *group, const Launch *launch) {
    if (!group->last || group->last->key.chip != launch->key.chip) group->chips++;
    group->last = launch;
    group->launches++;
    group->cores = MAX(group->cores, launch->cores);

    if (!envelope_is_empty(launch->firmware)) {
        group->has_firmware = true;
        group->firmware += envelope_length(launch->firmware);
    }
    if (launch_has_gap(launch)) group->gaps += launch_gap(launch);
    if (!group->slowest || launch_kernel(launch) > launch_kernel(group->slowest)) group->slowest = launch;
    if (!launch_has_kernel(launch)) return;

    if (!group->kernels || launch_kernel(launch) < group->least) group->least = launch_kernel(launch);
    group->kernels++;
    group->kernel += launch_kernel(launch);
}

static int heavier_first(const void *context, uint32_t left, uint32_t right) {
    const LaunchGroup *groups = context;
    return COMPARE(groups[right].kernel, groups[left].kernel);
}

/* Leaves out those that were all warm-up. */
static LaunchGroups ranked(const LaunchGroups *groups) {
    LaunchGroups result = {0};
    uint32_t *order = identity_order(groups->count);

    sort_indexes(order, groups->count, heavier_first, groups->at);
    for (size_t i = 0; i < groups->count; i++)
        if (groups->at[order[i]].launches) vec_push(&result, groups->at[order[i]]);

    free(order);
    return result;
}

static LaunchGroups group_launches(const Query *query, const KeyList *keys) {
    const DeviceLog *log = query->run->detail;
    Bits selected = selected_launches(query->selection);
    LaunchGroups groups = {0};
    Map levels[MAX_GROUP_KEYS] = {0};
    Map seen = {0};

    FOR_BITS (i, &selected) {
        const Launch *launch = &log->launches.at[i];
        uint32_t number = group_number(query->run, keys, levels, launch);

        if (number == groups.count) vec_push(&groups, (LaunchGroup){0});
        if (!is_warm_up(query, &seen, number, launch)) add_to_group(&groups.at[number], launch);
    }
    LaunchGroups result = ranked(&groups);

    for (size_t i = 0; i < keys->count; i++) map_free(&levels[i]);
    map_free(&seen);
    vec_free(&groups);
    bits_free(&selected);
    return result;
}

static KeyList op_key(const Run *run) { return (KeyList){.at = {run_find_key(run, "op")}, .count = 1}; }

LaunchGroups launches_by_op(const Query *query) {
    KeyList keys = op_key(query->run);
    return group_launches(query, &keys);
}

Wide summed_kernels(const LaunchGroups *groups) {
    Wide sum = 0;

    for (size_t i = 0; i < groups->count; i++) sum += groups->at[i].kernel;
    return sum;
}

bool any_sums_over_chips(const LaunchGroups *groups) {
    for (size_t i = 0; i < groups->count; i++)
        if (groups->at[i].chips > 1) return true;
    return false;
}

static Link link_to_group(Run *run, const KeyList *keys, const Launch *launch, Strings *strings) {
    Text filter = {0};

    for (size_t i = 0; i < keys->count; i++)
        filter_write_term(&filter, keys->at[i]->name, run_text(run, key_value(run, keys->at[i], launch->span)));

    Link link = {.pane = PANE_SLOWEST, .view = "slowest launches", .span = launch->span};
    link.filter = strings_keep(strings, text_str(&filter));
    vec_free(&filter);
    return link;
}

Link link_to_op(Run *run, const Launch *launch, Strings *strings) {
    KeyList keys = op_key(run);
    return link_to_group(run, &keys, launch, strings);
}

/* These follow the keys. */
enum { LAUNCHES, KERNEL, SHARE, AVERAGE, LEAST, MOST, CORES, FIRMWARE, GAPS, COLUMN_COUNT };

static const TableColumn COLUMNS[COLUMN_COUNT] = {
    [LAUNCHES] = {.id = "launches", .title = "Launches", .type = TYPE_COUNT},
    [KERNEL] = {.id = "kernel_ns", .title = "Kernel", .type = TYPE_TIME},
    [SHARE] = {.id = "pct_kernel", .title = "Share", .type = TYPE_PERCENT},
    [AVERAGE] = {.id = "avg_ns", .title = "Avg", .type = TYPE_TIME, .prominence = SHOW_IF_ROOM},
    [LEAST] = {.id = "min_ns", .title = "Min", .type = TYPE_TIME, .prominence = SHOW_IF_WIDE},
    [MOST] = {.id = "max_ns", .title = "Max", .type = TYPE_TIME, .prominence = SHOW_IF_WIDE},
    [CORES] = {.id = "cores", .title = "Cores", .type = TYPE_COUNT, .prominence = SHOW_IF_ROOM},
    [FIRMWARE] = {.id = "fw_ns", .title = "Firmware", .type = TYPE_TIME, .prominence = SHOW_ON_REQUEST},
    [GAPS] = {.id = "gap_ns", .title = "Gaps", .type = TYPE_TIME, .prominence = SHOW_IF_WIDE},
};

static void fill_figures(const Run *run, const LaunchGroup *group, Wide all, Cell *cells) {
    for (size_t i = 0; i < COLUMN_COUNT; i++) cells[i] = NULL_CELL;

    cells[LAUNCHES] = number_cell(group->launches);
    cells[CORES] = number_cell(group->cores);
    if (group->has_firmware) cells[FIRMWARE] = duration_cell(run, group->firmware);
    if (!group->kernels) return;

    cells[KERNEL] = duration_cell(run, group->kernel);
    cells[SHARE] = number_cell(percent_of((long double)group->kernel, (long double)all));
    cells[AVERAGE] = ticks_cell(run, (long double)group->kernel / group->kernels);
    cells[LEAST] = duration_cell(run, group->least);
    cells[MOST] = duration_cell(run, launch_kernel(group->slowest));
    cells[GAPS] = duration_cell(run, group->gaps);
}

static void add_group_row(Table *table, const KeyList *keys, const LaunchGroup *group, Wide all) {
    Cell cells[MAX_GROUP_KEYS + COLUMN_COUNT];

    for (size_t i = 0; i < keys->count; i++) cells[i] = key_cell(table->run, keys->at[i], group->slowest->span);
    fill_figures(table->run, group, all, cells + keys->count);
    sheet_add_row(table, cells, link_to_group(table->run, keys, group->slowest, &table->strings));
}

static void add_key_column(Table *table, const Key *key) {
    Label title = label_format("%s", key->name);
    title.text[0] = (char)(title.text[0] - 'a' + 'A');

    CellType type = key->is_numeric ? TYPE_NUMERAL : TYPE_NAME;
    table_add_column(table, (TableColumn){.id = key->name, .title = title.text, .type = type, .key = key});
}

void note_kernel_basis(const LaunchGroups *groups, Table *table) {
    if (any_sums_over_chips(groups)) table_note(table, "Launches and their times are summed over chips.");
    if (!chooses_whole_launches(table->selection) || table->selection->ranged)
        table_note(table, "A launch counts whole if any of its zones is selected.");
}

Table *launch_groups_table(const Query *query, const KeyList *keys) {
    Table *table = sheet_new(query, COLUMNS, 0);
    for (size_t i = 0; i < keys->count; i++) add_key_column(table, keys->at[i]);
    table_add_columns(table, COLUMNS, COLUMN_COUNT);

    LaunchGroups groups = group_launches(query, keys);
    Wide all = summed_kernels(&groups);
    uint64_t launches = 0;
    for (size_t i = 0; i < groups.count; i++) {
        add_group_row(table, keys, &groups.at[i], all);
        launches += groups.at[i].launches;
    }

    table_add_total(table, "rows", TYPE_COUNT, number_cell(table->item_count), true);
    table_add_total(table, "launches", TYPE_COUNT, number_cell(launches), true);
    table_add_total(table, "kernel_ns", TYPE_TIME, duration_cell(query->run, all), true);
    note_kernel_basis(&groups, table);

    table->look.bar = COLUMNS[KERNEL].id;
    table_sort(table, table_column(table, COLUMNS[KERNEL].id), false);
    vec_free(&groups);
    return table;
}
