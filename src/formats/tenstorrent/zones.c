/* A launch's zones over all its cores: each zone as a whole, or turn by turn. */
#include "tables.h"
#include "tracetop/base/sort.h"
#include "tracetop/query/sheet.h"

typedef struct {
    uint32_t span;
    Ticks start; /* from its launch's zero */
    Ticks duration;
} Occurrence;

/* The occurrences of one zone, or of its k-th turn, over the cores. */
typedef struct {
    uint32_t site, k;
    uint32_t slowest; /* a span */
    Times starts;
    Times ends;      /* kept for a whole zone */
    Times durations; /* kept for a turn */
    Wide total;
    Ticks start_max, end_max, start_median;
} Zone;

typedef struct {
    const Run *run;
    VEC(Zone) zones;
    Map index;       /* by site and k */
    uint32_t *order; /* once sorted */
} Zones;

const char *zone_title(Table *table, uint32_t site) {
    const Run *run = table->run;
    const StrId *slot = run->sites.at[site].slot;
    StrId title =
        intern_format(&table->strings, "%s on %s", run_text(run, slot[SITE_NAME]), run_text(run, slot[SLOT_RISC]));

    return strings_text(&table->strings, title);
}

static const char *zone_text(const Run *run, const Zone *zone, int slot) {
    return run_text(run, run->sites.at[zone->site].slot[slot]);
}

static Occurrence occurrence_of(const Query *query, const Pool *pool, uint32_t span) {
    const DeviceLog *log = query->run->detail;
    const Launch *launch = &log->launches.at[pool->launch_of[span]];

    return (Occurrence){
        .span = span,
        .start = selected_start(query->selection, span) - launch_zero(launch),
        .duration = selected_duration(query->selection, span),
    };
}

static Zone *add_occurrence(Zones *zones, Occurrence occurrence, uint32_t k) {
    const Run *run = zones->run;
    uint32_t span = occurrence.span;
    uint32_t number = map_number(&zones->index, pair_key(run->site[span], k));

    if (number == zones->zones.count) {
        Zone fresh = {.site = run->site[span], .k = k, .slowest = span, .start_max = INT64_MIN, .end_max = INT64_MIN};
        vec_push(&zones->zones, fresh);
    }

    Zone *zone = &zones->zones.at[number];
    vec_push(&zone->starts, occurrence.start);
    zone->total += occurrence.duration;
    zone->start_max = MAX(zone->start_max, occurrence.start);
    zone->end_max = MAX(zone->end_max, occurrence.start + occurrence.duration);
    if (run->duration[span] > run->duration[zone->slowest]) zone->slowest = span;
    return zone;
}

static int by_risc_then_start(const void *context, uint32_t left, uint32_t right) {
    const Zones *zones = context;
    const Zone *a = &zones->zones.at[left], *b = &zones->zones.at[right];

    int order = natural_compare(zone_text(zones->run, a, SLOT_RISC), zone_text(zones->run, b, SLOT_RISC));
    if (order) return order;
    if (a->start_median != b->start_median) return COMPARE(a->start_median, b->start_median);
    if (a->site != b->site) return COMPARE(b->total, a->total);
    return COMPARE(a->k, b->k);
}

static void sort_zones(Zones *zones) {
    for (size_t i = 0; i < zones->zones.count; i++) {
        Zone *zone = &zones->zones.at[i];
        zone->start_median = upper_median(zone->starts.at, zone->starts.count);
    }

    zones->order = identity_order(zones->zones.count);
    sort_indexes(zones->order, zones->zones.count, by_risc_then_start, zones);
}

static Zones gather_zones(const Query *query, const Pool *pool) {
    Zones zones = {.run = query->run};

    for (size_t i = 0; i < pool->spans.count; i++) {
        Occurrence occurrence = occurrence_of(query, pool, pool->spans.at[i]);
        Zone *zone = add_occurrence(&zones, occurrence, 0);

        vec_push(&zone->ends, occurrence.start + occurrence.duration);
    }

    sort_zones(&zones);
    return zones;
}

static Zones gather_turns(const Query *query, const Pool *pool) {
    const Run *run = query->run;
    Zones zones = {.run = run};
    const Track *track = NULL;
    Map turns = {0}; /* so far on this track, by launch and site */

    for (size_t i = 0; i < pool->spans.count; i++) {
        uint32_t span = pool->spans.at[i];
        if (!track || span >= track->end) {
            track = span_track(run, span);
            map_free(&turns);
        }

        uint64_t key = pair_key(pool->launch_of[span], run->site[span]);
        uint32_t k = map_count(&turns, key);

        Occurrence occurrence = occurrence_of(query, pool, span);
        Zone *zone = add_occurrence(&zones, occurrence, k);
        vec_push(&zone->durations, occurrence.duration);
    }
    map_free(&turns);

    sort_zones(&zones);
    return zones;
}

static void zones_free(Zones *zones) {
    for (size_t i = 0; i < zones->zones.count; i++) {
        Zone *zone = &zones->zones.at[i];

        vec_free(&zone->starts);
        vec_free(&zone->ends);
        vec_free(&zone->durations);
    }

    vec_free(&zones->zones);
    map_free(&zones->index);
    free(zones->order);
}

enum { RISC, NAME, COUNT, START_MEDIAN, START_MAX, END_MEDIAN, END_MAX, TOTAL, AVERAGE, ZONE_COLUMN_COUNT };

static const TableColumn ZONE_COLUMNS[ZONE_COLUMN_COUNT] = {
    [RISC] = {.id = "risc", .title = "RISC", .type = TYPE_TEXT},
    [NAME] = {.id = "name", .title = "Zone", .type = TYPE_NAME},
    [COUNT] = {.id = "n", .type = TYPE_COUNT, .prominence = SHOW_IF_ROOM},
    [START_MEDIAN] = {.id = "start_med_ns", .title = "Median start", .type = TYPE_TIME, .prominence = SHOW_IF_ROOM},
    [START_MAX] = {.id = "start_max_ns", .title = "Start max", .type = TYPE_TIME, .prominence = SHOW_IF_ROOM},
    [END_MEDIAN] = {.id = "end_med_ns", .title = "Median end", .type = TYPE_TIME, .prominence = SHOW_IF_ROOM},
    [END_MAX] = {.id = "end_max_ns", .title = "End max", .type = TYPE_TIME},
    [TOTAL] = {.id = "total_ns", .title = "Total", .type = TYPE_TIME, .prominence = SHOW_IF_ROOM},
    [AVERAGE] = {.id = "avg_ns", .title = "Avg", .type = TYPE_TIME, .prominence = SHOW_IF_WIDE},
};

static void add_zone_row(Table *table, Zone *zone) {
    const Run *run = table->run;
    size_t count = zone->starts.count;
    Ticks end_median = upper_median(zone->ends.at, count);
    const Cell cells[ZONE_COLUMN_COUNT] = {
        [RISC] = text_cell(zone_text(run, zone, SLOT_RISC)),
        [NAME] = text_cell(zone_text(run, zone, SITE_NAME)),
        [COUNT] = number_cell(count),
        [START_MEDIAN] = duration_cell(run, zone->start_median),
        [START_MAX] = duration_cell(run, zone->start_max),
        [END_MEDIAN] = duration_cell(run, end_median),
        [END_MAX] = duration_cell(run, zone->end_max),
        [TOTAL] = duration_cell(run, zone->total),
        [AVERAGE] = ticks_cell(run, (long double)zone->total / count),
    };

    Link link = {.pane = PANE_DEVICE, .view = "cores", .span = zone->slowest, .subject = zone_title(table, zone->site)};
    sheet_add_row(table, cells, link);
}

/* A zone that the device adds up itself has a total and no times. */
typedef struct {
    StrId risc, name;
    uint64_t count;
    long double ticks;
} Summed;

static void add_summed_row(Table *table, const Summed *sum) {
    const Run *run = table->run;
    const Cell cells[ZONE_COLUMN_COUNT] = {
        [RISC] = text_cell(run_text(run, sum->risc)),
        [NAME] = text_cell(run_text(run, sum->name)),
        [COUNT] = number_cell(sum->count),
        [START_MEDIAN] = NULL_CELL,
        [START_MAX] = NULL_CELL,
        [END_MEDIAN] = NULL_CELL,
        [END_MAX] = NULL_CELL,
        [TOTAL] = ticks_cell(run, sum->ticks),
        [AVERAGE] = ticks_cell(run, sum->ticks / sum->count),
    };

    sheet_add_row(table, cells, NO_LINK);
}

/* A mark is in view if the zone around it is. */
static bool is_in_view(const Query *query, const Pool *pool, const Mark *mark) {
    const Run *run = query->run;
    uint32_t span = track_span_around(run, &run->tracks.at[mark->track], mark->time);

    return span != NONE && bits_has(&query->selection->spans, span) && pool_has_launch_of(pool, span);
}

static void add_summed_zones(const Query *query, const Pool *pool, Table *table) {
    const Run *run = query->run;
    VEC(Summed) sums = {0};
    Map index = {0};

    for (size_t i = 0; i < run->marks.count; i++) {
        const Mark *mark = &run->marks.at[i];
        if (isnan(mark->value) || !is_in_view(query, pool, mark)) continue;

        StrId risc = run->tracks.at[mark->track].slot[TRACK_LABEL];
        uint32_t number = map_number(&index, pair_key(risc, mark->name));
        if (number == sums.count) vec_push(&sums, (Summed){.risc = risc, .name = mark->name});

        sums.at[number].count++;
        sums.at[number].ticks += mark->value;
    }

    for (size_t i = 0; i < sums.count; i++) add_summed_row(table, &sums.at[i]);
    vec_free(&sums);
    map_free(&index);
}

static void note_early_starts(const Zones *zones, Table *table) {
    for (size_t i = 0; i < zones->zones.count; i++) {
        if (zones->zones.at[i].start_median >= 0) continue;

        table_note(table, "Time zero is when the launch's first kernel starts; what starts earlier is negative.");
        return;
    }
}

Table *zones_table(const Query *query, Error *error) {
    Pool pool;
    if (!pool_spans(query, &pool, error)) return NULL;

    Table *table = sheet_new(query, ZONE_COLUMNS, ZONE_COLUMN_COUNT);
    Zones zones = gather_zones(query, &pool);
    for (size_t i = 0; i < zones.zones.count; i++) add_zone_row(table, &zones.zones.at[zones.order[i]]);
    add_summed_zones(query, &pool, table);

    pool_describe(&pool, table);
    note_early_starts(&zones, table);
    table->look.bar = ZONE_COLUMNS[TOTAL].id;
    table->look.range = (RangeColumns){
        .group = ZONE_COLUMNS[RISC].id,
        .name = ZONE_COLUMNS[NAME].id,
        .start = ZONE_COLUMNS[START_MEDIAN].id,
        .end = ZONE_COLUMNS[END_MEDIAN].id,
        .latest = ZONE_COLUMNS[END_MAX].id,
    };

    zones_free(&zones);
    pool_free(&pool);
    return table;
}

enum { TURN_RISC, TURN_NAME, TURN_K, TURN_COUNT, TURN_START, TURN_DURATION, TURN_COLUMN_COUNT };

static const TableColumn TURN_COLUMNS[TURN_COLUMN_COUNT] = {
    [TURN_RISC] = {.id = "risc", .title = "RISC", .type = TYPE_TEXT},
    [TURN_NAME] = {.id = "name", .title = "Zone", .type = TYPE_NAME},
    [TURN_K] = {.id = "k", .type = TYPE_COUNT},
    [TURN_COUNT] = {.id = "n", .type = TYPE_COUNT},
    [TURN_START] = {.id = "start_med_ns", .title = "Median start", .type = TYPE_TIME},
    [TURN_DURATION] = {.id = "dur_med_ns", .title = "Median duration", .type = TYPE_TIME},
};

static void add_turn_row(Table *table, Zone *zone) {
    const Run *run = table->run;
    size_t count = zone->starts.count;
    Ticks duration = upper_median(zone->durations.at, count);
    const Cell cells[TURN_COLUMN_COUNT] = {
        [TURN_RISC] = text_cell(zone_text(run, zone, SLOT_RISC)),
        [TURN_NAME] = text_cell(zone_text(run, zone, SITE_NAME)),
        [TURN_K] = number_cell(zone->k),
        [TURN_COUNT] = number_cell(count),
        [TURN_START] = duration_cell(run, zone->start_median),
        [TURN_DURATION] = duration_cell(run, duration),
    };

    sheet_add_row(table, cells, (Link){.pane = PANE_TIMELINE, .span = zone->slowest});
}

Table *sequence_table(const Query *query, Error *error) {
    Pool pool;
    if (!pool_spans(query, &pool, error)) return NULL;

    Table *table = sheet_new(query, TURN_COLUMNS, TURN_COLUMN_COUNT);
    Zones turns = gather_turns(query, &pool);
    for (size_t i = 0; i < turns.zones.count; i++) add_turn_row(table, &turns.zones.at[turns.order[i]]);

    pool_describe(&pool, table);
    note_early_starts(&turns, table);
    table_note(table, "k numbers a zone's calls on each core, from 0; a row is the median of n such calls.");
    table->look.bar = TURN_COLUMNS[TURN_DURATION].id;

    zones_free(&turns);
    pool_free(&pool);
    return table;
}
