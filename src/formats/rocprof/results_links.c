/* Finds the launches of results.json. A flow leaves from within a call, and arrives at the start of its work. */
#include "results.h"
#include "tracetop/base/sort.h"

enum { NS_PER_US = 1000 };

static int compare_spots(Spot a, Spot b) {
    if (a.pid != b.pid) return COMPARE(a.pid, b.pid);
    return a.tid != b.tid ? COMPARE(a.tid, b.tid) : COMPARE(a.ts, b.ts);
}

static int by_spot(const void *context, uint32_t a, uint32_t b) {
    const Result *all = context;
    return compare_spots(all[a].spot, all[b].spot);
}

/* Several calls may share a microsecond, so only those that can launch are candidates. */
static bool may_be_linked(const Run *run, const Site *site) {
    static const char *const words[] = {"Launch", "Memcpy", "Memset", "_copy", "dispatch"};

    for (size_t i = 0; site->role == ROLE_CALL && i < COUNT_OF(words); i++)
        if (strstr(run_text(run, site->slot[SITE_NAME]), words[i])) return true;
    return role_is_work(site->role);
}

/* The last candidate on the spot's row that starts no later, or NULL. */
static Result *result_before(const Results *results, const IndexList *candidates, Spot spot) {
    size_t low = 0, high = candidates->count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (compare_spots(results->all.at[candidates->at[middle]].spot, spot) <= 0) low = middle + 1;
        else high = middle;
    }

    Result *result = low ? &results->all.at[candidates->at[low - 1]] : NULL;
    return result && result->spot.pid == spot.pid && result->spot.tid == spot.tid ? result : NULL;
}

/* Both of its ends were rounded down. */
static bool reaches(const Result *call, Spot spot) {
    return (Wide)spot.ts - call->spot.ts <= call->duration / NS_PER_US + 1;
}

void link_results(Results *results) {
    const Run *run = results->recorder.run;
    IndexList candidates = {0};
    Map departures = {0};

    for (uint32_t i = 0; i < results->all.count; i++) results->all.at[i].launch = NONE;
    for (uint32_t i = 0; i < results->all.count; i++)
        if (may_be_linked(run, &run->sites.at[results->all.at[i].site])) vec_push(&candidates, i);
    sort_indexes(candidates.at, candidates.count, by_spot, results->all.at);
    for (uint32_t i = 0; i < results->departures.count; i++)
        map_put(&departures, (uint64_t)results->departures.at[i].id, i);

    for (size_t i = 0; i < results->arrivals.count; i++) {
        FlowEnd arrival = results->arrivals.at[i];
        uint32_t departure = map_get(&departures, (uint64_t)arrival.id);
        if (departure == NONE) continue;

        Spot from = results->departures.at[departure].spot;
        Result *call = result_before(results, &candidates, from);
        Result *work = result_before(results, &candidates, arrival.spot);
        if (!call || !work || !reaches(call, from) || work->spot.ts != arrival.spot.ts) continue;

        call->launch = (uint32_t)(call - results->all.at);
        work->launch = call->launch;
    }

    vec_free(&candidates);
    map_free(&departures);
}
