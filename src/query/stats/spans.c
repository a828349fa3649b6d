#include "tracetop/query/spans.h"
#include "tracetop/base/sort.h"
#include "tracetop/query/grouping.h"
#include "tracetop/store/records.h"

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
    LEAST
} Field;

typedef struct {
    IndexList spans;
    uint32_t *depth; /* by span; only for events */
    Stat stat;       /* what `dur_ns` means for an aggregated region; STAT_TOTAL in events */
} SpanList;

static long double ranked_duration(const Selection *selection, Stat stat, uint32_t span) {
    const Run *run = selection->run;
    if (!span_is_aggregate(run, span) || stat == STAT_TOTAL) return (long double)selected_duration(selection, span);
    return stat == STAT_MIN ? run->aggregates.min[span] : run->aggregates.mean[span];
}

static Cell span_time(const Run *run, uint32_t span, long double ticks) {
    Cell cell = ticks_cell(run, ticks);
    cell.approximate = run->flags[span] & SPAN_APPROXIMATE;
    return cell;
}

static Cell span_cell(Table *table, uint32_t item, const TableColumn *column) {
    const SpanList *list = table->data;
    const Run *run = table->run;
    uint32_t span = list->spans.at[item];
    switch ((Field)column->field) {
    case NAME: return text_cell(span_name(run, span));
    case KEY: return key_cell(run, column->key, span);
    case START: return duration_cell(run, selected_start(table->selection, span));
    case DURATION: return span_time(run, span, ranked_duration(table->selection, list->stat, span));
    case SELF:
        return !span_has_self(run, span) ? NULL_CELL
                                         : span_time(run, span, (long double)selected_self(table->selection, span));
    case DEPTH: return number_cell(list->depth[span]);
    case UNFINISHED: return number_cell((run->flags[span] & SPAN_UNFINISHED) != 0);
    case APPROXIMATE: return number_cell((run->flags[span] & SPAN_APPROXIMATE) != 0);
    case CALLER: return span_caller(run, span) == NONE ? NULL_CELL : text_cell(span_name(run, span_caller(run, span)));
    case CALLS: return number_cell(span_calls(run, span));
    case TOTAL: return span_time(run, span, ranked_duration(table->selection, STAT_TOTAL, span));
    case MEAN: return span_time(run, span, ranked_duration(table->selection, STAT_AVG, span));
    case LEAST: return span_time(run, span, ranked_duration(table->selection, STAT_MIN, span));
    }
    return NULL_CELL;
}

static void describe_span(Table *table, uint32_t item, RowInfo *info) {
    const SpanList *list = table->data;
    info->link = (Link){.pane = PANE_TIMELINE, .span = list->spans.at[item]};
    info->identity = strings_keep(&table->strings, label_format("%u", info->link.span).text);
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
    free(list);
}

static Table *list_table(const Query *query, const SpanList *list) {
    static const TableOps ops = {.cell = span_cell, .describe = describe_span, .find = find_span, .free = free_list};
    Table *table = table_new(query, &ops, xmemdup(list, 1, sizeof *list), (uint32_t)list->spans.count);
    table_add_column(table, (TableColumn){"name", "Name", TYPE_NAME, SHOW_ALWAYS, NAME, NULL});
    return table;
}

static void add_key_columns(Table *table, const KeyList *keys, Prominence prominence) {
    for (size_t k = 0; k < keys->count; k++) table_add_key_column(table, keys->at[k], KEY, prominence);
}

/* The keys that the user asked for, then the family's, then its metrics. */
static Table *with_keys(Table *table, const Query *query, Error *error) {
    KeyList asked = {0}, own = {0};
    if (!key_list_add(&asked, query, group_keys(query->group), error) ||
        !key_list_add(&own, query, query->run->family->span_keys, error)) {
        table_free(table);
        return NULL;
    }
    add_key_columns(table, &asked, SHOW_ALWAYS);
    for (size_t k = 0; k < own.count; k++)
        table_add_key_column(table, own.at[k], KEY,
                             !key_distinct(query->run, own.at[k])->count ? SHOW_ON_REQUEST
                             : k < 3                                     ? SHOW_IF_ROOM
                                                                         : SHOW_IF_WIDE);
    for (size_t i = 0; i < query->run->keys.count; i++)
        if (query->run->keys.at[i]->kind == KEY_METRIC)
            table_add_key_column(table, query->run->keys.at[i], KEY, SHOW_IF_WIDE);
    table_add_column(table, (TableColumn){"approximate", NULL, TYPE_FLAG, SHOW_ON_REQUEST, APPROXIMATE, NULL});
    return table;
}

static int file_order(const void *context, uint32_t a, uint32_t b) {
    const Run *run = context;
    int order = run->parts.count > 1 ? COMPARE(span_track(run, a)->part, span_track(run, b)->part) : 0;
    return order ? order : COMPARE(run->offset[a], run->offset[b]);
}

typedef struct {
    const Run *run;
    const uint32_t *depth;
} Ties;

static int parents_then_file_order(const void *context, uint32_t a, uint32_t b) {
    const Ties *ties = context;
    return ties->depth[a] != ties->depth[b] ? COMPARE(ties->depth[a], ties->depth[b]) : file_order(ties->run, a, b);
}

Table *events_table(const Query *query, Error *error) {
    const Run *run = query->run;
    SpanList list = {.depth = xmalloc(run->span_count, sizeof *list.depth), .stat = STAT_TOTAL};
    for (uint32_t span = 0; span < run->span_count; span++)
        list.depth[span] = run->parent[span] == NONE ? 0 : list.depth[run->parent[span]] + 1;
    Ticks *starts = xmalloc(query->selection->count, sizeof *starts);
    FOR_BITS (span, &query->selection->spans) {
        starts[list.spans.count] = run->start[span];
        vec_push(&list.spans, span);
    }
    sort_by_key(starts, list.spans.at, list.spans.count, parents_then_file_order, &(Ties){run, list.depth});
    free(starts);

    Table *table = list_table(query, &list);
    const TableColumn times[] = {
        {"start_ns", "Start", TYPE_TIME, SHOW_ALWAYS, START, NULL},
        {"dur_ns", "Duration", TYPE_TIME, SHOW_ALWAYS, DURATION, NULL},
        {"self_ns", "Self", TYPE_TIME, SHOW_ALWAYS, SELF, NULL},
        {"depth", "Depth", TYPE_COUNT, SHOW_ALWAYS, DEPTH, NULL},
        {"unfinished", "Unfinished", TYPE_FLAG,
         warning_count(&run->warnings, WARN_UNFINISHED) ? SHOW_ALWAYS : SHOW_ON_REQUEST, UNFINISHED, NULL},
    };
    add_key_columns(table,
                    &(KeyList){{run_find_key(run, "cat"), run_find_key(run, "pid"), run_find_key(run, "tid")}, 3},
                    SHOW_IF_ROOM);
    table_add_columns(table, times, COUNT_OF(times));
    table_add_total(table, "rows", TYPE_COUNT, number_cell(query->selection->count), true);
    table->sorted_by = "start_ns";
    table->ascending = true;
    return with_keys(table, query, error);
}

typedef struct {
    IndexList spans;
    VEC(int64_t) keys; /* ascending is slowest first */
    int64_t cutoff;    /* nothing above it can make the list any more */
} Ranking;

static void trim(Ranking *ranking, const Run *run, uint32_t top) {
    sort_by_key(ranking->keys.at, ranking->spans.at, ranking->spans.count, file_order, run);
    if (!top || ranking->spans.count <= top) return;
    ranking->keys.count = ranking->spans.count = top;
    ranking->cutoff = ranking->keys.at[top - 1];
}

/* An aggregated region's mean is finer than a tick. */
static int64_t fine_rank(const Query *query, Stat stat, uint32_t span) {
    long double duration = ranked_duration(query->selection, stat, span);
    return isnan(duration) ? INT64_MAX : (int64_t)CLAMP(-duration * 1024, -9e18L, 9e18L);
}

/* Whether all 64 spans of a word of bits are too short to be ranked, as nearly all are. */
static bool all_too_short(const Query *query, size_t word, int64_t cutoff) {
    const Run *run = query->run;
    if (run_is_aggregated(run) || cutoff > 0 || (word + 1) * 64 > run->span_count) return false;
    QueryCache *cache = query->cache;
    if (cache && !cache->longest_of_64) cache->longest_of_64 = xcalloc(run->span_count / 64, sizeof(Ticks));
    Ticks longest = cache ? cache->longest_of_64[word] : 0;
    if (!longest)
        for (size_t span = word * 64; span < (word + 1) * 64; span++) longest = MAX(longest, run->duration[span]);
    if (cache) cache->longest_of_64[word] = longest;
    return -longest > cutoff;
}

static bool rank_calls(const Query *query, const Bits *calls, Ranking *ranking) {
    const Run *run = query->run;
    size_t room = query->top ? (size_t)query->top * 2 + 1024 : SIZE_MAX;
    for (size_t word = 0; word < bits_words(calls); word++) {
        if (word % 4096 == 4095 &&
            !progress_report(query->progress, "Ranking calls", (double)word * 64 / run->span_count))
            return false;
        if (calls->words[word] && all_too_short(query, word, ranking->cutoff)) continue;
        for (uint64_t bits = calls->words[word]; bits; bits &= bits - 1) {
            uint32_t span = (uint32_t)(word * 64) + (uint32_t)__builtin_ctzll(bits);
            int64_t key = run_is_aggregated(run) ? fine_rank(query, query->stat, span)
                                                 : -selected_duration(query->selection, span);
            if (key > ranking->cutoff || run->flags[span] & SPAN_UNFINISHED) continue;
            if (key == ranking->cutoff && ranking->spans.count >= query->top && query->top &&
                file_order(run, span, ranking->spans.at[query->top - 1]) > 0)
                continue;
            vec_push(&ranking->keys, key);
            vec_push(&ranking->spans, span);
            if (ranking->spans.count == room) trim(ranking, run, query->top);
        }
    }
    trim(ranking, run, query->top);
    return true;
}

static bool choose_calls(const Query *query, Bits *calls, Error *error) {
    KeyList keys;
    Grouper grouper;
    if (!grouping_keys(&keys, query, error)) return false;
    grouper_init(&grouper, query->run, &keys);
    *calls = calls_after_warm_up(query, &grouper);
    grouper_free(&grouper);
    return true;
}

static void add_slowest_columns(Table *table, const Query *query) {
    static const char *const titles[] = {
        [STAT_DEFAULT] = "Mean", [STAT_TOTAL] = "Total", [STAT_AVG] = "Mean", [STAT_P50] = "Mean", [STAT_MIN] = "Best"};
    const Run *run = query->run;
    const TableColumn of_calls[] = {
        {"dur_ns", "Duration", TYPE_TIME, SHOW_ALWAYS, DURATION, NULL},
        {"start_ns", "Start", TYPE_TIME, SHOW_IF_ROOM, START, NULL},
        {"self_ns", "Self", TYPE_TIME, SHOW_IF_WIDE, SELF, NULL},
        {"caller", "Caller", TYPE_TEXT, run_has_rivals(run) ? SHOW_ON_REQUEST : SHOW_IF_ROOM, CALLER, NULL},
    };
    const TableColumn of_regions[] = {
        {"dur_ns", titles[query->stat], TYPE_TIME, SHOW_ALWAYS, DURATION, NULL},
        {"calls", "Calls", TYPE_COUNT, SHOW_ALWAYS, CALLS, NULL},
        {"total_ns", "Total", TYPE_TIME, query->stat == STAT_TOTAL ? SHOW_ON_REQUEST : SHOW_ALWAYS, TOTAL, NULL},
        {"avg_ns", "Avg", TYPE_TIME, SHOW_ON_REQUEST, MEAN, NULL},
        {"min_ns", "Best", TYPE_TIME, query->stat == STAT_MIN ? SHOW_ON_REQUEST : SHOW_IF_ROOM, LEAST, NULL},
    };
    if (run_is_aggregated(run)) table_add_columns(table, of_regions, COUNT_OF(of_regions));
    else table_add_columns(table, of_calls, COUNT_OF(of_calls));
}

Table *slowest_table(const Query *query, Error *error) {
    const Run *run = query->run;
    if (run_is_aggregated(run) && query->stat == STAT_P50) {
        error_set(error, ERROR_FAILED, "%s: aggregated regions have no median; use --stat total, avg or min",
                  run->name);
        return NULL;
    }
    Bits warm = {0};
    Ranking ranking = {.cutoff = INT64_MAX};
    if (query->skip_first && !choose_calls(query, &warm, error)) return NULL;
    const Bits *calls = warm.words ? &warm : &query->selection->spans;
    bool ok = rank_calls(query, calls, &ranking) || fail_cancelled(error);
    uint32_t candidates = bits_count(calls);
    if (warning_count(&run->warnings, WARN_UNFINISHED) || warning_count(&run->warnings, WARN_NEGATIVE_DURATION))
        FOR_BITS (span, calls) candidates -= run->flags[span] & SPAN_UNFINISHED;
    bits_free(&warm);
    vec_free(&ranking.keys);
    if (!ok) {
        vec_free(&ranking.spans);
        return NULL;
    }
    Table *table = list_table(query, &(SpanList){.spans = ranking.spans, .stat = query->stat});
    add_slowest_columns(table, query);
    table_add_total(table, "rows", TYPE_COUNT, number_cell(candidates), true);
    if (query->on_screen && candidates > table->item_count)
        table_note(table, "The slowest %s of %s calls.", label_count(table->item_count).text,
                   label_count(candidates).text);
    table->look.bar = table->sorted_by = "dur_ns";
    if ((table = with_keys(table, query, error)) == NULL) return NULL;
    table_add_key_column(table, run_find_key(run, "track"), KEY,
                         run->family->span_keys ? SHOW_ON_REQUEST : SHOW_IF_ROOM);
    add_key_columns(table,
                    &(KeyList){{run_find_key(run, "cat"), run_find_key(run, "pid"), run_find_key(run, "tid")}, 3},
                    SHOW_ON_REQUEST);
    return table;
}
