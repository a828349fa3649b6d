#include "tenstorrent.h"
#include "tracetop/base/sort.h"
#include "tracetop/query/sheet.h"

typedef VEC(Ticks) Times;

/* The occurrences of one zone, or of its k-th turn, over the cores. */
typedef struct {
    uint32_t site, k, slowest;
    Times starts, others; /* ends for a zone, durations for a turn */
    Wide total;
    Ticks start_max, end_max, start_median;
} Zone;

typedef struct {
    const Run *run;
    VEC(Zone) zones;
    uint32_t *order;
} Zones;

const char *zone_title(Table *table, uint32_t site) {
    const StrId *slot = table->run->sites.at[site].slot;
    return strings_text(&table->strings,
                        intern_format(&table->strings, "%s on %s", run_text(table->run, slot[SITE_NAME]),
                                      run_text(table->run, slot[SLOT_RISC])));
}

static int by_risc_then_start(const void *context, uint32_t left, uint32_t right) {
    const Zones *zones = context;
    const Zone *a = &zones->zones.at[left], *b = &zones->zones.at[right];
    const Run *run = zones->run;
    int order = natural_compare(run_text(run, run->sites.at[a->site].slot[SLOT_RISC]),
                                run_text(run, run->sites.at[b->site].slot[SLOT_RISC]));
    if (!order) order = COMPARE(a->start_median, b->start_median);
    return order ? order : a->site != b->site ? COMPARE(b->total, a->total) : COMPARE(a->k, b->k);
}

static Zones gather_zones(const Query *query, const Pool *pool, bool by_turn) {
    const Run *run = query->run;
    const DeviceLog *log = run->detail;
    Zones zones = {.run = run};
    Map index = {0}, turns = {0};
    const Track *track = NULL;
    for (size_t i = 0; i < pool->spans.count; i++) {
        uint32_t span = pool->spans.at[i], site = run->site[span], launch = pool->launch_of[span], k = 0;
        if (by_turn && (!track || span >= track->end)) {
            track = span_track(run, span);
            map_free(&turns);
        }
        if (by_turn)
            map_put(&turns, pair_key(launch, site), (k = map_get_or_put(&turns, pair_key(launch, site), 0)) + 1);
        uint32_t number = map_number(&index, pair_key(site, k));
        if (number == zones.zones.count)
            vec_push(&zones.zones,
                     (Zone){.site = site, .k = k, .slowest = span, .start_max = INT64_MIN, .end_max = INT64_MIN});
        Zone *zone = &zones.zones.at[number];
        Ticks start = selected_start(query->selection, span) - launch_zero(&log->launches.at[launch]),
              duration = selected_duration(query->selection, span);
        vec_push(&zone->starts, start);
        vec_push(&zone->others, by_turn ? duration : start + duration);
        zone->total += duration;
        zone->start_max = MAX(zone->start_max, start);
        zone->end_max = MAX(zone->end_max, start + duration);
        if (run->duration[span] > run->duration[zone->slowest]) zone->slowest = span;
    }
    for (size_t i = 0; i < zones.zones.count; i++)
        zones.zones.at[i].start_median = upper_median(zones.zones.at[i].starts.at, zones.zones.at[i].starts.count);
    zones.order = identity_order(zones.zones.count);
    sort_indexes(zones.order, zones.zones.count, by_risc_then_start, &zones);
    map_free(&index);
    map_free(&turns);
    return zones;
}

static void zones_free(Zones *zones) {
    for (size_t i = 0; i < zones->zones.count; i++) {
        vec_free(&zones->zones.at[i].starts);
        vec_free(&zones->zones.at[i].others);
    }
    vec_free(&zones->zones);
    free(zones->order);
}

typedef struct {
    StrId risc, name;
    uint64_t count;
    long double cycles;
} Summed;

/* A zone that the device adds up itself has a total and no times. It is in view if the zone around it is. */
static void add_summed_zones(const Query *query, const Pool *pool, Table *table) {
    const Run *run = query->run;
    VEC(Summed) sums = {0};
    Map index = {0};
    for (size_t i = 0; i < run->marks.count; i++) {
        const Mark *mark = &run->marks.at[i];
        const Track *track = &run->tracks.at[mark->track];
        uint32_t span = isnan(mark->value) ? NONE : track_span_around(run, track, mark->time);
        if (span == NONE || !bits_has(&query->selection->spans, span) || pool->launch_of[span] == NONE ||
            !bits_has(&pool->launches, pool->launch_of[span]))
            continue;
        uint32_t number = map_number(&index, pair_key(track->slot[TRACK_LABEL], mark->name));
        if (number == sums.count) vec_push(&sums, (Summed){.risc = track->slot[TRACK_LABEL], .name = mark->name});
        sums.at[number].count++;
        sums.at[number].cycles += mark->value;
    }
    for (size_t i = 0; i < sums.count; i++) {
        const Summed *sum = &sums.at[i];
        const Cell cells[] = {text_cell(run_text(run, sum->risc)),
                              text_cell(run_text(run, sum->name)),
                              number_cell((long double)sum->count),
                              NULL_CELL,
                              NULL_CELL,
                              NULL_CELL,
                              NULL_CELL,
                              ticks_cell(run, sum->cycles),
                              ticks_cell(run, sum->cycles / (long double)sum->count)};
        sheet_add_row(table, cells, NO_LINK);
    }
    vec_free(&sums);
    map_free(&index);
}

static void add_zone_row(Table *table, Zone *zone, bool by_turn) {
    const Run *run = table->run;
    const StrId *slot = run->sites.at[zone->site].slot;
    size_t count = zone->starts.count;
    Cell risc = text_cell(run_text(run, slot[SLOT_RISC])), name = text_cell(run_text(run, slot[SITE_NAME])),
         n = number_cell((long double)count);
    Cell start = duration_cell(run, zone->start_median),
         other = duration_cell(run, upper_median(zone->others.at, count));
    const Cell of_turn[] = {risc, name, number_cell(zone->k), n, start, other};
    const Cell of_zone[] = {risc,
                            name,
                            n,
                            start,
                            duration_cell(run, zone->start_max),
                            other,
                            duration_cell(run, zone->end_max),
                            duration_cell(run, zone->total),
                            ticks_cell(run, (long double)zone->total / (long double)count)};
    sheet_add_row(table, by_turn ? of_turn : of_zone,
                  by_turn ? (Link){.pane = PANE_TIMELINE, .span = zone->slowest}
                          : (Link){.pane = PANE_DEVICE,
                                   .view = "cores",
                                   .span = zone->slowest,
                                   .subject = zone_title(table, zone->site)});
}

static Table *tabulate(const Query *query, const TableColumn *columns, size_t count, bool by_turn, Error *error) {
    Pool pool;
    if (!pool_spans(query, &pool, error)) return NULL;
    Table *table = sheet_new(query, columns, count);
    Zones zones = gather_zones(query, &pool, by_turn);
    for (size_t i = 0; i < zones.zones.count; i++) add_zone_row(table, &zones.zones.at[zones.order[i]], by_turn);
    if (!by_turn) add_summed_zones(query, &pool, table);
    pool_describe(&pool, table);
    table->look.bar = by_turn ? "dur_med_ns" : "total_ns";
    zones_free(&zones);
    pool_free(&pool);
    return table;
}

Table *zones_table(const Query *query, Error *error) {
    static const TableColumn columns[] = {
        {.id = "risc", .title = "RISC", .type = TYPE_TEXT},
        {.id = "name", .title = "Zone", .type = TYPE_NAME},
        {.id = "n", .type = TYPE_COUNT, .prominence = SHOW_IF_ROOM},
        {.id = "start_med_ns", .title = "Start", .type = TYPE_TIME, .prominence = SHOW_IF_ROOM},
        {.id = "start_max_ns", .title = "Start max", .type = TYPE_TIME, .prominence = SHOW_IF_ROOM},
        {.id = "end_med_ns", .title = "End", .type = TYPE_TIME, .prominence = SHOW_IF_ROOM},
        {.id = "end_max_ns", .title = "End max", .type = TYPE_TIME},
        {.id = "total_ns", .title = "Total", .type = TYPE_TIME, .prominence = SHOW_IF_ROOM},
        {.id = "avg_ns", .title = "Avg", .type = TYPE_TIME, .prominence = SHOW_IF_WIDE},
    };
    return tabulate(query, columns, COUNT_OF(columns), false, error);
}

Table *sequence_table(const Query *query, Error *error) {
    static const TableColumn columns[] = {
        {.id = "risc", .title = "RISC", .type = TYPE_TEXT},
        {.id = "name", .title = "Zone", .type = TYPE_NAME},
        {.id = "k", .type = TYPE_COUNT},
        {.id = "n", .type = TYPE_COUNT},
        {.id = "start_med_ns", .title = "Median start", .type = TYPE_TIME},
        {.id = "dur_med_ns", .title = "Median duration", .type = TYPE_TIME},
    };
    return tabulate(query, columns, COUNT_OF(columns), true, error);
}
