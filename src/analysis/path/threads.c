/* Which threads take part, and how they wait for each other: through a helper's work, and through flows. */
#include "draft.h"

static bool is_thread(const Run *run, const Track *track) {
    return track->kind == TRACK_THREAD && track->first < track->end && !(run->flags[track->first] & SPAN_UNPLACED);
}

static bool joins_two_threads(const Run *run, Edge edge) {
    if (edge.from >= run->span_count || edge.to >= run->span_count) return false;

    const Track *from = span_track(run, edge.from), *to = span_track(run, edge.to);
    return from != to && is_thread(run, from) && is_thread(run, to);
}

/* Where work is launched, flows only say again what the threads' order does. */
static bool is_flow_between_threads(const Run *run, Edge edge) {
    return edge.kind == EDGE_FLOW && !run_has_launches(run) && joins_two_threads(run, edge);
}

static void take_thread_of(GraphDraft *draft, uint32_t span) {
    uint32_t track = run_track_of(draft->run, span);
    if (is_thread(draft->run, &draft->run->tracks.at[track])) bits_add(&draft->threads, track);
}

static void take_working_threads(GraphDraft *draft) {
    const Run *run = draft->run;
    for (size_t i = 0; i < run->steps.count; i++) take_thread_of(draft, run->steps.at[i]);

    for (size_t i = 0; i < run->edges.all.count; i++) {
        Edge edge = run->edges.all.at[i];
        bool is_flow = is_flow_between_threads(run, edge);

        if (is_flow || edge.kind != EDGE_FLOW) take_thread_of(draft, edge.from);
        if (is_flow || edge.kind == EDGE_HELP) take_thread_of(draft, edge.to);
    }
}

static bool has_operator(const Run *run, const Track *thread) {
    for (uint32_t span = thread->first; span < thread->end; span++)
        if (span_role(run, span) == ROLE_OPERATOR) return true;
    return false;
}

/* For a recording that has given no thread yet, and has no streams either. */
static void take_other_threads(GraphDraft *draft, bool needs_operator) {
    const Run *run = draft->run;
    Bits served = bits_new(run_origins(run), false);

    for (uint32_t i = 0; i < run->tracks.count; i++) {
        const Track *track = &run->tracks.at[i];
        if (bits_has(&draft->threads, i) || track->kind == TRACK_STREAM) bits_add(&served, track->origin);
    }

    for (uint32_t i = 0; i < run->tracks.count; i++) {
        const Track *track = &run->tracks.at[i];
        if (bits_has(&served, track->origin) || !is_thread(run, track)) continue;
        if (!needs_operator || has_operator(run, track)) bits_add(&draft->threads, i);
    }
    bits_free(&served);
}

/* A helper works for the thread that waits for it, or else for the busiest of its process. */
static void find_drivers(GraphDraft *draft) {
    const Run *run = draft->run;
    Map busiest = {0};

    for (uint32_t i = 0; i < run->tracks.count; i++) {
        const Track *thread = &run->tracks.at[i];
        draft->driver[i] = i;
        if (thread->is_helper || !bits_has(&draft->threads, i)) continue;

        const Track *rival = &run->tracks.at[map_get_or_put(&busiest, process_key(thread), i)];
        if (thread->end - thread->first > rival->end - rival->first) map_put(&busiest, process_key(thread), i);
    }

    FOR_BITS (i, &draft->threads) {
        uint32_t driver = map_get(&busiest, process_key(&run->tracks.at[i]));
        if (run->tracks.at[i].is_helper && driver != NONE) draft->driver[i] = driver;
    }
    map_free(&busiest);

    for (size_t i = 0; i < run->edges.all.count; i++) {
        Edge edge = run->edges.all.at[i];
        if (edge.kind == EDGE_HELP) draft->driver[run_track_of(run, edge.to)] = run_track_of(run, edge.from);
    }
}

void choose_threads(GraphDraft *draft) {
    const Run *run = draft->run;
    draft->threads = bits_new((uint32_t)run->tracks.count, false);
    draft->driver = xmalloc(run->tracks.count, sizeof *draft->driver);

    take_working_threads(draft);
    take_other_threads(draft, true);
    take_other_threads(draft, false);
    find_drivers(draft);

    for (uint32_t i = 0; i < run->tracks.count; i++)
        if (is_thread(run, &run->tracks.at[i]) && !bits_has(&draft->threads, i)) draft->graph->left_out++;
}

/* The driver hands over at the root's start, and waits for its end unless it did something itself meanwhile. */
static void link_root(GraphDraft *draft, uint32_t helper, uint32_t root, Ticks idle_from, ThreadWalk *driver_walk) {
    const Run *run = draft->run;
    uint32_t driver = draft->driver[helper];
    Ticks start = run->start[root], end = span_end(run, root);
    uint32_t handed = draft_cut(draft, driver, start), taken = draft_wait(draft, helper, idle_from, start);

    /* A helper that goes straight on was handed nothing, and the driver waits for it at this very instant. */
    bool goes_on = root > run->tracks.at[helper].first && idle_from >= start;
    if (!goes_on) draft_depend(draft, handed, taken, INPUT_JOIN);

    OwnTime own;
    driver_walk->at = MAX(driver_walk->at, start);
    uint32_t ending = draft_cut(draft, helper, end);
    if (thread_walk_next(driver_walk, end, &own) && own.to == end)
        draft_depend(draft, ending, draft_wait(draft, driver, start, end), INPUT_JOIN);
}

void link_helpers(GraphDraft *draft) {
    const Run *run = draft->run;

    FOR_BITS (i, &draft->threads) {
        if (draft->driver[i] == i) continue;

        const Track *helper = &run->tracks.at[i], *driver = &run->tracks.at[draft->driver[i]];
        ThreadWalk walk = thread_walk(run, driver, run->start[helper->first]);
        Ticks idle_from = run->start[helper->first];

        for (uint32_t span = helper->first; span < helper->end; span++) {
            if (run->parent[span] != NONE) continue;

            if (run->start[span] >= run->start[driver->first]) link_root(draft, i, span, idle_from, &walk);
            idle_from = MAX(idle_from, span_end(run, span));
        }
    }
}

bool span_waits(const Run *run, uint32_t span) {
    static const char *const words[] = {"wait", "idle", "sleep",   "poll",   "dequeue",
                                        "recv", "join", "acquire", "blocked"};
    if (run->flags[span] & SPAN_WAITS) return true;

    const char *name = span_name(run, span);
    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (strcasestr(name, words[i])) return true;
    return false;
}

/* Since when a thread had done nothing of its own at `time`: the end of the last span before that was no wait, or the
 * start of the span around. */
static Ticks idle_since(const Run *run, const Track *thread, Ticks time) {
    enum { MOST_WAITS = 64 };

    for (int waits = 0; waits < MOST_WAITS; waits++) {
        uint32_t span = track_span_before(run, thread, time - 1), ended = NONE;
        for (; span != NONE && span_end(run, span) <= time; span = run->parent[span]) ended = span;

        if (ended == NONE) return span == NONE ? time : run->start[span];
        if (!span_waits(run, ended)) return span_end(run, ended);
        time = run->start[ended];
    }
    return time;
}

/* Many writers put a flow's ends anywhere in their spans, since viewers only ask which spans those are. */
static FlowTimes true_flow_times(const GraphDraft *draft, Edge flow, FlowTimes recorded) {
    const Run *run = draft->run;
    Ticks source_end = span_end(run, flow.from), limit = draft->graph->latency_limit;
    FlowTimes times = {recorded.left, MAX(recorded.arrived, run->start[flow.to])};

    bool is_only_bound = recorded.left == run->start[flow.from];
    bool end_explains_it = run->start[flow.to] - source_end <= limit && run->start[flow.to] >= source_end;
    if ((is_only_bound && source_end <= times.arrived) || end_explains_it) times.left = source_end;

    if (times.left <= run->start[flow.to]) times.arrived = run->start[flow.to];
    return times;
}

void link_flows(GraphDraft *draft) {
    const Run *run = draft->run;

    for (size_t i = 0; i < run->flow_times.count; i++) {
        Edge flow = run->edges.all.at[i];
        if (!is_flow_between_threads(run, flow)) continue;

        FlowTimes times = true_flow_times(draft, flow, run->flow_times.at[i]);
        uint32_t source = run_track_of(run, flow.from), target = run_track_of(run, flow.to);
        Ticks idle_from = idle_since(run, &run->tracks.at[target], times.arrived);
        uint32_t arrived = draft_wait(draft, target, idle_from, times.arrived);
        draft_depend(draft, draft_cut(draft, source, times.left), arrived, INPUT_FLOW);
    }
}
