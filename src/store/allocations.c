/* Puts a run's allocations in order, and finds the span in which each was made. */
#include "tracetop/base/sort.h"
#include "tracetop/store/index.h"

static bool are_in_order(const Run *run) {
    for (size_t i = 1; i < run->allocations.count; i++)
        if (run->allocations.at[i].time < run->allocations.at[i - 1].time) return false;
    return true;
}

/* Those of one time keep the order of their file. */
void run_sort_allocations(Run *run) {
    if (are_in_order(run)) return;

    size_t count = run->allocations.count;
    uint32_t *order = identity_order(count);
    int64_t *times = xmalloc(count, sizeof *times);
    for (size_t i = 0; i < count; i++) times[i] = run->allocations.at[i].time;
    sort_by_key(times, order, count, NULL, NULL);
    free(times);

    Allocation *sorted = xmalloc(count, sizeof *sorted);
    for (size_t i = 0; i < count; i++) sorted[i] = run->allocations.at[order[i]];
    free(order);

    free(run->allocations.at);
    run->allocations.at = sorted;
    run->allocations.capacity = count;
}

/* How far a walk along one track has come. */
typedef struct {
    uint32_t next; /* the first span that has not started */
    uint32_t open; /* the innermost that has not ended, or NONE */
} Cursor;

/* As track_span_around, but no span is climbed through twice, however deep they nest. */
static uint32_t advance(const Run *run, const Track *track, Cursor *cursor, Ticks time) {
    while (cursor->next < track->end && run->start[cursor->next] <= time) {
        cursor->open = cursor->next;
        cursor->next++;
    }

    while (cursor->open != NONE && span_end(run, cursor->open) < time) cursor->open = run->parent[cursor->open];
    return cursor->open;
}

void run_place_allocations(Run *run) {
    if (!run->allocations.count) return;

    Cursor *cursors = xmalloc(run->tracks.count, sizeof *cursors);
    for (size_t i = 0; i < run->tracks.count; i++) cursors[i] = (Cursor){.next = run->tracks.at[i].first, .open = NONE};

    for (size_t i = 0; i < run->allocations.count; i++) {
        Allocation *allocation = &run->allocations.at[i];
        const Track *track = &run->tracks.at[allocation->track];
        if (track->kind != TRACK_THREAD) continue;

        allocation->span = advance(run, track, &cursors[allocation->track], allocation->time);
    }
    free(cursors);
}
