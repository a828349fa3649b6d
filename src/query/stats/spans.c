#include "tracetop/query/spans.h"
#include "ranking.h"
#include "tracetop/base/sort.h"
#include "tracetop/query/grouping.h"

/* How many of the family's leading keys are shown wherever there is room. */
enum { KEYS_IF_ROOM = 3 };

/* A call is slow for its kind from this many times the median. */
enum { SLOW_FROM = 2 };

typedef enum {
    NAME,
    KEY,
    START,
    DURATION,
    SELF,
    DEPTH,
    UNFINISHED,
    APPROXIMATE,
    CALLER,
    CALLS,
    TOTAL,
    MEAN,
    LEAST,
    USUAL,
    TIMES_USUAL,
    IS_SLOW
} Field;

typedef struct {
    IndexList spans;
    uint32_t *depth; /* by span; only for events */
    Stat stat;       /* what `dur_ns` means for an aggregated region; STAT_TOTAL in events */
    Ticks *usual;    /* by item, or NULL: the median of its kind, or 0 if that has too few calls */
} SpanList;

static Cell flag_cell(const Run *run, uint32_t span, uint8_t flag) {
    return number_cell((run->flags[span] & flag) != 0);
}

static Cell marked_if_approximate(const Run *run, uint32_t span, Cell cell) {
    cell.approximate = run->flags[span] & SPAN_APPROXIMATE;
    return cell;
}

static Cell stat_cell(const Table *table, Stat stat, uint32_t span) {
    Cell cell = ticks_cell(table->run, ranked_duration(table->selection, stat, span));
    return marked_if_approximate(table->run, span, cell);
}

static Cell self_cell(const Table *table, uint32_t span) {
    if (!span_has_self(table->run, span)) return NULL_CELL;

    Cell cell = duration_cell(table->run, selected_self(table->selection, span));
    return marked_if_approximate(table->run, span, cell);
}

static Cell caller_cell(const Run *run, uint32_t span) {
    uint32_t caller = span_caller(run, span);
    return caller == NONE ? NULL_CELL : text_cell(span_name(run, caller));
}

static long double times_usual(const Run *run, const SpanList *list, uint32_t item) {
    if (!list->usual[item]) return NAN;
    return (long double)run->duration[list->spans.at[item]] / (long double)list->usual[item];
}

static Cell span_cell(Table *table, uint32_t item, const TableColumn *column) {
    const SpanList *list = table->data;
    const Run *run = table->run;
    uint32_t span = list->spans.at[item];

    switch ((Field)column->field) {
    case NAME: return text_cell(span_name(run, span));
    case KEY: return key_cell(run, column->key, span);
    case START: return duration_cell(run, selected_start(table->selection, span));
    case DURATION: return stat_cell(table, list->stat, span);
    case SELF: return self_cell(table, span);
    case DEPTH: return number_cell(list->depth[span]);
    case UNFINISHED: return flag_cell(run, span, SPAN_UNFINISHED);
    case APPROXIMATE: return flag_cell(run, span, SPAN_APPROXIMATE);
    case CALLER: return caller_cell(run, span);
    case CALLS: return number_cell(span_calls(run, span));
    case TOTAL: return stat_cell(table, STAT_TOTAL, span);
    case MEAN: return stat_cell(table, STAT_AVG, span);
    case LEAST: return stat_cell(table, STAT_MIN, span);
    case USUAL: return list->usual[item] ? duration_cell(run, list->usual[item]) : NULL_CELL;
    case TIMES_USUAL: return number_cell(times_usual(run, list, item));
    case IS_SLOW: return number_cell(times_usual(run, list, item) >= SLOW_FROM);
    }
    return NULL_CELL;
}

static void describe_span(Table *table, uint32_t item, RowInfo *info) {
    const SpanList *list = table->data;
    uint32_t span = list->spans.at[item];

    info->link = (Link){.pane = PANE_TIMELINE, .span = span};
    info->identity = strings_keep(&table->strings, label_format("%u", span).text);
}

static uint32_t find_span(Table *table, uint32_t span) {
    const SpanList *list = table->data;

    for (uint32_t item = 0; item < list->spans.count; item++)
        if (list->spans.at[item] == span) return item;
    return NONE;
}

static void free_list(void *data) {
    SpanList *list = data;

    vec_free(&list->spans);
    free(list->depth);
    free(list->usual);
    free(list);
}

static const TableOps SPAN_TABLE = {.cell = span_cell, .describe = describe_span, .find = find_span, .free = free_list};

static void add_column(Table *table, const char *id, const char *title, CellType type, Field field,
                       Prominence prominence) {
    table_add_column(table, (TableColumn){id, title, type, prominence, (int)field, NULL});
}

/* Takes over what `list` holds. */
static Table *list_table(const Query *query, const SpanList *list) {
    Table *table = table_new(query, &SPAN_TABLE, xmemdup(list, 1, sizeof *list), (uint32_t)list->spans.count);

    add_column(table, "name", "Name", TYPE_NAME, NAME, SHOW_ALWAYS);
    return table;
}

static void add_named_key(Table *table, const char *name, Prominence prominence) {
    table_add_key_column(table, run_find_key(table->run, name), KEY, prominence);
}

static void add_chrome_keys(Table *table, Prominence prominence) {
    add_named_key(table, "cat", prominence);
    add_named_key(table, "pid", prominence);
    add_named_key(table, "tid", prominence);
}

static Prominence family_key_prominence(Run *run, const Key *key, size_t position) {
    if (!key_distinct(run, key)->count) return SHOW_ON_REQUEST;
    if (position < KEYS_IF_ROOM) return SHOW_IF_ROOM;
    return SHOW_IF_WIDE;
}

/* The keys that the user asked for, then the family's, then its metrics. */
static bool add_key_columns(Table *table, const Query *query, Error *error) {
    Run *run = query->run;
    KeyList asked = {0};
    KeyList own = {0};
    if (!key_list_add(&asked, query, group_keys(query->group), error)) return false;
    if (!key_list_add(&own, query, run->family->span_keys, error)) return false;

    for (size_t i = 0; i < asked.count; i++) table_add_key_column(table, asked.at[i], KEY, SHOW_ALWAYS);

    for (size_t i = 0; i < own.count; i++)
        table_add_key_column(table, own.at[i], KEY, family_key_prominence(run, own.at[i], i));

    for (size_t i = 0; i < run->keys.count; i++)
        if (run->keys.at[i]->kind == KEY_METRIC) table_add_key_column(table, run->keys.at[i], KEY, SHOW_IF_WIDE);

    add_column(table, "approximate", NULL, TYPE_FLAG, APPROXIMATE, SHOW_ON_REQUEST);
    return true;
}

static uint32_t *span_depths(const Run *run) {
    uint32_t *depth = xmalloc(run->span_count, sizeof *depth);

    for (uint32_t span = 0; span < run->span_count; span++) {
        uint32_t parent = run->parent[span];
        depth[span] = parent == NONE ? 0 : depth[parent] + 1;
    }
    return depth;
}

typedef struct {
    const Run *run;
    const uint32_t *depth;
} Ties;

static int parents_then_file_order(const void *context, uint32_t a, uint32_t b) {
    const Ties *ties = context;

    if (ties->depth[a] != ties->depth[b]) return COMPARE(ties->depth[a], ties->depth[b]);
    return spans_in_file_order(ties->run, a, b);
}

static IndexList spans_by_start(const Selection *selection, const uint32_t *depth) {
    const Run *run = selection->run;
    IndexList spans = {0};
    Ticks *starts = xmalloc(selection->count, sizeof *starts);

    FOR_BITS (span, &selection->spans) {
        starts[spans.count] = run->start[span];
        vec_push(&spans, span);
    }

    sort_by_key(starts, spans.at, spans.count, parents_then_file_order, &(Ties){run, depth});
    free(starts);
    return spans;
}

static void add_event_columns(Table *table) {
    bool any_unfinished = table->run->running || warning_count(&table->run->warnings, WARN_UNFINISHED);

    add_chrome_keys(table, SHOW_IF_ROOM);
    add_column(table, "start_ns", "Start", TYPE_TIME, START, SHOW_ALWAYS);
    add_column(table, "dur_ns", "Duration", TYPE_TIME, DURATION, SHOW_ALWAYS);
    add_column(table, "self_ns", "Self", TYPE_TIME, SELF, SHOW_ALWAYS);
    add_column(table, "depth", "Depth", TYPE_COUNT, DEPTH, SHOW_ALWAYS);
    add_column(table, "unfinished", "Unfinished", TYPE_FLAG, UNFINISHED,
               any_unfinished ? SHOW_ALWAYS : SHOW_ON_REQUEST);
}

Table *events_table(const Query *query, Error *error) {
    SpanList list = {.depth = span_depths(query->run), .stat = STAT_TOTAL};
    list.spans = spans_by_start(query->selection, list.depth);

    Table *table = list_table(query, &list);
    add_event_columns(table);
    if (!add_key_columns(table, query, error)) {
        table_free(table);
        return NULL;
    }

    table_add_total(table, "rows", TYPE_COUNT, number_cell(query->selection->count), true);
    table->sorted_by = "start_ns";
    table->ascending = true;
    return table;
}

static uint32_t count_finished(const Run *run, const Bits *calls) {
    uint32_t count = bits_count(calls);
    if (!run_may_have_unfinished(run)) return count;

    FOR_BITS (span, calls) {
        if (run->flags[span] & SPAN_UNFINISHED) count--;
    }
    return count;
}

/* `candidates` is how many calls the slowest were chosen from. */
static bool find_slowest(const Query *query, const Bits *calls, IndexList *slowest, uint32_t *candidates,
                         Error *error) {
    Bits warm = {0};
    if (query->skip_first) {
        if (!skip_warm_up(query, &warm, error)) return false;
        bits_intersect(&warm, calls);
        calls = &warm;
    }

    bool ok = rank_calls(query, calls, slowest);
    *candidates = count_finished(query->run, calls);
    bits_free(&warm);

    if (!ok) return fail_cancelled(error);
    return true;
}

static void add_call_columns(Table *table) {
    const SpanList *list = table->data;
    Prominence caller = run_has_rivals(table->run) ? SHOW_ON_REQUEST : SHOW_IF_ROOM;

    add_column(table, "dur_ns", "Duration", TYPE_TIME, DURATION, SHOW_ALWAYS);
    if (list->usual) {
        add_column(table, "slow", "Slow", TYPE_FLAG, IS_SLOW, SHOW_ALWAYS);
        add_column(table, "times_usual", "x usual", TYPE_RATIO, TIMES_USUAL, SHOW_ALWAYS);
        add_column(table, "usual_ns", "Usual", TYPE_TIME, USUAL, SHOW_ON_REQUEST);
    }
    add_column(table, "start_ns", "Start", TYPE_TIME, START, SHOW_IF_ROOM);
    add_column(table, "self_ns", "Self", TYPE_TIME, SELF, SHOW_IF_WIDE);
    add_column(table, "caller", "Caller", TYPE_TEXT, CALLER, caller);
}

static const char *ranked_title(Stat stat) {
    switch (stat) {
    case STAT_TOTAL: return "Total";
    case STAT_MIN: return "Best";
    default: return "Mean";
    }
}

/* The figure that regions are ranked by comes first, and is not shown again. */
static void add_region_columns(Table *table, Stat stat) {
    Prominence total = stat == STAT_TOTAL ? SHOW_ON_REQUEST : SHOW_ALWAYS;
    Prominence best = stat == STAT_MIN ? SHOW_ON_REQUEST : SHOW_IF_ROOM;

    add_column(table, "dur_ns", ranked_title(stat), TYPE_TIME, DURATION, SHOW_ALWAYS);
    add_column(table, "calls", "Calls", TYPE_COUNT, CALLS, SHOW_ALWAYS);
    add_column(table, "total_ns", "Total", TYPE_TIME, TOTAL, total);
    add_column(table, "avg_ns", "Avg", TYPE_TIME, MEAN, SHOW_ON_REQUEST);
    add_column(table, "min_ns", "Best", TYPE_TIME, LEAST, best);
}

static bool add_slowest_columns(Table *table, const Query *query, Error *error) {
    const Run *run = query->run;

    if (run_is_aggregated(run)) add_region_columns(table, query->stat);
    else add_call_columns(table);
    if (!add_key_columns(table, query, error)) return false;

    add_named_key(table, "track", run->family->span_keys ? SHOW_ON_REQUEST : SHOW_IF_ROOM);
    add_chrome_keys(table, SHOW_ON_REQUEST);
    return true;
}

Table *slowest_of_their_kind(const Query *query, const Bits *calls, KindOfCall kind_of, Error *error) {
    const Run *run = query->run;
    if (run_is_aggregated(run) && query->stat == STAT_P50) {
        error_set(error, ERROR_FAILED, "%s: aggregated regions have no median; use --stat total, avg or min",
                  run->name);
        return NULL;
    }

    SpanList list = {.stat = query->stat};
    uint32_t candidates = 0;
    if (!find_slowest(query, calls, &list.spans, &candidates, error)) return NULL;
    if (kind_of) list.usual = usual_durations(run, &list.spans, kind_of);

    Table *table = list_table(query, &list);
    if (!add_slowest_columns(table, query, error)) {
        table_free(table);
        return NULL;
    }

    table_add_total(table, "rows", TYPE_COUNT, number_cell(candidates), true);
    if (query->on_screen && candidates > table->item_count)
        table_note(table, "The slowest %s of %s calls.", label_count(table->item_count).text,
                   label_count(candidates).text);

    table->sorted_by = "dur_ns";
    table->look.bar = "dur_ns";
    return table;
}

Table *slowest_table(const Query *query, Error *error) {
    return slowest_of_their_kind(query, &query->selection->spans, NULL, error);
}
