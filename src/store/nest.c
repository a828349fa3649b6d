#include "tracetop/base/parallel.h"
#include "tracetop/store/index.h"

typedef struct {
    Run *run;
    const uint32_t *async_id, *stated_depth;
    atomic_uint_least64_t overlaps;
} Nesting;

/* The parents of the spans before `span` are the stack: climb from the previous one until one contains it. */
static inline uint32_t container_of(const Run *run, uint32_t span, uint32_t previous, uint64_t *overlaps) {
    Ticks start = run->start[span], end = span_end(run, span);
    bool overlapped = false;
    for (; previous != NONE; previous = run->parent[previous]) {
        Ticks previous_end = span_end(run, previous);
        if (start < previous_end && end <= previous_end) break;
        overlapped |= start < previous_end;
    }
    *overlaps += overlapped;
    return previous;
}

static void nest_by_depth(Run *run, const Track *track, const uint32_t *depth) {
    for (uint32_t span = track->first; span < track->end; span++) {
        uint32_t parent = span > track->first && depth[span] < UNPLACED_DEPTH ? span - 1 : NONE;
        while (parent != NONE && depth[parent] >= depth[span]) parent = run->parent[parent];

        run->parent[span] = parent;
        if (depth[span] == UNPLACED_DEPTH) run->flags[span] |= SPAN_UNPLACED;
    }
}

static void nest_track(void *context, size_t index) {
    Nesting *nesting = context;
    Run *run = nesting->run;
    const Track *track = &run->tracks.at[run->span_tracks.at[index]];
    if (nesting->stated_depth && nesting->stated_depth[track->first] != NONE) {
        nest_by_depth(run, track, nesting->stated_depth);
        return;
    }

    uint64_t overlaps = 0;
    Map last_of_operation = {0};
    Ticks previous_end = INT64_MIN; /* on a stream, of the last span that takes time */
    for (uint32_t span = track->first; span < track->end; span++) {
        uint32_t previous = span > track->first ? span - 1 : NONE;
        if (track->kind == TRACK_ASYNC) {
            previous = map_get(&last_of_operation, nesting->async_id[span]);
            map_put(&last_of_operation, nesting->async_id[span], span);
        }
        bool flat = track->kind == TRACK_STREAM || track->kind == TRACK_TOTALS;
        run->parent[span] = flat ? NONE : container_of(run, span, previous, &overlaps);
        if (track->kind != TRACK_STREAM || !run->duration[span]) continue;
        overlaps += run->start[span] < previous_end;
        previous_end = span_end(run, span);
    }
    map_free(&last_of_operation);
    if (track->kind != TRACK_SUMMARY) nesting->overlaps += overlaps;
}

void run_nest(Run *run) {
    Nesting nesting = {.run = run,
                       .async_id = run_column_values(run, ASYNC_ID_COLUMN),
                       .stated_depth = run_column_values(run, DEPTH_COLUMN)};
    parallel_for_items(run->drawn_count, run->span_tracks.count, nest_track, &nesting);
    warn_many(&run->warnings, WARN_OVERLAP, nesting.overlaps, run_whole(run),
              "a span overlaps another without nesting; both are kept whole");
}

/* Self time is the duration less the union of the children. Siblings rarely overlap, and until two do the union is a
 * plain sum that needs no memory. False when that does not hold for the track. */
static bool subtract_disjoint_children(Run *run, const Track *track) {
    memcpy(run->self + track->first, run->duration + track->first, (track->end - track->first) * sizeof *run->self);
    for (uint32_t span = track->first; span < track->end; span++) {
        uint32_t parent = run->parent[span];
        if (parent == NONE) continue;
        uint32_t sibling = span - 1;
        while (sibling != parent && sibling != NONE && run->parent[sibling] != parent) sibling = run->parent[sibling];
        if (sibling == NONE || span_end(run, span) > span_end(run, parent) ||
            (sibling != parent && span_end(run, sibling) > run->start[span]))
            return false;
        run->self[parent] -= run->duration[span];
    }
    return true;
}

static void subtract_union_of_children(Run *run, const Track *track) {
    size_t count = track->end - track->first;
    Ticks *covered_until = xmemdup(run->start + track->first, count, sizeof *covered_until);
    memcpy(run->self + track->first, run->duration + track->first, count * sizeof *run->self);
    for (uint32_t span = track->first; span < track->end; span++) {
        uint32_t parent = run->parent[span];
        if (parent == NONE) continue;
        Ticks *until = &covered_until[parent - track->first];
        Ticks from = MAX(*until, run->start[span]), to = MIN(span_end(run, span), span_end(run, parent));
        if (to <= from) continue;
        run->self[parent] -= to - from;
        *until = to;
    }
    free(covered_until);
}

static void measure_track(void *context, size_t index) {
    Run *run = context;
    const Track *track = &run->tracks.at[run->span_tracks.at[index]];
    if (!subtract_disjoint_children(run, track)) subtract_union_of_children(run, track);

    for (uint32_t span = track->first; run->states_nesting && span < track->end; span++)
        if (run->flags[span] & SPAN_UNPLACED) run->self[span] = 0;
}

void run_measure(Run *run) {
    parallel_for_items(run->drawn_count, run->span_tracks.count, measure_track, run);
    run_join_flows(run);
}

void builder_index(Builder *builder) {
    builder_sort(builder);
    run_nest(builder->run);
    run_measure(builder->run);
}
