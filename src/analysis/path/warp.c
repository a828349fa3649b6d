#include "warp.h"

static Ticks warp_time(const Warp *warp, Ticks time, Side side) {
    size_t low = 0, high = warp->count;
    if (!high) return time;

    while (low < high) {
        size_t middle = (low + high) / 2;
        Ticks recorded = warp->at[middle].recorded;
        if (recorded < time || (recorded == time && side == AS_START)) low = middle + 1;
        else high = middle;
    }

    Knot before = warp->at[low ? low - 1 : 0], after = warp->at[MIN(low, warp->count - 1)];
    Wide since = (Wide)time - before.recorded;
    if (after.recorded == before.recorded) return bounded_time(before.predicted + since);

    return before.predicted +
           (Ticks)(since * (after.predicted - before.predicted) / (after.recorded - before.recorded));
}

static void add_knot(Warp *warp, Ticks recorded, Wide predicted) {
    if (warp->count) predicted = MAX(predicted, vec_last(warp).predicted);
    vec_push(warp, (Knot){recorded, bounded_time(predicted)});
}

/* A new wait lengthens a span that waits anyway; after any other it is a pause. */
static void warp_own_time(const Change *change, ThreadWalk *walk, Knot end, Ticks shift, Warp *warp) {
    uint32_t last = NONE;

    for (OwnTime own; thread_walk_next(walk, end.recorded, &own); last = own.span) {
        Wide predicted =
            (Wide)vec_last(warp).predicted + changed_length(change, own.span, own.from + shift, own.to + shift);
        add_knot(warp, own.to, MIN(predicted, end.predicted));
    }

    if (vec_last(warp).predicted >= end.predicted) return;
    if (last != NONE && (span_role(walk->run, last) == ROLE_CALL || span_waits(walk->run, last))) warp->count--;
    add_knot(warp, end.recorded, end.predicted);
}

static void warp_thread(Warps *warps, const Change *change, ThreadCuts cuts) {
    const Graph *graph = warps->graph;
    const Track *thread = &graph->run->tracks.at[cuts.track];
    Ticks shift = graph_shift(graph, thread);
    ThreadWalk walk = thread_walk(graph->run, thread, graph->time.at[cuts.first] - shift);
    Warp *warp = &warps->own[cuts.track];

    for (uint32_t node = cuts.first; node < cuts.end; node++) {
        Knot knot = {graph->time.at[node] - shift, warps->replayed[node] - shift};
        bool is_own_time = node > cuts.first && has_input(graph, node) && last_input(graph, node).kind == INPUT_OWN;

        if (is_own_time) warp_own_time(change, &walk, knot, shift, warp);
        else add_knot(warp, knot.recorded, knot.predicted);
        walk.at = knot.recorded;
    }
}

/* Only for what is drawn beside the work, which takes its own times from the nodes. */
static void warp_stream(Warps *warps, uint32_t track) {
    const Graph *graph = warps->graph;
    const Track *stream = &graph->run->tracks.at[track];
    Ticks shift = graph_shift(graph, stream);
    Warp *warp = &warps->own[track];

    for (uint32_t node = start_node(graph->run, stream->first); node < start_node(graph->run, stream->end); node++) {
        Ticks recorded = graph->time.at[node] - shift;
        if (!warp->count || recorded >= vec_last(warp).recorded)
            add_knot(warp, recorded, warps->replayed[node] - shift);
    }
}

/* Nothing lies further past the end of its recording than it did. */
static Ticks within_recording(const Warps *warps, uint32_t track, Ticks recorded, Ticks predicted) {
    const Graph *graph = warps->graph;
    const Track *own = &graph->run->tracks.at[track];
    uint32_t end = graph->origin_ends.at[own->origin];
    if (end == NONE) return predicted;

    Wide shift = graph_shift(graph, own), past = MAX(recorded + shift - graph->time.at[end], 0);
    return bounded_time(MIN(predicted, warps->replayed[end] - shift + past));
}

static Ticks guided_time(const Warps *warps, uint32_t track, Ticks time, Side side) {
    uint32_t guide = warps->guide[track];
    return guide == NONE ? time : within_recording(warps, track, time, warp_time(&warps->own[guide], time, side));
}

/* A thread that takes no part keeps the length of what it does, and keeps pace with the run where it rests. */
static void warp_bystander(Warps *warps, const Change *change, uint32_t track) {
    enum { RESTS_FROM_PARTS = 10 };
    const Run *run = warps->graph->run;
    const Track *thread = &run->tracks.at[track];
    ThreadWalk walk = thread_walk(run, thread, run->start[thread->first]);
    Warp *warp = &warps->own[track];
    add_knot(warp, walk.at, guided_time(warps, track, walk.at, AS_START));

    for (OwnTime own; thread_walk_next(&walk, INT64_MAX, &own) && own.to < INT64_MAX;) {
        Ticks length = changed_length(change, own.span, own.from, own.to);
        bool is_changed = length != own.to - own.from;
        bool rests = own.span == NONE || run->flags[own.span] & SPAN_WAITS || length > run->extent / RESTS_FROM_PARTS;

        if (rests && !is_changed) add_knot(warp, own.to, guided_time(warps, track, own.to, AS_START));
        else if (is_changed) add_knot(warp, own.to, (Wide)vec_last(warp).predicted + length);
        else
            add_knot(warp, own.to,
                     within_recording(warps, track, own.to, bounded_time((Wide)vec_last(warp).predicted + length)));
    }
}

static void offer_guide(const Warps *warps, Map *guides, uint64_t key, uint32_t track) {
    const Track *tracks = warps->graph->run->tracks.at;
    uint32_t rival = map_get_or_put(guides, key, track);

    bool is_thread = tracks[track].kind == TRACK_THREAD && !tracks[track].is_helper;
    bool rival_is_thread = tracks[rival].kind == TRACK_THREAD && !tracks[rival].is_helper;
    if (is_thread != rival_is_thread ? is_thread : warps->own[track].count > warps->own[rival].count)
        map_put(guides, key, track);
}

static uint64_t thread_key(const Track *track, Map *processes) {
    return pair_key(map_number(processes, process_key(track)), track->slot[TRACK_TID]);
}

/* A track goes by its own thread or stream, or else by the busiest thread of its recording. */
static void choose_guides(Warps *warps) {
    const Run *run = warps->graph->run;
    Map processes = {0}, by_thread = {0}, by_origin = {0};

    for (uint32_t i = 0; i < run->tracks.count; i++) {
        if (!warps->own[i].count) continue;
        offer_guide(warps, &by_thread, thread_key(&run->tracks.at[i], &processes), i);
        offer_guide(warps, &by_origin, run->tracks.at[i].origin, i);
    }

    for (uint32_t i = 0; i < run->tracks.count; i++) {
        uint32_t guide = map_get(&by_thread, thread_key(&run->tracks.at[i], &processes));
        warps->guide[i] = guide == NONE ? map_get(&by_origin, run->tracks.at[i].origin) : guide;
    }

    map_free(&processes);
    map_free(&by_thread);
    map_free(&by_origin);
}

Warps warps_new(const Graph *graph, const Change *change, const Ticks *replayed) {
    const Run *run = graph->run;
    Warps warps = {graph, replayed, xcalloc(run->tracks.count, sizeof(Warp)),
                   xmalloc(run->tracks.count, sizeof(uint32_t))};

    for (size_t i = 0; i < graph->threads.count; i++) warp_thread(&warps, change, graph->threads.at[i]);
    for (size_t i = 0; i < run->span_tracks.count; i++)
        if (run->tracks.at[run->span_tracks.at[i]].kind == TRACK_STREAM) warp_stream(&warps, run->span_tracks.at[i]);
    choose_guides(&warps);

    for (size_t i = 0; i < run->span_tracks.count; i++) {
        uint32_t track = run->span_tracks.at[i];
        if (run->tracks.at[track].kind == TRACK_THREAD && !warps.own[track].count)
            warp_bystander(&warps, change, track);
    }
    return warps;
}

void warps_free(Warps *warps) {
    for (size_t i = 0; i < warps->graph->run->tracks.count; i++) vec_free(&warps->own[i]);
    free(warps->own);
    free(warps->guide);
}

Ticks predicted_time(const Warps *warps, uint32_t track, Ticks time, Side side) {
    const Warp *own = &warps->own[track];
    return own->count ? warp_time(own, time, side) : guided_time(warps, track, time, side);
}
