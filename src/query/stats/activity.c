#include "tracetop/query/activity.h"
#include "buckets.h"
#include "tracetop/base/utf8.h"

#include <assert.h>

/* A track that is being read, from its first span to its last. */
typedef struct {
    const Run *run;
    Buckets *buckets;
    Bits lenders; /* the calls that wait for a helper thread */
    Ticks until;  /* all before it is accounted for */
} Walk;

/* The innermost open span works on until `end`, unless it only waits. */
static void work_until(Walk *walk, uint32_t span, Ticks end) {
    if (end < walk->until) return;

    bool works = span != NONE && !(walk->run->flags[span] & SPAN_WAITS) && !bits_has(&walk->lenders, span);
    if (works && (end > walk->until || !walk->run->duration[span])) buckets_add(walk->buckets, walk->until, end);
    walk->until = end;
}

/* Ends `open` and its ancestors below `parent`. Returns the span that is then innermost. */
static inline uint32_t close_spans(Walk *walk, uint32_t open, uint32_t parent) {
    while (open != NONE && open != parent) {
        work_until(walk, open, span_end(walk->run, open));
        open = walk->run->parent[open];
    }
    return open;
}

static void add_track(Walk *walk, const Track *track) {
    const Run *run = walk->run;
    uint32_t open = NONE;
    walk->until = INT64_MIN;

    for (uint32_t span = track->first; span < track->end; span++) {
        open = close_spans(walk, open, run->parent[span]);
        work_until(walk, open, run->start[span]);
        open = span;
    }
    close_spans(walk, open, NONE);
}

Activity *activity_compute(const Run *run) {
    Activity *activity = xcalloc(1, sizeof *activity);
    if (run_is_aggregated(run)) return activity;

    Buckets host = buckets_new(activity->host, ACTIVITY_BUCKETS, 0, run->extent);
    Buckets device = buckets_new(activity->device, ACTIVITY_BUCKETS, 0, run->extent);
    Walk walk = {.run = run, .lenders = bits_new(run->span_count, false)};
    for (size_t i = 0; i < run->loans.count; i++) bits_add(&walk.lenders, run->loans.at[i].span);

    for (size_t i = 0; i < run->span_tracks.count; i++) {
        const Track *track = &run->tracks.at[run->span_tracks.at[i]];
        if (track->kind == TRACK_SUMMARY || run->flags[track->first] & SPAN_ASIDE) continue;

        if (span_is_work(run, track->first)) {
            activity->has_device = true;
            walk.buckets = &device;
        } else {
            activity->has_host = true;
            walk.buckets = &host;
        }
        add_track(&walk, track);
    }

    bits_free(&walk.lenders);
    buckets_finish(&host);
    buckets_finish(&device);
    return activity;
}

const Activity *activity_cached(const Query *query) {
    QueryCache *cache = query->cache;
    assert(cache);

    if (!cache->activity) cache->activity = activity_compute(query->run);
    return cache->activity;
}

/* The mean of the buckets that a column covers, which are at least one. */
static double column_height(const double *buckets, size_t column, size_t columns) {
    size_t from = column * ACTIVITY_BUCKETS / columns;
    size_t to = MAX((column + 1) * ACTIVITY_BUCKETS / columns, from + 1);
    double height = 0;

    for (size_t i = from; i < to; i++) height += buckets[i] / (double)(to - from);
    return height;
}

double *activity_heights(const double *buckets, size_t columns) {
    double *heights = xcalloc(columns, sizeof *heights);
    double highest = 0;

    for (size_t column = 0; column < columns; column++) {
        heights[column] = column_height(buckets, column, columns);
        highest = MAX(highest, heights[column]);
    }

    for (size_t column = 0; highest > 0 && column < columns; column++) heights[column] /= highest;
    return heights;
}

void activity_strip(const double *buckets, int width, bool ascii, Text *text) {
    size_t columns = (size_t)MAX(width, 0);
    double *heights = activity_heights(buckets, columns);

    for (size_t column = 0; column < columns; column++) text_utf8(text, level_glyph(heights[column], ascii));
    free(heights);
}
