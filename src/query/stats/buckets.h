/* Adds intervals to equal buckets in constant time each: whole buckets go through running differences. */
#ifndef TRACETOP_QUERY_STATS_BUCKETS_H
#define TRACETOP_QUERY_STATS_BUCKETS_H

#include "tracetop/base/units.h"

/* In buckets: how far short of the last one's end an interval is cut, and the least that any interval adds. */
#define BUCKET_MARGIN 1e-9
#define BUCKET_TRACE 1e-12

typedef struct {
    double *sums, *steps;
    size_t count;
    double from, per_tick;
} Buckets;

/* Borrows `sums`, which must be zeroed. They are complete only after buckets_finish. */
static inline Buckets buckets_new(double *sums, size_t count, Ticks from, Ticks to) {
    double length = MAX((double)to - (double)from, 1);

    return (Buckets){.sums = sums,
                     .steps = xcalloc(count + 1, sizeof(double)),
                     .count = count,
                     .from = (double)from,
                     .per_tick = (double)count / length};
}

static inline void buckets_add(Buckets *buckets, Ticks start, Ticks end) {
    double limit = (double)buckets->count - BUCKET_MARGIN;
    double left = ((double)start - buckets->from) * buckets->per_tick;
    double right = ((double)end - buckets->from) * buckets->per_tick;
    left = CLAMP(left, 0, limit);
    right = CLAMP(right, left, limit);

    size_t first = (size_t)(int)left;
    size_t last = (size_t)(int)right;
    if (first == last) {
        buckets->sums[first] += right - left + BUCKET_TRACE; /* nothing that ran is blank */
        return;
    }

    buckets->sums[first] += (double)first + 1 - left;
    buckets->sums[last] += right - (double)last;
    buckets->steps[first + 1]++;
    buckets->steps[last]--;
}

/* Completes the sums and frees the rest. */
static inline void buckets_finish(Buckets *buckets) {
    double level = 0;

    for (size_t i = 0; i < buckets->count; i++) {
        level += buckets->steps[i];
        buckets->sums[i] += level;
    }
    free(buckets->steps);
}

#endif
