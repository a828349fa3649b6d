/* Tables in which a row is a group of calls. */
#include "tracetop/query/ops.h"

#define NS_PER_SECOND 1e9L

/* How many of the leading keys are shown always, and how many at least where there is room. */
enum { KEYS_ALWAYS = 3, KEYS_ALWAYS_IF_CROWDED = 2, KEYS_IF_ROOM = 5 };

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
    RATE,
    RANKS,
    RANK_LEAST,
    RANK_MEDIAN,
    RANK_MOST,
    RANK_OF_MOST,
} Field;

static double metric_mean(const Ops *ops, uint32_t item, const Key *key) {
    for (size_t metric = 0; metric < ops->metric_keys.count; metric++)
        if (ops->metric_keys.at[metric] == key) return ops->metric_means[item * ops->metric_keys.count + metric];
    return NAN;
}

/* The unattributed row has no span to take values from: it has a name, and counts in the first ledger. */
static Cell group_key_cell(const Table *table, const Group *group, const TableColumn *column) {
    const Run *run = table->run;

    if (group->slowest != NONE) return key_cell(run, column->key, group->slowest);
    if (column == &table->columns.at[0]) return text_cell(UNATTRIBUTED);
    if (column->key == run->ledger) return text_cell(run_text(run, run->ledgers.at[0]));
    return NULL_CELL;
}

/* As key_averages() has it, which knows nothing of helper threads. */
static Cell self_cell(const Run *run, const Group *group) {
    if (group->aggregated || group->unplaced) return NULL_CELL;
    return duration_cell(run, group->self + group->lent);
}

static Cell average_cell(const Run *run, const Group *group) {
    if (group->aggregated || !group->calls) return ticks_cell(run, group->avg);
    return ticks_cell(run, (long double)group->total / (long double)group->calls);
}

static Cell rate_cell(const Run *run, const Group *group, double per_call) {
    if (!(group->avg > 0)) return NULL_CELL;
    return number_cell(per_call * NS_PER_SECOND / clock_time(run->clock, group->avg).ns);
}

static Cell rank_spread_cell(const Run *run, const RankSpread *spread, Field field) {
    switch (field) {
    case RANK_LEAST: return duration_cell(run, spread->least);
    case RANK_MEDIAN: return duration_cell(run, spread->median);
    case RANK_MOST: return duration_cell(run, spread->most);
    case RANK_OF_MOST:
        if (spread->ranks > 1 && spread->least == spread->most) return NULL_CELL;
        return text_cell(run_text(run, span_track(run, spread->span_of_most)->slot[TRACK_RANK]));
    default: return number_cell(spread->ranks);
    }
}

static Cell field_cell(const Table *table, uint32_t item, const TableColumn *column) {
    const Run *run = table->run;
    const Ops *ops = table->data;
    const Group *group = &ops->groups.at[item];

    switch ((Field)column->field) {
    case KEY: return group_key_cell(table, group, column);
    case CALLS: return number_cell((long double)group->calls);
    case TOTAL: return duration_cell(run, group->total);
    case SELF: return self_cell(run, group);
    case OUTER: return duration_cell(run, group->total - group->inner);
    case AVG: return average_cell(run, group);
    case LEAST: return ticks_cell(run, group->min);
    case P50: return ticks_cell(run, group->p50);
    case P99: return ticks_cell(run, group->p99);
    case MOST: return ticks_cell(run, group->max);
    case DEVIATION: return ticks_cell(run, group->deviation);
    case SELF_DEVICE: return duration_cell(run, group->self_device);
    case DEVICE: return duration_cell(run, group->device);
    case APPROXIMATE: return number_cell(group->approximate || group->has_binned_percentiles);
    case METRIC: return number_cell(metric_mean(ops, item, column->key));
    case RATE: return rate_cell(run, group, metric_mean(ops, item, column->key));
    default:
        return group->slowest == NONE ? NULL_CELL
                                      : rank_spread_cell(run, &ops->rank_spreads.at[item], (Field)column->field);
    }
}

static Cell group_cell(Table *table, uint32_t item, const TableColumn *column) {
    const Ops *ops = table->data;
    Cell cell = field_cell(table, item, column);

    if (column->type == TYPE_TIME && column->field != KEY) cell.approximate = ops->groups.at[item].approximate;
    if (column->field == P50 || column->field == P99) cell.approximate |= ops->groups.at[item].has_binned_percentiles;
    return cell;
}

static void describe_group(Table *table, uint32_t item, RowInfo *info) {
    const Ops *ops = table->data;
    const Group *group = &ops->groups.at[item];
    if (group->slowest == NONE) return;

    uint32_t example = ops->rank_spreads.count ? ops->rank_spreads.at[item].span_of_most : group->slowest;
    info->link = link_to_calls(table, &ops->keys, example);
    info->identity = info->link.filter;
    info->has_histogram = group->histogram != NONE;
    if (info->has_histogram) info->histogram = ops->histograms.at[group->histogram];
}

static uint32_t find_group(Table *table, uint32_t span) {
    const Ops *ops = table->data;

    for (uint32_t item = 0; item < ops->groups.count; item++) {
        uint32_t member = ops->groups.at[item].slowest;
        if (member != NONE && spans_share_values(table->run, &ops->keys, span, member)) return item;
    }
    return NONE;
}

static void free_groups(void *data) { ops_free(data); }

static const TableOps GROUP_TABLE = {
    .cell = group_cell, .describe = describe_group, .find = find_group, .free = free_groups};

/* Its keys would take the room of the average and the bar on a narrow screen. */
static bool is_crowded(const Ops *ops) { return ops->keys.count > KEYS_IF_ROOM; }

static Prominence key_prominence(const Ops *ops, size_t position, bool asked_for) {
    size_t always = is_crowded(ops) ? KEYS_ALWAYS_IF_CROWDED : KEYS_ALWAYS;

    if (asked_for || position < always) return SHOW_ALWAYS;
    if (position < KEYS_IF_ROOM) return SHOW_IF_ROOM;
    return SHOW_ON_REQUEST;
}

/* Takes over `ops`. */
static Table *table_of_keys(const Query *query, Ops *ops) {
    Table *table = table_new(query, &GROUP_TABLE, ops, (uint32_t)ops->groups.count);

    KeyList asked = {0};
    Error ignored;
    key_list_add(&asked, query, group_keys(query->group), &ignored);

    for (size_t i = 0; i < ops->keys.count; i++) {
        const Key *key = ops->keys.at[i];
        table_add_key_column(table, key, KEY, key_prominence(ops, i, key_list_has(&asked, key)));
    }
    table_add_column(table, (TableColumn){"calls", "Calls", TYPE_COUNT, SHOW_ALWAYS, CALLS, NULL});
    return table;
}

static void add_time_column(Table *table, const char *id, const char *title, Field field, Prominence prominence) {
    table_add_column(table, (TableColumn){id, title, TYPE_TIME, prominence, (int)field, NULL});
}

/* For a figure that aggregated regions lack. */
static Prominence unless_aggregated(const Run *run, Prominence prominence) {
    return run_is_aggregated(run) ? SHOW_ON_REQUEST : prominence;
}

static Prominence if_any_work(const Run *run, Prominence prominence) {
    return run_has_work(run) ? prominence : SHOW_ON_REQUEST;
}

static void add_rank_columns(Table *table) {
    add_time_column(table, "rank_min_ns", "Rank min", RANK_LEAST, SHOW_IF_ROOM);
    add_time_column(table, "rank_p50_ns", "Rank p50", RANK_MEDIAN, SHOW_ALWAYS);
    add_time_column(table, "rank_max_ns", "Rank max", RANK_MOST, SHOW_ALWAYS);
    table_add_column(table, (TableColumn){"max_rank", "On rank", TYPE_NUMERAL, SHOW_ALWAYS, RANK_OF_MOST, NULL});
    table_add_column(table, (TableColumn){"ranks", "Ranks", TYPE_COUNT, SHOW_IF_WIDE, RANKS, NULL});
    table_note(table, "The Rank columns are of each rank's total. Percentiles are right to 1%%.");
}

static void add_time_columns(Table *table, const Ops *ops, bool shows_outer) {
    const Run *run = table->run;

    add_time_column(table, "total_ns", "Total", TOTAL, SHOW_ALWAYS);
    Prominence chief = ops->rank_spreads.count ? SHOW_IF_ROOM : SHOW_ALWAYS;
    if (ops->rank_spreads.count) add_rank_columns(table);
    if (shows_outer) add_time_column(table, "outer_ns", "Outer", OUTER, chief);
    add_time_column(table, "self_ns", "Self", SELF, unless_aggregated(run, chief));
    if (run_has_launches(run)) {
        add_time_column(table, "self_device_ns", "Self dev", SELF_DEVICE, if_any_work(run, SHOW_IF_ROOM));
        add_time_column(table, "device_ns", "Device", DEVICE, if_any_work(run, chief));
    }

    add_time_column(table, "avg_ns", "Avg", AVG, is_crowded(ops) ? SHOW_ALWAYS : SHOW_IF_ROOM);
    add_time_column(table, "min_ns", "Min", LEAST, SHOW_IF_WIDE);
    add_time_column(table, "p50_ns", "p50", P50, unless_aggregated(run, SHOW_IF_ROOM));
    add_time_column(table, "p99_ns", "p99", P99, unless_aggregated(run, SHOW_IF_WIDE));
    add_time_column(table, "max_ns", "Max", MOST, SHOW_IF_ROOM);
    add_time_column(table, "stddev_ns", "Stddev", DEVIATION, SHOW_IF_WIDE);
    if (!shows_outer) add_time_column(table, "outer_ns", "Outer", OUTER, SHOW_ON_REQUEST);
    table_add_column(table, (TableColumn){"approximate", NULL, TYPE_FLAG, SHOW_ON_REQUEST, APPROXIMATE, NULL});
}

static void add_metric_columns(Table *table, const Ops *ops) {
    for (size_t i = 0; i < ops->metric_keys.count; i++) {
        const Key *key = ops->metric_keys.at[i];

        if (key->rate)
            table_add_column(table, (TableColumn){key->rate, key->rate_title, TYPE_NUMBER, SHOW_IF_ROOM, RATE, key});
        table_add_key_column(table, key, METRIC, SHOW_IF_ROOM);
        if (key->alias && !table_column(table, key->alias))
            table_add_column(table, (TableColumn){key->alias, NULL, TYPE_NUMBER, SHOW_ON_REQUEST, METRIC, key});
    }
}

static void add_to_sum(Group *sum, const Group *group) {
    sum->calls += group->calls;
    sum->total += group->total;
    sum->self += group->self;
    sum->lent += group->lent;
    sum->aggregated |= group->aggregated;
}

static void add_ledger_totals(Table *table, const Group *sums, size_t chief) {
    const Run *run = table->run;
    table_add_total(table, run->ledger->name, TYPE_TEXT, text_cell(run_text(run, run->ledgers.at[chief])), false);

    for (size_t i = 0; i < run->ledgers.count; i++) {
        char *id = xformat("%s_self_ns", run_text(run, run->ledgers.at[i]));
        table_add_total(table, id, TYPE_TIME, self_cell(run, &sums[i]), true);
        free(id);
    }
}

/* The plain totals are those of the first ledger that has rows; with several, each also has its own. */
static void add_totals(Table *table, const Ops *ops) {
    const Run *run = table->run;
    size_t ledgers = MAX(run->ledgers.count, 1);
    size_t chief = ledgers - 1;
    Group *sums = xcalloc(ledgers, sizeof *sums);

    for (size_t i = 0; i < ops->groups.count; i++) {
        const Group *group = &ops->groups.at[i];
        if (group->slowest == NONE) continue;

        size_t ledger = span_ledger(run, group->slowest);
        chief = MIN(chief, ledger);
        add_to_sum(&sums[ledger], group);
    }

    table_add_total(table, "rows", TYPE_COUNT, number_cell(table->item_count), true);
    table_add_total(table, "calls", TYPE_COUNT, number_cell((long double)sums[chief].calls), true);
    table_add_total(table, "total_ns", TYPE_TIME, duration_cell(run, sums[chief].total), true);
    table_add_total(table, "self_ns", TYPE_TIME, self_cell(run, &sums[chief]), true);
    if (ledgers > 1) add_ledger_totals(table, sums, chief);
    free(sums);
}

static void add_notes(Table *table, const Query *query) {
    if (query->skip_first && run_is_aggregated(query->run))
        table_note(table, "Aggregated regions keep all their calls: the first cannot be told apart.");

    uint32_t cores = selected_cores(query->selection);
    if (cores > 1) table_note(table, "Calls, Total and Self are summed over %u cores.", cores);
}

/* The groups whose figure differs most from Tree's, if by enough to be noticed; otherwise NULL. */
typedef struct {
    const Group *recursive, *lending;
} Surprises;

static Surprises find_surprises(const Ops *ops) {
    enum { NOTICED_PART = 20 };
    Surprises found = {0};
    Wide longest = 0;
    for (size_t i = 0; i < ops->groups.count; i++) longest = MAX(longest, ops->groups.at[i].total);

    Wide inner = longest / NOTICED_PART, lent = inner;
    for (size_t i = 0; i < ops->groups.count; i++) {
        const Group *group = &ops->groups.at[i];
        if (group->inner > inner) found.recursive = group;
        if (group->lent > lent) found.lending = group;

        inner = MAX(inner, group->inner);
        lent = MAX(lent, group->lent);
    }
    return found;
}

static void note_surprises(Table *table, Surprises surprises) {
    const Run *run = table->run;
    const Group *recursive = surprises.recursive, *lending = surprises.lending;

    if (recursive)
        table_note(table, "Total counts a call within one of its own row again; Outer counts it once (%s, not %s).",
                   run_label(run, recursive->total - recursive->inner).text, run_label(run, recursive->total).text);
    if (lending && !run->family->is_digest)
        table_note(table, "As in PyTorch's table, Self includes waiting for the autograd thread (%s); Tree's does not.",
                   run_label(run, lending->lent).text);
}

Table *ops_table(const Query *query, Error *error) {
    Ops *ops = ops_compute(query, true, error);
    if (!ops) return NULL;

    Table *table = table_of_keys(query, ops);
    Surprises surprises = query->on_screen ? find_surprises(ops) : (Surprises){0};
    add_time_columns(table, ops, surprises.recursive != NULL);
    add_metric_columns(table, ops);
    add_totals(table, ops);
    add_notes(table, query);
    note_surprises(table, surprises);

    table->look.bar = "total_ns";
    table->look.bar_part = "self_ns";
    table_sort(table, table_column(table, "total_ns"), false);
    return table;
}

static bool has_first_key(Run *run, const Ops *ops, const Group *group) {
    return ops->keys.count && group->slowest != NONE && key_text(run, ops->keys.at[0], group->slowest);
}

static void keep_groups_with_value(Run *run, Ops *ops) {
    size_t kept = 0;

    for (size_t i = 0; i < ops->groups.count; i++) {
        if (!has_first_key(run, ops, &ops->groups.at[i])) continue;

        ops->groups.at[kept] = ops->groups.at[i];
        kept++;
    }
    ops->groups.count = kept;
}

Table *values_table(const Query *query, Error *error) {
    Query own = *query;
    own.cache = NULL;
    own.skip_first = 0;

    Ops *ops = ops_compute(&own, false, error);
    if (!ops) return NULL;
    keep_groups_with_value(query->run, ops);

    Table *table = table_of_keys(&own, ops);
    add_time_column(table, "outer_ns", "Time", OUTER, SHOW_ALWAYS);
    table->look.bar = "outer_ns";
    table_sort(table, table_column(table, "outer_ns"), false);
    return table;
}
