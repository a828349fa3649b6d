/* Steps back from a node, each time to the input that came last. */
#include "walk.h"
#include "tracetop/store/keys.h"

const char UNTRACED[] = "(untraced)", UNEXPLAINED[] = "(unexplained)";

static Window shifted_extent(const Graph *graph, uint32_t final) {
    const Run *run = graph->run;
    Window window = {.from = INT64_MAX, .to = INT64_MIN, .begin = NONE, .end = final};

    for (size_t i = 0; i < run->tracks.count; i++) {
        const Track *track = &run->tracks.at[i];
        Wide shift = graph_shift(graph, track);

        for (uint32_t span = track->first; span < MIN(track->end, run->span_count); span++) {
            window.from = MIN(window.from, bounded_time(run->start[span] + shift));
            window.to = MAX(window.to, bounded_time(span_end(run, span) + shift));
        }
    }
    return window;
}

Window whole_window(const Graph *graph, uint32_t rival) {
    const Run *run = graph->run;
    uint32_t final = graph->finals.at[rival];
    if (graph->shifts.count) return shifted_extent(graph, final);

    Ticks wall = run_has_rivals(run) ? run->ledger_walls.at[rival] : run->wall;
    return (Window){.to = MAX(wall, 0), .begin = NONE, .end = final};
}

static Window step_window(const Graph *graph, size_t step) {
    StepNodes nodes = graph->steps.at[step];
    return (Window){graph->time.at[nodes.begin], graph->time.at[nodes.end], 1, nodes.begin, nodes.end};
}

/* What holds a step up may have begun under the last work of the one before, where that step's own path misses it. */
static void join_windows(Windows *windows) {
    size_t kept = 0;

    for (size_t i = 0; i < windows->count; i++) {
        Window next = windows->at[i], *last = kept ? &windows->at[kept - 1] : NULL;
        bool follows = last && next.from >= last->from && next.from <= last->to && next.to >= last->to;

        if (follows) *last = (Window){last->from, next.to, last->steps + 1, last->begin, next.end};
        else windows->at[kept++] = next;
    }
    windows->count = kept;
}

Windows step_windows(Run *run, const Bits *steps) {
    const Graph *graph = graph_of(run);
    const Key *key = NULL;
    Error impossible;
    Windows windows = {0};
    Map places = {0};
    if (!run_key(run, "step", NULL, &key, &impossible) || !key) return windows;

    FOR_BITS (step, steps) {
        Window window = step_window(graph, step);
        StrId number = key_value(run, key, run->steps.at[step]);
        uint32_t place = map_get(&places, number);

        /* One number may come again in a later recording. */
        bool is_new = place == NONE || window.from >= windows.at[place].to || window.to <= windows.at[place].from;
        if (is_new) {
            map_put(&places, number, (uint32_t)windows.count);
            vec_push(&windows, window);
        } else if (window.to > windows.at[place].to) {
            windows.at[place] = window;
        }
    }
    map_free(&places);

    join_windows(&windows);
    return windows;
}

typedef struct {
    const Graph *graph;
    PieceVisitor visit;
    void *context;
} Walker;

/* `piece` is on the graph's clock. */
static void report(const Walker *walker, PathPiece piece) {
    if (piece.from >= piece.to) return;

    Ticks shift = piece.track == NONE ? 0 : graph_shift(walker->graph, &walker->graph->run->tracks.at[piece.track]);
    piece.from -= shift;
    piece.to -= shift;
    walker->visit(walker->context, &piece);
}

PathCause cause_of_work(const Run *run, uint32_t work) {
    switch (span_role(run, work)) {
    case ROLE_COMM: return CAUSE_COMM;
    case ROLE_COPY: return CAUSE_COPY;
    default: return CAUSE_COMPUTE;
    }
}

static void report_work(const Walker *walker, uint32_t work, Ticks from, Ticks to) {
    const Run *run = walker->graph->run;
    report(walker, (PathPiece){from, to, cause_of_work(run, work), work, run_track_of(run, work), NULL});
}

/* A call that blocks for long though no recorded work holds it up is waiting for something unknown. */
static PathCause cause_on_thread(const Graph *graph, OwnTime own) {
    const Run *run = graph->run;
    bool is_blocked = own.span != NONE && span_is_blocked_call(run, own.span);

    return is_blocked && own.to - own.from > graph->latency_limit ? CAUSE_UNEXPLAINED : CAUSE_HOST;
}

static void report_thread(const Walker *walker, uint32_t track, Ticks from, Ticks to) {
    const Graph *graph = walker->graph;
    const Track *thread = &graph->run->tracks.at[track];
    Ticks shift = graph_shift(graph, thread);
    ThreadWalk walk = thread_walk(graph->run, thread, from - shift);

    for (OwnTime own; thread_walk_next(&walk, to - shift, &own);) {
        PathPiece piece = {own.from, own.to, cause_on_thread(graph, own),
                           own.span, track,  own.span == NONE ? UNTRACED : NULL};
        walker->visit(walker->context, &piece);
    }
}

static uint32_t track_at_node(const Graph *graph, uint32_t node) {
    uint32_t work = work_at_node(graph->run, node);
    if (work != NONE) return run_track_of(graph->run, work);

    const ThreadCuts *thread = thread_at_node(graph, node);
    return thread ? thread->track : NONE;
}

const char *gap_name(const Graph *graph, uint32_t node) {
    static const char *const names[INPUT_KINDS] = {[INPUT_STREAM] = "(between kernels)",
                                                   [INPUT_WAIT] = "(between streams)",
                                                   [INPUT_LAUNCH] = "(launch latency)",
                                                   [INPUT_SYNC] = "(sync latency)",
                                                   [INPUT_FLOW] = "(flow latency)"};
    const Run *run = graph->run;
    Input input = last_input(graph, node);
    uint32_t work = work_at_node(run, node);

    bool lacks_launch = work != NONE && run_has_launches(run) && work_launch(run, work) == NONE;
    bool is_long = graph->time.at[node] - graph->time.at[input.from] > graph->latency_limit;
    return lacks_launch || is_long || !names[input.kind] ? UNEXPLAINED : names[input.kind];
}

static void report_gap(const Walker *walker, const char *name, uint32_t track, Ticks from, Ticks to) {
    report(walker, (PathPiece){from, to, name == UNEXPLAINED ? CAUSE_UNEXPLAINED : CAUSE_LATENCY, NONE, track, name});
}

static void report_input(const Walker *walker, uint32_t node, Ticks from, Ticks to) {
    const Graph *graph = walker->graph;
    Input input = last_input(graph, node);
    uint32_t work = work_at_node(graph->run, input.kind == INPUT_OVERLAP ? input.from : node);

    if (input.kind != INPUT_OWN && input.kind != INPUT_OVERLAP)
        report_gap(walker, gap_name(graph, node), track_at_node(graph, node), from, to);
    else if (work != NONE) report_work(walker, work, from, to);
    else report_thread(walker, track_at_node(graph, node), from, to);
}

void walk_path(const Graph *graph, Window window, PieceVisitor visit, void *context) {
    const Walker walker = {graph, visit, context};
    const Ticks *time = graph->time.at;
    uint32_t node = window.end;
    report_gap(&walker, UNEXPLAINED, NONE, MAX(time[node], window.from), window.to);

    for (; time[node] > window.from && has_input(graph, node); node = last_input(graph, node).from) {
        Ticks from = MAX(time[last_input(graph, node).from], window.from), to = MIN(time[node], window.to);
        if (from < to) report_input(&walker, node, from, to);
    }
    report_gap(&walker, UNEXPLAINED, NONE, window.from, MIN(time[node], window.to));
}

PathCause largest_cause(const Wide times[CAUSES]) {
    PathCause largest = CAUSE_HOST;

    for (PathCause cause = CAUSE_HOST; cause < CAUSES; cause++)
        if (times[cause] > times[largest]) largest = cause;
    return times[largest] ? largest : CAUSES;
}

void path_visit(Run *run, PieceVisitor visit, void *context) {
    const Graph *graph = graph_of(run);
    walk_path(graph, whole_window(graph, 0), visit, context);
}

static void add_to_cause(void *times, const PathPiece *piece) {
    ((Wide *)times)[piece->cause] += piece->to - piece->from;
}

void path_step_causes(Run *run, size_t step, Wide times[CAUSES]) {
    const Graph *graph = graph_of(run);
    walk_path(graph, step_window(graph, step), add_to_cause, times);
}
