/* How the cores compare in a launch, and which of them straggle. */
#include "tables.h"
#include "tracetop/base/cover.h"
#include "tracetop/base/sort.h"

#include <assert.h>

/* A straggler's total is behind the median core's by a share of the launch and a share of that median. Its start or
 * end is behind by a share of the launch alone. */
#define TOTAL_BEHIND_LAUNCH 0.05
#define TOTAL_BEHIND_MEDIAN 0.25
#define EDGE_BEHIND_LAUNCH 0.1

/* Among zones that are equally even, the longest wins. */
#define LENGTH_WEIGHT 1e-6L

typedef enum { VISIT_START, VISIT_END, VISIT_BUSY, VISIT_ZONE } VisitFigure;

/* One core in one launch. */
typedef struct {
    uint32_t core, launch;
    Ticks start;
    Cover busy;
    Ticks zone;
    uint32_t zone_span; /* its slowest of the chosen zone, or NONE */
    uint32_t any_span;
    bool straggles;
} Visit;

typedef struct {
    const Query *query;
    const DeviceLog *log;
    const Pool *pool;
    uint32_t *visit_of; /* by position in the pool */
    VEC(Visit) visits;
    VEC(const Track *) cores;
    uint32_t zone;
} Surveyor;

/* Items sorted by a key, to be taken one key at a time. */
typedef struct {
    int64_t *keys;
    uint32_t *items;
    size_t count;
} Groups;

/* Takes over `keys`, which is by item. */
static Groups groups_new(int64_t *keys, size_t count) {
    Groups groups = {.keys = keys, .items = identity_order(count), .count = count};

    sort_by_key(keys, groups.items, count, NULL, NULL);
    return groups;
}

static size_t group_end(const Groups *groups, size_t from) {
    size_t to = from;

    while (to < groups->count && groups->keys[to] == groups->keys[from]) to++;
    return to;
}

static void groups_free(Groups *groups) {
    free(groups->keys);
    free(groups->items);
}

static Ticks add_within_limit(Ticks total, Ticks more) { return (Ticks)MIN((Wide)total + more, TICK_LIMIT); }

/* A core's tracks are adjacent. */
static uint32_t number_core(Surveyor *surveyor, const Track *track) {
    const Track *last = surveyor->cores.count ? vec_last(&surveyor->cores) : NULL;

    if (!last || last->slot[TRACK_PROCESS] != track->slot[TRACK_PROCESS]) vec_push(&surveyor->cores, track);
    return (uint32_t)surveyor->cores.count - 1;
}

static void find_visits(Surveyor *surveyor) {
    const Pool *pool = surveyor->pool;
    const Track *track = NULL;
    Map index = {0};

    surveyor->visit_of = xmalloc(pool->spans.count, sizeof *surveyor->visit_of);
    for (size_t i = 0; i < pool->spans.count; i++) {
        uint32_t span = pool->spans.at[i];
        if (!track || span >= track->end) track = span_track(surveyor->query->run, span);

        uint32_t core = number_core(surveyor, track);
        uint32_t launch = pool->launch_of[span];
        surveyor->visit_of[i] = map_number(&index, pair_key(core, launch));
        if (surveyor->visit_of[i] < surveyor->visits.count) continue;

        Visit visit = {.core = core,
                       .launch = launch,
                       .start = NOT_STARTED,
                       .busy = NO_COVER,
                       .zone_span = NONE,
                       .any_span = span};
        vec_push(&surveyor->visits, visit);
    }
    map_free(&index);
}

/* Fills in the total of each zone on each core, and returns those totals' indexes by site. */
static Groups total_zones(const Surveyor *surveyor, Times *totals) {
    const Run *run = surveyor->query->run;
    const IndexList *spans = &surveyor->pool->spans;
    VEC(int64_t) sites = {0};
    Map index = {0};

    for (size_t i = 0; i < spans->count; i++) {
        uint32_t span = spans->at[i];
        uint32_t core = surveyor->visits.at[surveyor->visit_of[i]].core;
        uint32_t number = map_number(&index, pair_key(run->site[span], core));

        if (number == totals->count) {
            vec_push(totals, 0);
            vec_push(&sites, run->site[span]);
        }
        totals->at[number] = add_within_limit(totals->at[number], run->duration[span]);
    }

    map_free(&index);
    return groups_new(sites.at, sites.count);
}

/* User zones say more than the kernel around them. */
static long double zone_weight(ZoneKind kind) {
    if (kind == ZONE_USER) return 1;
    if (kind == ZONE_KERNEL) return 0.5L;
    return 0.25L;
}

/* How far the worst core is behind the median one. Reorders `totals`. */
static long double unevenness(Ticks *totals, size_t count) {
    Ticks most = 0;
    for (size_t i = 0; i < count; i++) most = MAX(most, totals[i]);

    Ticks behind = most - upper_median(totals, count);
    return behind + most * LENGTH_WEIGHT;
}

static uint32_t most_uneven_zone(const Surveyor *surveyor) {
    Times totals = {0};
    Groups by_site = total_zones(surveyor, &totals);
    Ticks *sorted = xmalloc(totals.count, sizeof *sorted);
    for (size_t i = 0; i < totals.count; i++) sorted[i] = totals.at[by_site.items[i]];

    uint32_t best = NONE;
    long double best_score = 0;
    for (size_t from = 0, to = 0; from < by_site.count; from = to) {
        to = group_end(&by_site, from);

        uint32_t site = (uint32_t)by_site.keys[from];
        ZoneKind kind = site_zone_kind(surveyor->query->run, site);
        long double score = unevenness(sorted + from, to - from) * zone_weight(kind);
        if (best == NONE || score > best_score) {
            best = site;
            best_score = score;
        }
    }

    free(sorted);
    groups_free(&by_site);
    vec_free(&totals);
    return best;
}

static void add_zone_span(const Query *query, Visit *visit, uint32_t span, Ticks start, Ticks end) {
    const Ticks *duration = query->run->duration;
    bool is_first = visit->zone_span == NONE;

    switch (query->parameters.measure) {
    case MEASURE_TOTAL: visit->zone = add_within_limit(visit->zone, end - start); break;
    case MEASURE_START:
        if (is_first) visit->zone = start;
        break;
    default:
        if (is_first || end > visit->zone) visit->zone = end;
        break;
    }

    if (is_first || duration[span] > duration[visit->zone_span]) visit->zone_span = span;
}

static void measure_visits(Surveyor *surveyor) {
    const Query *query = surveyor->query;
    const IndexList *spans = &surveyor->pool->spans;
    uint32_t *order = identity_order(spans->count);
    Ticks *starts = xmalloc(spans->count, sizeof *starts);

    for (size_t i = 0; i < spans->count; i++) starts[i] = selected_start(query->selection, spans->at[i]);
    sort_by_key(starts, order, spans->count, NULL, NULL);

    for (size_t i = 0; i < spans->count; i++) {
        uint32_t span = spans->at[order[i]];
        Visit *visit = &surveyor->visits.at[surveyor->visit_of[order[i]]];
        Ticks start = starts[i] - launch_zero(&surveyor->log->launches.at[visit->launch]);
        Ticks end = start + selected_duration(query->selection, span);

        visit->start = MIN(visit->start, start);
        cover_add(&visit->busy, start, end);
        if (query->run->site[span] == surveyor->zone) add_zone_span(query, visit, span, start, end);
    }

    free(starts);
    free(order);
}

static Ticks visit_figure(const Visit *visit, VisitFigure figure) {
    switch (figure) {
    case VISIT_START: return visit->start;
    case VISIT_END: return visit->busy.until;
    case VISIT_BUSY: return visit->busy.length;
    default: return visit->zone;
    }
}

/* Returns how many of the visits have the figure. If any does, sets `median`. */
static size_t median_of(const Surveyor *surveyor, const uint32_t *visits, size_t count, VisitFigure figure,
                        Ticks *median) {
    Ticks *values = xmalloc(count, sizeof *values);
    size_t known = 0;

    for (size_t i = 0; i < count; i++) {
        const Visit *visit = &surveyor->visits.at[visits[i]];
        if (figure == VISIT_ZONE && visit->zone_span == NONE) continue;

        values[known] = visit_figure(visit, figure);
        known++;
    }
    if (known) *median = upper_median(values, known);

    free(values);
    return known;
}

static double straggler_margin(Measure measure, const Launch *launch, Ticks median) {
    double length = (double)launch_length(launch);

    if (measure != MEASURE_TOTAL) return EDGE_BEHIND_LAUNCH * length;
    return MAX(TOTAL_BEHIND_LAUNCH * length, TOTAL_BEHIND_MEDIAN * (double)median);
}

static void judge_launch(Surveyor *surveyor, const Launch *launch, const uint32_t *visits, size_t count) {
    Ticks median = 0;
    size_t cores = median_of(surveyor, visits, count, VISIT_ZONE, &median);
    if (cores < ENOUGH_CORES) return;

    double margin = straggler_margin(surveyor->query->parameters.measure, launch, median);
    for (size_t i = 0; i < count; i++) {
        Visit *visit = &surveyor->visits.at[visits[i]];
        visit->straggles = visit->zone_span != NONE && (double)(visit->zone - median) > margin;
    }
}

static void find_stragglers(Surveyor *surveyor) {
    size_t count = surveyor->visits.count;
    int64_t *launches = xmalloc(count, sizeof *launches);
    for (size_t i = 0; i < count; i++) launches[i] = surveyor->visits.at[i].launch;

    Groups by_launch = groups_new(launches, count);
    for (size_t from = 0, to = 0; from < count; from = to) {
        to = group_end(&by_launch, from);
        judge_launch(surveyor, &surveyor->log->launches.at[by_launch.keys[from]], by_launch.items + from, to - from);
    }
    groups_free(&by_launch);
}

static CoreTimes summarise_core(const Surveyor *surveyor, const uint32_t *visits, size_t count) {
    const Visit *shown = &surveyor->visits.at[visits[count - 1]];
    CoreTimes core = {
        .track = surveyor->cores.at[shown->core],
        .launches = (uint32_t)count,
        .launch = &surveyor->log->launches.at[shown->launch],
        .span = shown->zone_span != NONE ? shown->zone_span : shown->any_span,
    };

    median_of(surveyor, visits, count, VISIT_START, &core.start);
    median_of(surveyor, visits, count, VISIT_END, &core.end);
    median_of(surveyor, visits, count, VISIT_BUSY, &core.busy);
    size_t with_zone = median_of(surveyor, visits, count, VISIT_ZONE, &core.zone);
    core.has_zone = with_zone > 0;

    for (size_t i = 0; i < count; i++)
        if (surveyor->visits.at[visits[i]].straggles) core.straggled++;
    return core;
}

static Survey summarise(const Surveyor *surveyor) {
    size_t count = surveyor->visits.count;
    int64_t *cores = xmalloc(count, sizeof *cores);
    for (size_t i = 0; i < count; i++) cores[i] = surveyor->visits.at[i].core;

    Survey survey = {.zone = surveyor->zone, .has_medians = count > surveyor->cores.count};
    Groups by_core = groups_new(cores, count);
    for (size_t from = 0, to = 0; from < count; from = to) {
        to = group_end(&by_core, from);
        vec_push(&survey.cores, summarise_core(surveyor, by_core.items + from, to - from));
    }

    groups_free(&by_core);
    return survey;
}

Survey survey_cores(const Query *query, const Pool *pool, uint32_t zone) {
    assert(zone == NONE || zone < query->run->sites.count);
    Surveyor surveyor = {.query = query, .log = query->run->detail, .pool = pool, .zone = zone};

    find_visits(&surveyor);
    if (zone == NONE) surveyor.zone = most_uneven_zone(&surveyor);
    measure_visits(&surveyor);
    find_stragglers(&surveyor);
    Survey survey = summarise(&surveyor);

    free(surveyor.visit_of);
    vec_free(&surveyor.visits);
    vec_free(&surveyor.cores);
    return survey;
}
