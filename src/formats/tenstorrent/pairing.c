#include "tenstorrent.h"
#include "tracetop/base/sort.h"

ZoneKind zone_kind_of(const char *name) {
    if (starts_with(name, "CQ-") || starts_with(name, "SYNC-ZONE")) return ZONE_DISPATCH;
    return ends_with(name, "-FW") ? ZONE_FIRMWARE : ends_with(name, "-KERNEL") ? ZONE_KERNEL : ZONE_USER;
}

typedef struct {
    Builder *builder;
    Run *run;
    const Row *rows;
    Column *keys;
    uint8_t *kind;   /* by site */
    IndexList *open; /* by site: the starts that await an end */
    IndexList used_sites;
    Ticks firmware_edge; /* the latest on this track */
} Pairer;

static void report_unpaired(const Pairer *pairer, const Row *row) {
    Run *run = pairer->run;
    warn(&run->warnings, WARN_UNPAIRED, run_location(run, row->offset), "a marker of %s has no %s and was left out",
         run_text(run, run->sites.at[row->site].slot[SITE_NAME]), row->type == ROW_START ? "end" : "start");
}

/* A start is stale once its launch is over. Dispatch zones run across launches. */
static bool can_close(const Pairer *pairer, const Row *start, const Row *end, Ticks firmware_edge) {
    return pairer->kind[end->site] == ZONE_DISPATCH || (start->key == end->key && start->time >= firmware_edge);
}

/* The place among the open starts of the one that `end` closes, or NONE. A stale start may lie above it. */
static uint32_t find_start(const Pairer *pairer, const Row *end, Ticks firmware_edge) {
    enum { MOST_STALE = 64 };
    const IndexList *open = &pairer->open[end->site];

    for (size_t place = open->count; place-- && open->count - place <= MOST_STALE;)
        if (can_close(pairer, &pairer->rows[open->at[place]], end, firmware_edge)) return (uint32_t)place;
    return NONE;
}

static void close_zone(Pairer *pairer, const Row *end, Ticks firmware_edge) {
    IndexList *open = &pairer->open[end->site];
    uint32_t place = find_start(pairer, end, firmware_edge);
    if (place == NONE) {
        report_unpaired(pairer, end);
        return;
    }

    const Row *start = &pairer->rows[open->at[place]];
    memmove(open->at + place, open->at + place + 1, (--open->count - place) * sizeof *open->at);

    uint32_t span = builder_add_span(pairer->builder, start->track, start->site, start->time, end->time - start->time,
                                     start->offset);
    *column_u32(pairer->keys, span) = start->key;
}

/* Rows may come in any order, so of those at one instant, the ends that can close something go first. */
static void pair_instant(Pairer *pairer, uint32_t *order, size_t count) {
    Ticks edge_before = pairer->firmware_edge;
    for (int pass = count > 1 ? 0 : 1; pass < 3; pass++) {
        for (size_t i = 0; i < count; i++) {
            if (order[i] == NONE) continue;
            const Row *row = &pairer->rows[order[i]];
            IndexList *open = &pairer->open[row->site];
            bool closes = pass == 0 && row->type == ROW_END && find_start(pairer, row, edge_before) != NONE;
            if (!closes && pass != (row->type == ROW_START ? 1 : 2)) continue;
            if (row->type == ROW_START && !open->capacity) vec_push(&pairer->used_sites, row->site);
            if (row->type == ROW_START) vec_push(open, order[i]);
            else close_zone(pairer, row, edge_before);
            if (pairer->kind[row->site] == ZONE_FIRMWARE) pairer->firmware_edge = row->time;
            order[i] = NONE;
        }
    }
}

static void pair_track(Pairer *pairer, uint32_t *order, int64_t *times, size_t count) {
    DeviceLog *log = pairer->run->detail;
    sort_by_key(times, order, count, NULL, NULL);
    pairer->firmware_edge = INT64_MIN;
    for (size_t from = 0, to = 0; from < count; from = to) {
        while (to < count && times[to] == times[from]) to++;
        pair_instant(pairer, order + from, to - from);
    }
    for (; pairer->used_sites.count; pairer->used_sites.count--) {
        IndexList *open = &pairer->open[vec_last(&pairer->used_sites)];
        for (size_t i = 0; i < open->count; i++) {
            const Row *start = &pairer->rows[open->at[i]];
            report_unpaired(pairer, start);
            log->ends_inside_launch |=
                pairer->kind[start->site] == ZONE_FIRMWARE && start->time >= pairer->firmware_edge;
        }
        vec_free(open);
    }
}

void pair_zones(Builder *builder, const Row *rows, size_t count) {
    Run *run = builder->run;
    Pairer pairer = {.builder = builder,
                     .run = run,
                     .rows = rows,
                     .keys = run_column(run, LAUNCH_COLUMN, COLUMN_INDEX),
                     .kind = xmalloc(run->sites.count, 1),
                     .open = xcalloc(run->sites.count, sizeof(IndexList))};
    for (size_t i = 0; i < run->sites.count; i++)
        pairer.kind[i] = (uint8_t)zone_kind_of(run_text(run, run->sites.at[i].slot[SITE_NAME]));
    size_t *next = xcalloc(run->tracks.count + 1, sizeof *next);
    for (size_t i = 0; i < count; i++) next[rows[i].track + 1]++;
    for (size_t i = 1; i < run->tracks.count; i++) next[i] += next[i - 1];
    uint32_t *order = xmalloc(count, sizeof *order);
    int64_t *times = xmalloc(count, sizeof *times);
    for (size_t i = 0; i < count; i++) {
        times[next[rows[i].track]] = rows[i].time;
        order[next[rows[i].track]++] = (uint32_t)i;
    }
    for (size_t track = 0, from = 0; track < run->tracks.count; from = next[track++])
        pair_track(&pairer, order + from, times + from, next[track] - from);
    free(times);
    free(order);
    free(next);
    free(pairer.open);
    free(pairer.kind);
    vec_free(&pairer.used_sites);
}
