/* Device time in groups: by operator, unless other keys are asked for. */
#include "measures.h"
#include "tracetop/analysis/shapes.h"
#include "tracetop/query/grouping.h"
#include "work.h"

typedef struct {
    Wide device;
    uint32_t calls, events;
    uint32_t longest; /* which stands for the group */
} WorkGroup;

typedef struct {
    KeyList keys;
    VEC(WorkGroup) groups;
    Wide device;
    uint64_t events;
    Wide unlaunched, leftover; /* parts of `device`; the second is within the first */
} WorkGroups;

/* The work launched under a call that the filter chose, as far as it lies in the range. */
static Bits work_below(const Selection *selection) {
    const Run *run = selection->run;
    const Bits *chosen = selection_matches(selection);
    Bits below = bits_new(run->span_count, false);

    for (uint32_t span = 0; span < run->span_count; span++) {
        uint32_t above = span_above(run, span);
        if (!bits_has(chosen, span) && (above == NONE || !bits_has(&below, above))) continue;

        if (!span_is_work(run, span) || !selection->ranged || selected_duration(selection, span))
            bits_add(&below, span);
    }
    return below;
}

static bool has_work_in(const Run *run, const Bits *spans) {
    return bits_next(spans, run->launches.first_work, run->span_count) < run->span_count;
}

typedef enum { CALLS_OF_KERNELS, CALLS_OF_OPERATORS, CALLS_OF_OPERATORS_OR_LAUNCHES } Calls;

/* A graph's one launch is a call only in a row that is named after it. */
static Calls calls_to_count(const Run *run, const KeyList *keys) {
    if (key_list_has(keys, run_find_key(run, "name"))) return CALLS_OF_KERNELS;
    return key_list_has(keys, run_find_key(run, "op")) ? CALLS_OF_OPERATORS_OR_LAUNCHES : CALLS_OF_OPERATORS;
}

/* The work itself, failing anything else. */
static uint32_t call_of(const Run *run, Calls counted, uint32_t work) {
    uint32_t call = counted == CALLS_OF_KERNELS ? NONE : work_operator(run, work);
    if (call == NONE && counted == CALLS_OF_OPERATORS_OR_LAUNCHES) call = work_launch(run, work);
    return call == NONE ? work : call;
}

static void add_work(WorkGroups *all, const Selection *selection, uint32_t number, uint32_t work) {
    if (number == all->groups.count) vec_push(&all->groups, (WorkGroup){.longest = work});
    WorkGroup *group = &all->groups.at[number];
    Ticks duration = selected_duration(selection, work);

    group->device += duration;
    group->events++;
    if (duration > selected_duration(selection, group->longest)) group->longest = work;

    all->device += duration;
    all->events++;
    if (work_launch(selection->run, work) == NONE) all->unlaunched += duration;
    if (selection->run->flags[work] & SPAN_LEFTOVER) all->leftover += duration;
}

static void count_work(WorkGroups *all, const Query *query, Grouper *grouper, const Bits *spans) {
    const Run *run = query->run;
    Calls counted = calls_to_count(run, &all->keys);
    Map numbers = {0}, calls = {0};

    FOR_BITS_IN (work, spans, run->launches.first_work, run->span_count) {
        if (run->flags[work] & SPAN_UNFINISHED) continue;

        uint32_t number = map_number(&numbers, grouper_group(grouper, work));
        add_work(all, query->selection, number, work);
        if (!map_count(&calls, pair_key(number, call_of(run, counted, work)))) all->groups.at[number].calls++;
    }
    map_free(&numbers);
    map_free(&calls);
}

static void count_chosen(WorkGroups *all, const Query *query, const Bits *chosen) {
    Grouper grouper;
    grouper_init(&grouper, query->run, &all->keys);

    Selection of_work = *query->selection;
    of_work.spans = *chosen;
    Query narrowed = *query;
    narrowed.selection = &of_work;

    Bits warm = query->skip_first ? calls_after_warm_up(&narrowed, &grouper) : (Bits){0};
    count_work(all, query, &grouper, query->skip_first ? &warm : chosen);

    bits_free(&warm);
    grouper_free(&grouper);
}

typedef enum { KEY, SHORT_SHAPES, MODULE, CALLS, EVENTS, DEVICE, SHARE, AVERAGE, LONGEST } Field;

static const TableColumn COLUMNS[] = {
    {"calls", "Calls", TYPE_COUNT, SHOW_ALWAYS, CALLS, NULL},
    {"events", "Kernels", TYPE_COUNT, SHOW_IF_WIDE, EVENTS, NULL},
    {"device_ns", "Device", TYPE_TIME, SHOW_ALWAYS, DEVICE, NULL},
    {"pct_device", "Share", TYPE_PERCENT, SHOW_ALWAYS, SHARE, NULL},
    {"avg_ns", "Avg", TYPE_TIME, SHOW_IF_ROOM, AVERAGE, NULL},
    {"max_ns", "Longest kernel", TYPE_TIME, SHOW_ON_REQUEST, LONGEST, NULL},
};

static Cell module_cell(Cell cell) { return cell.text ? cell : text_cell("(outside any module)"); }

static Cell work_cell(Table *table, uint32_t item, const TableColumn *column) {
    const Run *run = table->run;
    const WorkGroups *all = table->data;
    const WorkGroup *group = &all->groups.at[item];

    switch ((Field)column->field) {
    case KEY: return key_cell(run, column->key, group->longest);
    case SHORT_SHAPES: return short_shapes_cell(table, key_cell(run, column->key, group->longest).text);
    case MODULE: return module_cell(key_cell(run, column->key, group->longest));
    case CALLS: return number_cell(group->calls);
    case EVENTS: return number_cell(group->events);
    case DEVICE: return duration_cell(run, group->device);
    case SHARE: return number_cell(percent_of((long double)group->device, (long double)all->device));
    case AVERAGE: return ticks_cell(run, (long double)group->device / group->calls);
    case LONGEST: return duration_cell(run, selected_duration(table->selection, group->longest));
    }
    return NULL_CELL;
}

/* A scope of host calls would hide the work below them, so a link from there goes to the work itself. */
static void describe_work(Table *table, uint32_t item, RowInfo *info) {
    const WorkGroups *all = table->data;
    uint32_t longest = all->groups.at[item].longest;
    KeyList keys = all->keys;
    if (keys.count < MAX_GROUP_KEYS && !key_list_has(&keys, table->run->ledger))
        key_list_append(&keys, table->run->ledger);

    info->link = link_to_calls(table, &keys, longest);
    info->link.view = "calls";
    info->identity = info->link.filter;
    if (!bits_has(&table->selection->spans, longest)) info->link = (Link){.pane = PANE_TIMELINE, .span = longest};
}

/* A call on the host stands for the first work below it. */
static uint32_t work_for(const Run *run, uint32_t span) {
    if (span_is_work(run, span)) return span;

    for (uint32_t work = run->launches.first_work; run->launches.device[span] && work < run->span_count; work++)
        if (work_launch(run, work) == span || span_caller(run, work) == span) return work;
    return NONE;
}

static uint32_t find_work(Table *table, uint32_t span) {
    const WorkGroups *all = table->data;
    uint32_t work = work_for(table->run, span);

    for (uint32_t item = 0; work != NONE && item < all->groups.count; item++)
        if (spans_share_values(table->run, &all->keys, work, all->groups.at[item].longest)) return item;
    return NONE;
}

static void free_work(void *data) {
    WorkGroups *all = data;

    vec_free(&all->groups);
    free(all);
}

static bool lacks_values(const Run *run, const Key *key) {
    return key->hint && key_is_text(key) && !key_distinct(run, key)->count;
}

static void note_missing_values(Table *table, const WorkGroups *all) {
    for (size_t i = 0; all->groups.count && i < all->keys.count; i++) {
        const Key *key = all->keys.at[i];
        if (lacks_values(table->run, key)) table_note(table, "%s", key->hint);
    }
}

static void note_unlaunched(Table *table, const WorkGroups *all) {
    if (!all->unlaunched || !key_list_has(&all->keys, run_find_key(table->run, "op"))) return;

    table_note(table, "%s is unattributed: %s.", run_label(table->run, all->unlaunched).text,
               all->leftover == all->unlaunched ? "it was launched before the recording began"
                                                : "its launches were not recorded");
}

static bool is_module_key(const Key *key) { return same_text(key->name, "class") || same_text(key->name, "module"); }

static Field field_on_screen(const Key *key) {
    if (is_module_key(key)) return MODULE;
    return same_text(key->name, "op_shapes") ? SHORT_SHAPES : KEY;
}

/* Tells apart the words that mean something else in a neighbouring view. */
static void explain_columns(Table *table, const WorkGroups *all) {
    if (all->keys.count != 1 || !all->groups.count) return;

    if (is_module_key(all->keys.at[0]))
        table_note(table, "Device is a module's own, without the modules inside it. Calls are those of operators.");
    if (same_text(all->keys.at[0]->name, "kernel_type"))
        table_note(table,
                   "Calls are those of operators. copy has kernels that only move data, as well as the GPU's Copies.");
}

static Table *table_of_groups(const Query *query, const WorkGroups *all) {
    static const TableOps ops = {.cell = work_cell, .describe = describe_work, .find = find_work, .free = free_work};
    Table *table = table_new(query, &ops, xmemdup(all, 1, sizeof *all), (uint32_t)all->groups.count);

    for (size_t i = 0; i < all->keys.count; i++) {
        const Key *key = all->keys.at[i];
        table_add_key_column(table, key, (int)(query->on_screen ? field_on_screen(key) : KEY), SHOW_ALWAYS);
    }
    table_add_columns(table, COLUMNS, COUNT_OF(COLUMNS));

    table_add_total(table, "events", TYPE_COUNT, number_cell((long double)all->events), true);
    table_add_total(table, "device_ns", TYPE_TIME, duration_cell(query->run, all->device), true);
    note_missing_values(table, all);
    note_unlaunched(table, all);
    if (query->on_screen) explain_columns(table, all);

    table->look.bar = "device_ns";
    table->look.empty = why_no_work(table->run);
    table_sort(table, table_column(table, "device_ns"), false);
    return table;
}

/* Why all work would fall in one nameless row, or NULL. */
static const char *why_no_groups(const Query *query, const KeyList *keys) {
    if (keys->count == 1 && lacks_values(query->run, keys->at[0])) return keys->at[0]->hint;
    if (keys->count || !same_text(query->group, "=class")) return NULL;

    return "This trace has no modules: only PyTorch's own profiler records them, with with_stack=True.";
}

Table *work_table(const Query *query, Error *error) {
    const Selection *selection = query->selection;
    WorkGroups all = {0};
    if (!group_replaces(query->group) && !key_list_add(&all.keys, query, "op", error)) return NULL;
    if (!key_list_add(&all.keys, query, group_keys(query->group), error)) return NULL;

    const char *lack = query->on_screen ? why_no_groups(query, &all.keys) : NULL;
    if (lack) {
        Table *table = table_of_groups(query, &all);
        table->look.empty = lack;
        return table;
    }

    const Bits *matches = selection_matches(selection);
    bool is_indirect = selection->has_terms && !has_work_in(query->run, matches);
    Bits below = is_indirect ? work_below(selection) : (Bits){0};
    count_chosen(&all, query, is_indirect ? &below : &selection->spans);
    bits_free(&below);

    Table *table = table_of_groups(query, &all);
    if (is_indirect && all.events)
        table_note(table, "No device work matches the filter; this is the work launched under the calls that do.");
    return table;
}
