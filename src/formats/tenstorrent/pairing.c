/* Which start does the end of a zone close? */
#include "tenstorrent.h"
#include "tracetop/base/sort.h"

enum { MOST_STALE = 64 };

typedef struct {
    Builder *builder;
    Run *run;
    const Row *rows;
    Column *keys;
    uint8_t *kind;        /* by site */
    IndexList *open;      /* by site: the starts that await an end */
    IndexList used_sites; /* those whose `open` holds memory */
    Ticks firmware_edge;  /* the latest on this track */
} Pairer;

ZoneKind zone_kind_of(const char *name) {
    if (starts_with(name, "CQ-") || starts_with(name, "SYNC-ZONE")) return ZONE_DISPATCH;
    if (ends_with(name, "-FW")) return ZONE_FIRMWARE;
    if (ends_with(name, "-KERNEL")) return ZONE_KERNEL;
    return ZONE_USER;
}

uint8_t *classify_zones(const Run *run) {
    uint8_t *kinds = xmalloc(run->sites.count, sizeof *kinds);

    for (size_t site = 0; site < run->sites.count; site++)
        kinds[site] = (uint8_t)zone_kind_of(run_text(run, run->sites.at[site].slot[SITE_NAME]));
    return kinds;
}

static void report_unpaired(const Pairer *pairer, const Row *row) {
    Run *run = pairer->run;
    const char *name = run_text(run, run->sites.at[row->site].slot[SITE_NAME]);
    const char *missing = row->type == ROW_START ? "end" : "start";

    warn(&run->warnings, WARN_UNPAIRED, run_location(run, row->offset), "a marker of %s has no %s and was left out",
         name, missing);
}

/* A start is stale once its launch is over. Dispatch zones run across launches. */
static bool can_close(const Pairer *pairer, const Row *start, const Row *end, Ticks firmware_edge) {
    return pairer->kind[end->site] == ZONE_DISPATCH || (start->key == end->key && start->time >= firmware_edge);
}

/* The place among the open starts of the one that `end` closes, or NONE. A stale start may lie above it. */
static uint32_t find_start(const Pairer *pairer, const Row *end, Ticks firmware_edge) {
    const IndexList *open = &pairer->open[end->site];
    size_t deepest = MIN(open->count, MOST_STALE);

    for (size_t depth = 1; depth <= deepest; depth++) {
        size_t place = open->count - depth;
        if (can_close(pairer, &pairer->rows[open->at[place]], end, firmware_edge)) return (uint32_t)place;
    }
    return NONE;
}

static void note_edge(Pairer *pairer, const Row *row) {
    if (pairer->kind[row->site] == ZONE_FIRMWARE) pairer->firmware_edge = row->time;
}

static void open_zone(Pairer *pairer, uint32_t index) {
    const Row *start = &pairer->rows[index];
    IndexList *open = &pairer->open[start->site];

    if (!open->capacity) vec_push(&pairer->used_sites, start->site);
    vec_push(open, index);
    note_edge(pairer, start);
}

static void close_zone(Pairer *pairer, const Row *end, Ticks firmware_edge) {
    note_edge(pairer, end);

    uint32_t place = find_start(pairer, end, firmware_edge);
    if (place == NONE) {
        report_unpaired(pairer, end);
        return;
    }

    IndexList *open = &pairer->open[end->site];
    const Row *start = &pairer->rows[open->at[place]];
    open->count--;
    memmove(open->at + place, open->at + place + 1, (open->count - place) * sizeof *open->at);

    Ticks duration = end->time - start->time;
    uint32_t span = builder_add_span(pairer->builder, start->track, start->site, start->time, duration, start->offset);
    *column_u32(pairer->keys, span) = start->key;
}

/* Takes out of `order` the ends that have a start to close, and returns how many rows are left. */
static size_t close_earlier_zones(Pairer *pairer, uint32_t *order, size_t count, Ticks firmware_edge) {
    size_t left = 0;

    for (size_t i = 0; i < count; i++) {
        const Row *row = &pairer->rows[order[i]];

        if (row->type == ROW_END && find_start(pairer, row, firmware_edge) != NONE) {
            close_zone(pairer, row, firmware_edge);
        } else {
            order[left] = order[i];
            left++;
        }
    }
    return left;
}

/* Rows may come in any order, so of those at one instant, the ends that can close something go first. */
static void pair_instant(Pairer *pairer, uint32_t *order, size_t count) {
    const Row *rows = pairer->rows;
    Ticks edge_before = pairer->firmware_edge;

    if (count > 1) count = close_earlier_zones(pairer, order, count, edge_before);

    for (size_t i = 0; i < count; i++)
        if (rows[order[i]].type == ROW_START) open_zone(pairer, order[i]);

    for (size_t i = 0; i < count; i++)
        if (rows[order[i]].type == ROW_END) close_zone(pairer, &rows[order[i]], edge_before);
}

static void drop_open_zones(Pairer *pairer, uint32_t site) {
    DeviceLog *log = pairer->run->detail;
    IndexList *open = &pairer->open[site];

    for (size_t i = 0; i < open->count; i++) {
        const Row *start = &pairer->rows[open->at[i]];

        bool is_of_last_launch = start->time >= pairer->firmware_edge;
        if (pairer->run->is_growing && (is_of_last_launch || pairer->kind[site] == ZONE_DISPATCH)) {
            pairer->run->running++;
            continue;
        }

        report_unpaired(pairer, start);
        if (pairer->kind[site] == ZONE_FIRMWARE && is_of_last_launch) log->ends_inside_launch = true;
    }
    vec_free(open);
}

static void pair_track(Pairer *pairer, uint32_t *order, Ticks *times, size_t count) {
    sort_by_key(times, order, count, NULL, NULL);
    pairer->firmware_edge = INT64_MIN;

    for (size_t from = 0, to = 0; from < count; from = to) {
        while (to < count && times[to] == times[from]) to++;
        pair_instant(pairer, order + from, to - from);
    }

    while (pairer->used_sites.count) {
        drop_open_zones(pairer, vec_last(&pairer->used_sites));
        pairer->used_sites.count--;
    }
}

/* A counting sort into `order` and `times`. Returns where each track's rows end, for the caller to free. */
static size_t *group_by_track(const Row *rows, size_t count, size_t tracks, uint32_t *order, Ticks *times) {
    size_t *next = xcalloc(tracks + 1, sizeof *next);

    for (size_t i = 0; i < count; i++) next[rows[i].track + 1]++;
    for (size_t track = 1; track < tracks; track++) next[track] += next[track - 1];

    for (size_t i = 0; i < count; i++) {
        size_t place = next[rows[i].track];

        order[place] = (uint32_t)i;
        times[place] = rows[i].time;
        next[rows[i].track]++;
    }
    return next;
}

void pair_zones(Builder *builder, const Row *rows, size_t count) {
    Run *run = builder->run;
    Pairer pairer = {
        .builder = builder,
        .run = run,
        .rows = rows,
        .keys = run_column(run, LAUNCH_COLUMN, COLUMN_INDEX),
        .kind = classify_zones(run),
        .open = xcalloc(run->sites.count, sizeof(IndexList)),
    };
    uint32_t *order = xmalloc(count, sizeof *order);
    Ticks *times = xmalloc(count, sizeof *times);
    size_t *ends = group_by_track(rows, count, run->tracks.count, order, times);

    size_t from = 0;
    for (size_t track = 0; track < run->tracks.count; track++) {
        pair_track(&pairer, order + from, times + from, ends[track] - from);
        from = ends[track];
    }

    free(ends);
    free(times);
    free(order);
    free(pairer.open);
    free(pairer.kind);
    vec_free(&pairer.used_sites);
}
