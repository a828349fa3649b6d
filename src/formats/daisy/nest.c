/* Which region lies inside which, in spite of rounded times and of threads that share one track. */
#include "daisy.h"
#include "tracetop/store/index.h"

/* A region is compared with this many of the most recent open ones, which keeps the worst case linear. */
enum { OPEN_LIMIT = 256 };

/* Six digits are off by at most one part in this many. */
enum { DURATION_PRECISION = 200000 };

/* Starts are cut to whole microseconds and durations to six digits. */
static Ticks tolerance(const Run *run, uint32_t a, uint32_t b) {
    return NS_PER_US + run->duration[a] / DURATION_PRECISION + run->duration[b] / DURATION_PRECISION;
}

static bool contains(const Run *run, uint32_t outer, uint32_t inner) {
    Ticks overhang = span_end(run, inner) - span_end(run, outer);
    if (overhang <= 0) return true;

    /* A region that lies mostly past the end follows it, however small both are. */
    return overhang <= tolerance(run, outer, inner) && overhang < run->duration[inner] / 2;
}

static bool partly_overlaps(const Run *run, uint32_t earlier, uint32_t later) {
    Ticks slack = tolerance(run, earlier, later);
    Ticks overhang = span_end(run, later) - span_end(run, earlier);
    Ticks shared = span_end(run, earlier) - run->start[later];
    if (overhang <= slack || shared <= slack) return false;

    return !(run->flags[earlier] & SPAN_UNFINISHED) && !(run->flags[later] & SPAN_UNFINISHED);
}

static uint64_t region_pair(const Run *run, uint32_t a, uint32_t b) {
    return pair_key(MIN(run->site[a], run->site[b]), MAX(run->site[a], run->site[b]));
}

/* A full list loses its oldest region too, to make room for the next. */
static void drop_ended(const Run *run, IndexList *open, Ticks now) {
    size_t first = open->count == OPEN_LIMIT ? 1 : 0;
    size_t kept = 0;

    for (size_t i = first; i < open->count; i++) {
        if (span_end(run, open->at[i]) <= now) continue;

        open->at[kept] = open->at[i];
        kept++;
    }
    open->count = kept;
}

/* Adds to `concurrent` the pairs of regions that ever partly overlap. Returns how many spans do so. */
static uint64_t find_concurrent(const Run *run, const Track *track, Map *concurrent) {
    IndexList open = {0};
    uint64_t overlaps = 0;

    for (uint32_t span = track->first; span < track->end; span++) {
        drop_ended(run, &open, run->start[span]);

        bool overlapped = false;
        for (size_t i = 0; i < open.count; i++) {
            if (!partly_overlaps(run, open.at[i], span)) continue;

            map_put(concurrent, region_pair(run, open.at[i], span), 0);
            overlapped = true;
        }

        if (overlapped) overlaps++;
        vec_push(&open, span);
    }

    vec_free(&open);
    return overlaps;
}

/* The innermost open region that contains `span` and never runs beside it, or NONE. */
static uint32_t find_parent(const Run *run, const IndexList *open, uint32_t span, const Map *concurrent) {
    for (size_t i = open->count; i > 0; i--) {
        uint32_t outer = open->at[i - 1];
        if (contains(run, outer, span) && map_get(concurrent, region_pair(run, outer, span)) == NONE) return outer;
    }
    return NONE;
}

static void choose_parents(Run *run, const Track *track, const Map *concurrent) {
    IndexList open = {0};

    for (uint32_t span = track->first; span < track->end; span++) {
        drop_ended(run, &open, run->start[span]);
        run->parent[span] = find_parent(run, &open, span, concurrent);
        vec_push(&open, span);
    }
    vec_free(&open);
}

void nest_regions(Run *run) {
    Map concurrent = {0};
    uint64_t overlaps = 0;

    for (size_t i = 0; i < run->tracks.count; i++) {
        const Track *track = &run->tracks.at[i];
        if (track->kind != TRACK_TOTALS) overlaps += find_concurrent(run, track, &concurrent);
    }

    for (size_t i = 0; i < run->tracks.count; i++) {
        const Track *track = &run->tracks.at[i];
        if (track->kind == TRACK_TOTALS) leave_flat(run, track);
        else choose_parents(run, track, &concurrent);
    }

    warn_many(&run->warnings, WARN_OVERLAP, overlaps, run_whole(run),
              "a region overlaps another without nesting; the two are taken as concurrent");
    map_free(&concurrent);
}
