#include "replay.h"

static double factor_of(const Change *change, uint32_t span) {
    if (span == NONE) return change->removed_gap == UNTRACED ? 0 : 1;
    if (change->factors) return change->factors[span];
    return change->removed && bits_has(change->removed, span) ? 0 : 1;
}

static Ticks scaled(const Change *change, double factor, Ticks from, Ticks to) {
    if (factor == 1) return to - from;

    Ticks inside = (Ticks)MAX((Wide)MIN(to, change->to) - MAX(from, change->from), 0);
    long double changed = MIN(roundl((long double)inside * factor), (long double)TICK_LIMIT);
    return bounded_time((Wide)(to - from - inside) + (Ticks)changed);
}

Ticks changed_length(const Change *change, uint32_t span, Ticks from, Ticks to) {
    return scaled(change, factor_of(change, span), from, to);
}

/* The next stretch of a thread in which own time may change. */
typedef struct {
    Ticks from, to;
    uint32_t next; /* the span from which to look for another */
} Stretch;

static Stretch next_stretch(const Run *run, const Change *change, const Track *thread, uint32_t from) {
    if (change->factors || change->removed_gap == UNTRACED) return (Stretch){INT64_MIN, INT64_MAX, thread->end};

    uint32_t span = change->removed ? bits_next(change->removed, from, thread->end) : thread->end;
    if (span >= thread->end) return (Stretch){INT64_MAX, INT64_MAX, thread->end};
    return (Stretch){run->start[span], span_end(run, span), span + 1};
}

/* Sets each cut's own time since the one before. */
static void measure_thread(const Graph *graph, const Change *change, ThreadCuts cuts, Ticks *lengths) {
    const Run *run = graph->run;
    const Track *thread = &run->tracks.at[cuts.track];
    const Ticks *time = graph->time.at;
    Ticks shift = graph_shift(graph, thread);
    ThreadWalk walk = thread_walk(run, thread, time[cuts.first] - shift);
    Stretch stretch = next_stretch(run, change, thread, thread->first);

    for (uint32_t node = cuts.first + 1; node < cuts.end; node++) {
        Wide length = time[node] - time[node - 1];
        Ticks until = time[node] - shift;

        while (walk.at < until) {
            while (stretch.to <= walk.at) stretch = next_stretch(run, change, thread, stretch.next);
            walk.at = CLAMP(stretch.from, walk.at, until);

            OwnTime own;
            if (thread_walk_next(&walk, until, &own))
                length += changed_length(change, own.span, own.from + shift, own.to + shift) - (own.to - own.from);
        }
        lengths[node] = bounded_time(length);
    }
}

/* `own` is the node's own time if it is a cut. An input that did not come last shows only that it can be that quick. */
static Ticks input_length(const Graph *graph, const Change *change, uint32_t node, const Input *input, Ticks own) {
    Ticks from = graph->time.at[input->from], to = graph->time.at[node];
    const Input *last = &graph->inputs[graph->first_input[node]];
    uint32_t work = work_at_node(graph->run, input->kind == INPUT_OVERLAP ? input->from : node);

    if (input->kind == INPUT_OWN && work == NONE) return own;
    if (input->kind == INPUT_OWN || input->kind == INPUT_OVERLAP) return changed_length(change, work, from, to);
    if (input != last) return MIN(to - from, graph->typical[input->kind == INPUT_RESUME ? last->kind : input->kind]);

    bool is_removed = change->removed_gap && change->removed_gap == gap_name(graph, node);
    return scaled(change, is_removed ? 0 : 1, from, to);
}

/* `last`, unless NULL, gets the place in graph->inputs of the input that now comes last at each node. */
static Ticks *replay(const Graph *graph, const Change *change, uint32_t *last) {
    Ticks *time = xcalloc(graph->time.count, sizeof *time);
    for (size_t i = 0; i < graph->threads.count; i++) measure_thread(graph, change, graph->threads.at[i], time);

    for (size_t i = 0; i < graph->time.count; i++) {
        uint32_t node = graph->order[i];
        Wide latest = has_input(graph, node) ? INT64_MIN : graph->time.at[node];

        for (uint32_t k = graph->first_input[node]; k < graph->first_input[node + 1]; k++) {
            const Input *input = &graph->inputs[k];
            Wide ready = (Wide)time[input->from] + input_length(graph, change, node, input, time[node]);
            if (last && ready > latest) last[node] = k;
            latest = MAX(latest, ready);
        }
        time[node] = bounded_time(latest);
    }
    return time;
}

Ticks *graph_replay(const Graph *graph, const Change *change) { return replay(graph, change, NULL); }

static PathCause cause_of_input(const Graph *graph, uint32_t node, Input input, Ticks length) {
    if (input.kind != INPUT_OWN && input.kind != INPUT_OVERLAP)
        return length > graph->latency_limit ? CAUSE_UNEXPLAINED : CAUSE_LATENCY;

    uint32_t work = work_at_node(graph->run, input.kind == INPUT_OVERLAP ? input.from : node);
    return work == NONE ? CAUSE_HOST : cause_of_work(graph->run, work);
}

static void mark_recorded_path(const Graph *graph, Window window, Bits *inputs) {
    for (uint32_t node = window.end; graph->time.at[node] > window.from && has_input(graph, node);
         node = last_input(graph, node).from)
        bits_add(inputs, graph->first_input[node]);
}

PathCause cause_taking_over(const Graph *graph, const Change *change, const Windows *windows) {
    uint32_t *last = xcalloc(graph->time.count, sizeof *last);
    Ticks *time = replay(graph, change, last);
    Bits recorded = bits_new(graph->first_input[graph->time.count], false);
    Wide causes[CAUSES] = {0};

    for (size_t i = 0; i < windows->count; i++) {
        Window window = windows->at[i];
        Ticks from = window.begin == NONE ? window.from : time[window.begin];
        mark_recorded_path(graph, window, &recorded);

        for (uint32_t node = window.end; time[node] > from && has_input(graph, node);) {
            Input input = graph->inputs[last[node]];
            Ticks length = time[node] - MAX(time[input.from], from);
            if (!bits_has(&recorded, last[node])) causes[cause_of_input(graph, node, input, length)] += length;
            node = input.from;
        }
    }

    bits_free(&recorded);
    free(time);
    free(last);
    return largest_cause(causes);
}
