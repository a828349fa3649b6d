#include "tracetop/query/ops.h"

typedef enum {
    KEY,
    CALLS,
    TOTAL,
    SELF,
    OUTER,
    AVG,
    LEAST,
    P50,
    P99,
    MOST,
    DEVIATION,
    SELF_DEVICE,
    DEVICE,
    APPROXIMATE,
    METRIC,
    RATE
} Field;

static double metric_mean(const Ops *ops, uint32_t item, const Key *key) {
    for (size_t m = 0; m < ops->metric_keys.count; m++)
        if (ops->metric_keys.at[m] == key) return ops->metric_means[item * ops->metric_keys.count + m];
    return NAN;
}

static long double group_ticks(const Group *group, Field field) {
    switch (field) {
    case TOTAL: return (long double)group->total;
    /* As key_averages() has it, which knows nothing of helper threads. */
    case SELF: return group->aggregated || group->unplaced ? NAN : (long double)(group->self + group->lent);
    case OUTER: return (long double)(group->total - group->inner);
    case AVG:
        return group->aggregated || !group->calls ? group->avg : (long double)group->total / (long double)group->calls;
    case LEAST: return group->min;
    case P50: return group->p50;
    case P99: return group->p99;
    case MOST: return group->max;
    case DEVIATION: return group->deviation;
    case SELF_DEVICE: return (long double)group->self_device;
    default: return (long double)group->device;
    }
}

static Cell group_cell(Table *table, uint32_t item, const TableColumn *column) {
    const Ops *ops = table->data;
    const Group *group = &ops->groups.at[item];
    switch ((Field)column->field) {
    case KEY:
        if (group->slowest == NONE && column->key == table->run->ledger && table->columns.at != column)
            return text_cell(run_text(table->run, table->run->ledgers.at[0]));
        return group->slowest == NONE && column == table->columns.at
                   ? text_cell(UNATTRIBUTED)
                   : key_cell(table->run, column->key, group->slowest);
    case CALLS: return number_cell((long double)group->calls);
    case APPROXIMATE: return number_cell(group->approximate);
    case METRIC: return number_cell(metric_mean(ops, item, column->key));
    case RATE:
        return group->avg > 0 ? number_cell(metric_mean(ops, item, column->key) * 1e9L /
                                            clock_time(table->run->clock, group->avg).ns)
                              : NULL_CELL;
    default: break;
    }
    Cell cell = ticks_cell(table->run, group_ticks(group, (Field)column->field));
    cell.approximate = group->approximate;
    return cell;
}

static void describe_group(Table *table, uint32_t item, RowInfo *info) {
    const Ops *ops = table->data;
    const Group *group = &ops->groups.at[item];
    if (group->slowest == NONE) return;
    info->link = link_to_calls(table, &ops->keys, group->slowest);
    info->identity = info->link.filter;
    info->has_histogram = group->histogram != NONE;
    if (info->has_histogram) info->histogram = ops->histograms.at[group->histogram];
}

static uint32_t find_group(Table *table, uint32_t span) {
    const Ops *ops = table->data;
    for (uint32_t item = 0; item < ops->groups.count; item++) {
        uint32_t other = ops->groups.at[item].slowest;
        bool same = other != NONE;
        for (size_t k = 0; same && k < ops->keys.count; k++)
            same = key_text(table->run, ops->keys.at[k], span) == key_text(table->run, ops->keys.at[k], other);
        if (same) return item;
    }
    return NONE;
}

static void free_groups(void *data) { ops_free(data); }

static Table *table_of_keys(const Query *query, Ops *ops) {
    static const TableOps table_ops = {
        .cell = group_cell, .describe = describe_group, .find = find_group, .free = free_groups};
    Table *table = table_new(query, &table_ops, ops, (uint32_t)ops->groups.count);
    KeyList asked = {0};
    Error ignored;
    key_list_add(&asked, query, group_keys(query->group), &ignored);
    for (size_t k = 0; k < ops->keys.count; k++) {
        const Key *key = ops->keys.at[k];
        table_add_key_column(table, key, KEY,
                             k < 3 || key_list_has(&asked, key) ? SHOW_ALWAYS
                             : k < 5                            ? SHOW_IF_ROOM
                                                                : SHOW_ON_REQUEST);
    }
    table_add_column(table, (TableColumn){"calls", "Calls", TYPE_COUNT, SHOW_ALWAYS, CALLS, NULL});
    return table;
}

static void add_metric_columns(Table *table, const Ops *ops) {
    for (size_t m = 0; m < ops->metric_keys.count; m++) {
        const Key *key = ops->metric_keys.at[m];
        if (key->rate)
            table_add_column(table, (TableColumn){key->rate, key->rate_title, TYPE_NUMBER, SHOW_IF_ROOM, RATE, key});
        table_add_key_column(table, key, METRIC, SHOW_IF_ROOM);
        if (key->alias && !table_column(table, key->alias))
            table_add_column(table, (TableColumn){key->alias, NULL, TYPE_NUMBER, SHOW_ON_REQUEST, METRIC, key});
    }
}

/* The plain totals are those of the first ledger that has rows; with several, each also has its own. */
static void add_totals(Table *table, const Ops *ops) {
    const Run *run = table->run;
    size_t ledgers = MAX(run->ledgers.count, 1), chief = ledgers - 1;
    Group *sums = xcalloc(ledgers, sizeof *sums);
    for (size_t i = 0; i < ops->groups.count; i++) {
        const Group *group = &ops->groups.at[i];
        if (group->slowest == NONE) continue;
        size_t ledger = span_ledger(run, group->slowest);
        chief = MIN(chief, ledger);
        sums[ledger].calls += group->calls;
        sums[ledger].total += group->total;
        sums[ledger].self += group->self + group->lent;
        sums[ledger].aggregated |= group->aggregated;
    }
    table_add_total(table, "rows", TYPE_COUNT, number_cell((long double)ops->groups.count), true);
    table_add_total(table, "calls", TYPE_COUNT, number_cell((long double)sums[chief].calls), true);
    table_add_total(table, "total_ns", TYPE_TIME, ticks_cell(run, group_ticks(&sums[chief], TOTAL)), true);
    table_add_total(table, "self_ns", TYPE_TIME, ticks_cell(run, group_ticks(&sums[chief], SELF)), true);
    if (ledgers > 1)
        table_add_total(table, run->ledger->name, TYPE_TEXT, text_cell(run_text(run, run->ledgers.at[chief])), false);
    for (size_t i = 0; ledgers > 1 && i < ledgers; i++) {
        char *id = xformat("%s_self_ns", run_text(run, run->ledgers.at[i]));
        table_add_total(table, id, TYPE_TIME, ticks_cell(run, group_ticks(&sums[i], SELF)), true);
        free(id);
    }
    free(sums);
}

Table *ops_table(const Query *query, Error *error) {
    Ops *ops = ops_compute(query, true, error);
    if (!ops) return NULL;
    const Run *run = query->run;
    Prominence timed = run_is_aggregated(run) ? SHOW_ON_REQUEST : SHOW_ALWAYS,
               ranked = run_is_aggregated(run) ? SHOW_ON_REQUEST : SHOW_IF_ROOM;
    const TableColumn times[] = {
        {"total_ns", "Total", TYPE_TIME, SHOW_ALWAYS, TOTAL, NULL},
        {"self_ns", "Self", TYPE_TIME, timed, SELF, NULL},
        {"self_device_ns", "Self dev", TYPE_TIME, SHOW_IF_ROOM, SELF_DEVICE, NULL},
        {"device_ns", "Device", TYPE_TIME, SHOW_ALWAYS, DEVICE, NULL},
        {"avg_ns", "Avg", TYPE_TIME, SHOW_IF_ROOM, AVG, NULL},
        {"min_ns", "Min", TYPE_TIME, SHOW_IF_WIDE, LEAST, NULL},
        {"p50_ns", "p50", TYPE_TIME, ranked, P50, NULL},
        {"p99_ns", "p99", TYPE_TIME, MAX(ranked, SHOW_IF_WIDE), P99, NULL},
        {"max_ns", "Max", TYPE_TIME, SHOW_IF_ROOM, MOST, NULL},
        {"stddev_ns", "Stddev", TYPE_TIME, SHOW_IF_WIDE, DEVIATION, NULL},
        {"outer_ns", "Outer", TYPE_TIME, SHOW_ON_REQUEST, OUTER, NULL},
        {"approximate", NULL, TYPE_FLAG, SHOW_ON_REQUEST, APPROXIMATE, NULL},
    };
    Table *table = table_of_keys(query, ops);
    for (size_t i = 0; i < COUNT_OF(times); i++) {
        TableColumn column = times[i];
        bool of_device = column.field == DEVICE || column.field == SELF_DEVICE;
        if (of_device && run->launches.first_work == run->span_count) column.prominence = SHOW_ON_REQUEST;
        if (!of_device || run_has_launches(run)) table_add_column(table, column);
    }
    add_metric_columns(table, ops);
    add_totals(table, ops);
    if (query->skip_first && run_is_aggregated(run))
        table_note(table, "Aggregated regions keep all their calls: the first cannot be told apart.");
    uint32_t cores = selected_cores(query->selection);
    if (cores > 1) table_note(table, "Calls, Total and Self are summed over %u cores.", cores);

    table->look.bar = "total_ns";
    table->look.bar_part = "self_ns";
    table_sort(table, table_column(table, "total_ns"), false);
    return table;
}

Table *values_table(const Query *query, Error *error) {
    Query own = *query;
    own.cache = NULL;
    own.skip_first = 0;
    Ops *ops = ops_compute(&own, false, error);
    if (!ops) return NULL;
    size_t kept = 0;
    for (size_t i = 0; ops->keys.count && i < ops->groups.count; i++) {
        uint32_t span = ops->groups.at[i].slowest;
        if (span != NONE && key_text(query->run, ops->keys.at[0], span)) ops->groups.at[kept++] = ops->groups.at[i];
    }
    ops->groups.count = kept;
    Table *table = table_of_keys(&own, ops);
    table_add_column(table, (TableColumn){"outer_ns", "Time", TYPE_TIME, SHOW_ALWAYS, OUTER, NULL});
    table->look.bar = "outer_ns";
    table_sort(table, table_column(table, "outer_ns"), false);
    return table;
}
