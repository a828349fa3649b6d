#include "daisy.h"

/* A region is compared with this many of the most recent open ones, which keeps the worst case linear. */
enum { OPEN_LIMIT = 256 };

/* Starts are cut to whole microseconds and durations to six digits. */
static Ticks tolerance(const Run *run, uint32_t a, uint32_t b) {
    return 1000 + run->duration[a] / 200000 + run->duration[b] / 200000;
}

static bool contains(const Run *run, uint32_t outer, uint32_t inner) {
    Ticks overhang = span_end(run, inner) - span_end(run, outer);
    /* A region that lies mostly past the end follows it, however small both are. */
    return overhang <= 0 || (overhang <= tolerance(run, outer, inner) && overhang < run->duration[inner] / 2);
}

static bool partly_overlaps(const Run *run, uint32_t earlier, uint32_t later) {
    Ticks slack = tolerance(run, earlier, later);
    return span_end(run, later) - span_end(run, earlier) > slack &&
           span_end(run, earlier) - run->start[later] > slack &&
           !((run->flags[earlier] | run->flags[later]) & SPAN_UNFINISHED);
}

static uint64_t region_pair(const Run *run, uint32_t a, uint32_t b) {
    return pair_key(MIN(run->site[a], run->site[b]), MAX(run->site[a], run->site[b]));
}

static void drop_ended(const Run *run, IndexList *open, Ticks now) {
    size_t kept = 0;
    for (size_t i = open->count == OPEN_LIMIT; i < open->count; i++)
        if (span_end(run, open->at[i]) > now) open->at[kept++] = open->at[i];
    open->count = kept;
}

static uint64_t find_concurrent(const Run *run, const Track *track, Map *concurrent) {
    IndexList open = {0};
    uint64_t overlaps = 0;
    for (uint32_t span = track->first; span < track->end; span++) {
        bool overlapped = false;
        drop_ended(run, &open, run->start[span]);
        for (size_t i = 0; i < open.count; i++) {
            if (!partly_overlaps(run, open.at[i], span)) continue;
            map_put(concurrent, region_pair(run, open.at[i], span), 0);
            overlapped = true;
        }
        overlaps += overlapped;
        vec_push(&open, span);
    }
    vec_free(&open);
    return overlaps;
}

static void choose_parents(Run *run, const Track *track, const Map *concurrent) {
    IndexList open = {0};
    for (uint32_t span = track->first; span < track->end; span++) {
        drop_ended(run, &open, run->start[span]);
        run->parent[span] = NONE;
        for (size_t i = track->kind == TRACK_TOTALS ? 0 : open.count; i-- && run->parent[span] == NONE;)
            if (contains(run, open.at[i], span) && map_get(concurrent, region_pair(run, open.at[i], span)) == NONE)
                run->parent[span] = open.at[i];
        vec_push(&open, span);
    }
    vec_free(&open);
}

void nest_regions(Run *run) {
    Map concurrent = {0};
    uint64_t overlaps = 0;
    for (size_t i = 0; i < run->tracks.count; i++)
        if (run->tracks.at[i].kind != TRACK_TOTALS) overlaps += find_concurrent(run, &run->tracks.at[i], &concurrent);
    for (size_t i = 0; i < run->tracks.count; i++) choose_parents(run, &run->tracks.at[i], &concurrent);
    warn_many(&run->warnings, WARN_OVERLAP, overlaps, run_whole(run),
              "a region overlaps another without nesting; the two are taken as concurrent");
    map_free(&concurrent);
}
