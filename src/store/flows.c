/* Joins the ends of flows, whether they are events of their own or are named by spans. */
#include "tracetop/base/sort.h"
#include "tracetop/store/index.h"

/* One place where a flow touches a span. */
typedef struct {
    uint64_t flow;
    uint32_t span;
    bool arrives, leaves;
} Touch;

typedef struct {
    VEC(Touch) touches;
    VEC(Ticks) times;
} Touches;

uint32_t span_of_flow_point(const Run *run, const FlowPoint *point) {
    const Track *track = &run->tracks.at[point->track];
    if (point->role != FLOW_END_NEXT) return track_span_around(run, track, point->time);

    uint32_t before = track_span_before(run, track, point->time - 1);
    uint32_t next = before == NONE ? track->first : before + 1;
    return next < track->end ? next : NONE;
}

static void add_touch(Touches *list, Ticks time, Touch touch) {
    vec_push(&list->touches, touch);
    vec_push(&list->times, time);
}

static void list_points(const Run *run, Touches *list) {
    for (size_t i = 0; i < run->flow_points.count; i++) {
        const FlowPoint *point = &run->flow_points.at[i];
        if (point->role == FLOW_REDUNDANT) continue;

        uint32_t span = span_of_flow_point(run, point);
        if (span == NONE) continue;

        Touch touch = {
            .flow = pair_key(run->tracks.at[point->track].origin, point->id),
            .span = span,
            .arrives = point->role != FLOW_START,
            .leaves = point->role == FLOW_START || point->role == FLOW_STEP,
        };
        add_touch(list, point->time, touch);
    }
}

static void list_bound_spans(const Run *run, Touches *list) {
    const uint32_t *bound = run_column_values(run, BOUND_FLOW_COLUMN);
    if (!bound) return;

    for (uint32_t span = 0; span < run->drawn_count; span++) {
        if (bound[span] == NONE) continue;

        Touch touch = {
            .flow = pair_key(span_track(run, span)->origin, bound[span] >> BOUND_FLOW_SHIFT),
            .span = span,
            .arrives = bound[span] & FLOW_ARRIVES,
            .leaves = bound[span] & FLOW_LEAVES,
        };
        add_touch(list, run->start[span], touch);
    }
}

static int sources_first(const void *context, uint32_t left, uint32_t right) {
    const Touch *touches = context;
    const Touch *a = &touches[left], *b = &touches[right];

    if (a->arrives != b->arrives) return COMPARE(a->arrives, b->arrives);
    return COMPARE(b->leaves, a->leaves);
}

/* An end leaves the flow's source in place, so that one start can fan out to several ends. */
void run_join_flows(Run *run) {
    Touches list = {0};
    list_points(run, &list);
    list_bound_spans(run, &list);
    run_drop_column(run, BOUND_FLOW_COLUMN);

    uint32_t *order = identity_order(list.touches.count);
    sort_by_key(list.times.at, order, list.touches.count, sources_first, list.touches.at);

    Map sources = {0};
    for (size_t i = 0; i < list.touches.count; i++) {
        const Touch *touch = &list.touches.at[order[i]];
        uint32_t source = touch->arrives ? map_get(&sources, touch->flow) : NONE;
        uint32_t from = source == NONE ? NONE : list.touches.at[order[source]].span;

        if (from != NONE && from != touch->span) {
            edges_add(&run->edges, from, touch->span, EDGE_FLOW);
            vec_push(&run->flow_times, (FlowTimes){list.times.at[source], list.times.at[i]});
        }
        if (touch->leaves) map_put(&sources, touch->flow, (uint32_t)i);
    }

    map_free(&sources);
    free(order);
    vec_free(&list.touches);
    vec_free(&list.times);
}
