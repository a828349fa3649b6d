/* Gives spans their parents and their self times. */
#include "tracetop/base/cover.h"
#include "tracetop/base/parallel.h"
#include "tracetop/store/index.h"

typedef struct {
    Run *run;
    const uint32_t *async_id, *stated_depth;
    atomic_uint_least64_t overlaps;
} Nesting;

/* The parents of the spans before `span` are the stack: climb from the previous one until one contains it. */
static inline uint32_t container_of(const Run *run, uint32_t span, uint32_t previous, uint64_t *overlaps) {
    Ticks start = run->start[span];
    Ticks end = span_end(run, span);
    bool overlapped = false;

    for (; previous != NONE; previous = run->parent[previous]) {
        Ticks previous_end = span_end(run, previous);
        if (start >= previous_end) continue;
        if (end <= previous_end) break;

        overlapped = true;
    }

    if (overlapped) *overlaps += 1;
    return previous;
}

static void nest_by_depth(Run *run, const Track *track, const uint32_t *depth) {
    for (uint32_t span = track->first; span < track->end; span++) {
        bool may_have_parent = span > track->first && depth[span] < UNPLACED_DEPTH;
        uint32_t parent = may_have_parent ? span - 1 : NONE;
        while (parent != NONE && depth[parent] >= depth[span]) parent = run->parent[parent];

        run->parent[span] = parent;
        if (depth[span] == UNPLACED_DEPTH) run->flags[span] |= SPAN_UNPLACED;
    }
}

/* Returns how many spans overlap another without nesting. */
static uint64_t nest_by_time(Run *run, const Track *track) {
    uint64_t overlaps = 0;
    uint32_t previous = NONE;

    for (uint32_t span = track->first; span < track->end; span++) {
        run->parent[span] = container_of(run, span, previous, &overlaps);
        previous = span;
    }
    return overlaps;
}

/* The same within each asynchronous operation. */
static uint64_t nest_by_operation(Run *run, const Track *track, const uint32_t *operation) {
    uint64_t overlaps = 0;
    Map last_of_operation = {0};

    for (uint32_t span = track->first; span < track->end; span++) {
        uint32_t previous = map_get(&last_of_operation, operation[span]);
        map_put(&last_of_operation, operation[span], span);
        run->parent[span] = container_of(run, span, previous, &overlaps);
    }

    map_free(&last_of_operation);
    return overlaps;
}

void leave_flat(Run *run, const Track *track) {
    for (uint32_t span = track->first; span < track->end; span++) run->parent[span] = NONE;
}

/* A span that takes no time overlaps nothing. */
static uint64_t count_stream_overlaps(const Run *run, const Track *stream) {
    uint64_t overlaps = 0;
    Ticks previous_end = INT64_MIN;

    for (uint32_t span = stream->first; span < stream->end; span++) {
        if (!run->duration[span]) continue;

        if (run->start[span] < previous_end) overlaps++;
        previous_end = span_end(run, span);
    }
    return overlaps;
}

static void nest_track(void *context, size_t index) {
    Nesting *nesting = context;
    Run *run = nesting->run;
    const Track *track = &run->tracks.at[run->span_tracks.at[index]];

    if (nesting->stated_depth && nesting->stated_depth[track->first] != NONE) {
        nest_by_depth(run, track, nesting->stated_depth);
        return;
    }

    switch (track->kind) {
    case TRACK_STREAM:
        leave_flat(run, track);
        nesting->overlaps += count_stream_overlaps(run, track);
        break;
    case TRACK_TOTALS: leave_flat(run, track); break;
    case TRACK_SUMMARY: nest_by_time(run, track); break;
    case TRACK_ASYNC: nesting->overlaps += nest_by_operation(run, track, nesting->async_id); break;
    default: nesting->overlaps += nest_by_time(run, track); break;
    }
}

void run_nest(Run *run) {
    Nesting nesting = {
        .run = run,
        .async_id = run_column_values(run, ASYNC_ID_COLUMN),
        .stated_depth = run_column_values(run, DEPTH_COLUMN),
    };

    parallel_for_items(run->drawn_count, run->span_tracks.count, nest_track, &nesting);
    warn_many(&run->warnings, WARN_OVERLAP, nesting.overlaps, run_whole(run),
              "a span overlaps another without nesting; both are kept whole");
}

static void reset_self_times(Run *run, const Track *track) {
    size_t count = track->end - track->first;
    memcpy(run->self + track->first, run->duration + track->first, count * sizeof *run->self);
}

/* Whether `span` is known to end within its parent, and to start after the sibling before it has ended. */
static inline bool is_disjoint_child(const Run *run, uint32_t span, uint32_t parent) {
    uint32_t sibling = span - 1;
    while (sibling != parent && sibling != NONE && run->parent[sibling] != parent) sibling = run->parent[sibling];

    if (sibling == NONE || span_end(run, span) > span_end(run, parent)) return false;
    return sibling == parent || span_end(run, sibling) <= run->start[span];
}

/* Self time is the duration less the union of the children. Siblings rarely overlap, and until two do the union is a
 * plain sum that needs no memory. False when that does not hold for the track. */
static bool subtract_disjoint_children(Run *run, const Track *track) {
    reset_self_times(run, track);

    for (uint32_t span = track->first; span < track->end; span++) {
        uint32_t parent = run->parent[span];
        if (parent == NONE) continue;
        if (!is_disjoint_child(run, span, parent)) return false;

        run->self[parent] -= run->duration[span];
    }
    return true;
}

/* Of each parent's cover only the end is kept, as its length comes off the self time at once. */
static void subtract_union_of_children(Run *run, const Track *track) {
    Ticks *covered_until = xmemdup(run->start + track->first, track->end - track->first, sizeof *covered_until);
    reset_self_times(run, track);

    for (uint32_t span = track->first; span < track->end; span++) {
        uint32_t parent = run->parent[span];
        if (parent == NONE) continue;

        Ticks start = run->start[span];
        Ticks end = MIN(span_end(run, span), span_end(run, parent));
        if (end <= start) continue;

        Cover children = {.until = covered_until[parent - track->first]};
        cover_add(&children, start, end);
        covered_until[parent - track->first] = children.until;
        run->self[parent] -= children.length;
    }
    free(covered_until);
}

static void clear_unplaced_self_times(Run *run, const Track *track) {
    for (uint32_t span = track->first; span < track->end; span++)
        if (run->flags[span] & SPAN_UNPLACED) run->self[span] = 0;
}

static void measure_track(void *context, size_t index) {
    Run *run = context;
    const Track *track = &run->tracks.at[run->span_tracks.at[index]];

    if (!subtract_disjoint_children(run, track)) subtract_union_of_children(run, track);
    if (run->states_nesting) clear_unplaced_self_times(run, track);
}

void run_measure_self(Run *run) { parallel_for_items(run->drawn_count, run->span_tracks.count, measure_track, run); }

void run_measure(Run *run) {
    run_measure_self(run);
    run_place_allocations(run);
    run_join_flows(run);
}

void builder_index(Builder *builder) {
    builder_sort(builder);
    run_nest(builder->run);
    run_measure(builder->run);
}
