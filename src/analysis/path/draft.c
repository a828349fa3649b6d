/* Gathers nodes and dependencies, and makes a graph of them. */
#include "draft.h"
#include "tracetop/base/sort.h"

#define CUT_BIT 0x80000000U

static uint32_t add_cut(GraphDraft *draft, uint32_t track, Ticks time, bool ends_wait) {
    Ticks shift = graph_shift(draft->graph, &draft->run->tracks.at[track]);

    vec_push(&draft->cuts, (Cut){bounded_time((Wide)time + shift), track, ends_wait});
    return CUT_BIT | (uint32_t)(draft->cuts.count - 1);
}

uint32_t draft_cut(GraphDraft *draft, uint32_t track, Ticks time) { return add_cut(draft, track, time, false); }

uint32_t draft_wait(GraphDraft *draft, uint32_t track, Ticks from, Ticks to) {
    draft_cut(draft, track, from);
    return add_cut(draft, track, to, from < to);
}

uint32_t draft_node(GraphDraft *draft, Ticks time) {
    vec_push(&draft->graph->time, time);
    return (uint32_t)draft->graph->time.count - 1;
}

Ticks draft_time(const GraphDraft *draft, uint32_t node) {
    return node & CUT_BIT ? draft->cuts.at[node & ~CUT_BIT].time : draft->graph->time.at[node];
}

void draft_depend(GraphDraft *draft, uint32_t from, uint32_t to, InputKind kind) {
    if (draft_time(draft, from) <= draft_time(draft, to)) vec_push(&draft->dependencies, (Dependency){from, to, kind});
}

void draft_join(GraphDraft *draft, uint32_t from, uint32_t to) {
    Ticks *time = &draft->graph->time.at[to];

    *time = MAX(*time, draft_time(draft, from));
    draft_depend(draft, from, to, INPUT_JOIN);
}

/* The host's and the device's clocks differ a little, so work may seem to outlast the call that waited for it. That
 * call then follows what seems to be running as it ends. */
static void await_across_skew(GraphDraft *draft, uint32_t work, uint32_t to) {
    const Run *run = draft->run;
    const Track *stream = span_track(run, work);
    Ticks time = draft_time(draft, to) - graph_shift(draft->graph, stream);

    uint32_t running = track_span_before(run, stream, time);
    if (running == NONE) return;

    running = MIN(running, work);
    if (span_end(run, running) <= time) draft_depend(draft, end_node(run, running), to, INPUT_SYNC);
    else draft_depend(draft, start_node(run, running), to, INPUT_OVERLAP);
}

void draft_await(GraphDraft *draft, uint32_t work, uint32_t to, InputKind kind) {
    enum { SKEW_IN_LATENCIES = 4 };
    Ticks overrun = draft_time(draft, end_node(draft->run, work)) - draft_time(draft, to);

    if (overrun <= 0) draft_depend(draft, end_node(draft->run, work), to, kind);
    else if (kind == INPUT_SYNC && overrun <= SKEW_IN_LATENCIES * draft->graph->latency_limit)
        await_across_skew(draft, work, to);
}

/* The cuts by track, and then by time. The caller frees the order. */
static uint32_t *order_cuts(const GraphDraft *draft) {
    size_t count = draft->cuts.count;
    uint32_t *order = identity_order(count);
    int64_t *keys = xmalloc(count, sizeof *keys);

    for (size_t i = 0; i < count; i++) keys[i] = draft->cuts.at[i].track;
    sort_by_key(keys, order, count, NULL, NULL);

    for (size_t first = 0, end = 0; first < count; first = end) {
        uint32_t track = draft->cuts.at[order[first]].track;
        for (; end < count && draft->cuts.at[order[end]].track == track; end++)
            keys[end] = draft->cuts.at[order[end]].time;
        sort_by_key(keys + first, order + first, end - first, NULL, NULL);
    }
    free(keys);
    return order;
}

/* Returns each cut's node, for the caller to free. */
static uint32_t *number_cuts(GraphDraft *draft) {
    Graph *graph = draft->graph;
    uint32_t *order = order_cuts(draft), *node_of = xmalloc(draft->cuts.count, sizeof *node_of);

    for (size_t i = 0; i < draft->cuts.count; i++) {
        Cut cut = draft->cuts.at[order[i]];
        bool is_first = !graph->threads.count || vec_last(&graph->threads).track != cut.track;
        if (is_first) vec_push(&graph->threads, (ThreadCuts){.track = cut.track, .first = (uint32_t)graph->time.count});

        if (is_first || vec_last(&graph->time) != cut.time) vec_push(&graph->time, cut.time);
        vec_last(&graph->threads).end = (uint32_t)graph->time.count;
        node_of[order[i]] = (uint32_t)graph->time.count - 1;
    }
    free(order);
    return node_of;
}

/* Returns the nodes that end a wait, for the caller to free. */
static Bits place_cuts(GraphDraft *draft) {
    uint32_t *node_of = number_cuts(draft);
    Bits waits = bits_new((uint32_t)draft->graph->time.count, false);

    for (size_t i = 0; i < draft->cuts.count; i++)
        if (draft->cuts.at[i].ends_wait) bits_add(&waits, node_of[i]);
    vec_free(&draft->cuts);

    for (size_t i = 0; i < draft->dependencies.count; i++) {
        Dependency *dependency = &draft->dependencies.at[i];
        if (dependency->from & CUT_BIT) dependency->from = node_of[dependency->from & ~CUT_BIT];
        if (dependency->to & CUT_BIT) dependency->to = node_of[dependency->to & ~CUT_BIT];
    }
    free(node_of);

    for (size_t i = 0; i < draft->graph->threads.count; i++) {
        ThreadCuts thread = draft->graph->threads.at[i];
        for (uint32_t node = thread.first + 1; node < thread.end; node++)
            vec_push(&draft->dependencies, (Dependency){node - 1, node, INPUT_OWN});
    }
    return waits;
}

static void list_inputs(GraphDraft *draft) {
    Graph *graph = draft->graph;
    size_t nodes = graph->time.count, count = draft->dependencies.count;
    graph->first_input = xcalloc(nodes + 1, sizeof *graph->first_input);
    graph->inputs = xmalloc(count, sizeof *graph->inputs);

    for (size_t i = 0; i < count; i++) graph->first_input[draft->dependencies.at[i].to]++;
    for (size_t node = 0; node < nodes; node++) graph->first_input[node + 1] += graph->first_input[node];

    for (size_t i = 0; i < count; i++) {
        Dependency dependency = draft->dependencies.at[i];
        graph->first_input[dependency.to]--;
        graph->inputs[graph->first_input[dependency.to]] = (Input){dependency.from, dependency.kind};
    }
    vec_free(&draft->dependencies);
}

typedef struct {
    uint32_t node, next_input;
} Visit;

/* Depth first. Instants that coincide can form a circle; the input that closes it loses its source. */
static void order_nodes(Graph *graph) {
    uint32_t nodes = (uint32_t)graph->time.count, placed = 0;
    Bits seen = bits_new(nodes, false), done = bits_new(nodes, false);
    VEC(Visit) stack = {0};
    graph->order = xmalloc(nodes, sizeof *graph->order);

    for (uint32_t root = 0; root < nodes; root++) {
        if (!bits_has(&seen, root)) vec_push(&stack, (Visit){root, graph->first_input[root]});

        while (stack.count) {
            Visit visit = vec_last(&stack);
            bits_add(&seen, visit.node);
            if (visit.next_input == graph->first_input[visit.node + 1]) {
                bits_add(&done, visit.node);
                graph->order[placed++] = visit.node;
                stack.count--;
                continue;
            }

            Input *input = &graph->inputs[visit.next_input];
            vec_last(&stack).next_input++;
            if (!bits_has(&seen, input->from)) vec_push(&stack, (Visit){input->from, graph->first_input[input->from]});
            else if (!bits_has(&done, input->from)) input->from = NONE;
        }
    }

    vec_free(&stack);
    bits_free(&seen);
    bits_free(&done);
}

static void drop_circular_inputs(Graph *graph) {
    uint32_t kept = 0;

    for (size_t node = 0; node < graph->time.count; node++) {
        uint32_t first = graph->first_input[node];
        graph->first_input[node] = kept;

        for (uint32_t i = first; i < graph->first_input[node + 1]; i++)
            if (graph->inputs[i].from != NONE) graph->inputs[kept++] = graph->inputs[i];
    }
    graph->first_input[graph->time.count] = kept;
}

/* Work that is still running holds a node up, unless something else came only just before. */
static Ticks arrival(const Graph *graph, uint32_t node, Input input, bool ends_wait) {
    Ticks time = graph->time.at[input.from];
    if (input.kind == INPUT_OWN && !ends_wait) return graph->time.at[node];
    if (input.kind != INPUT_OVERLAP) return time;

    return MAX(time, graph->time.at[node] - graph->latency_limit);
}

static void put_last_input_first(Graph *graph, uint32_t node, bool ends_wait) {
    Input *inputs = graph->inputs + graph->first_input[node];
    uint32_t count = graph->first_input[node + 1] - graph->first_input[node];

    for (uint32_t i = 1; i < count; i++) {
        int order = COMPARE(arrival(graph, node, inputs[i], ends_wait), arrival(graph, node, inputs[0], ends_wait));
        if (order < 0 || (order == 0 && inputs[i].kind >= inputs[0].kind)) continue;

        Input last = inputs[i];
        inputs[i] = inputs[0];
        inputs[0] = last;
    }

    for (uint32_t i = 1; i < count; i++)
        if (inputs[i].kind == INPUT_OWN) inputs[i].kind = INPUT_RESUME;
}

static void find_typical_gap(Graph *graph, InputKind kind) {
    VEC(Ticks) gaps = {0};

    for (uint32_t node = 0; node < graph->time.count; node++) {
        if (!has_input(graph, node) || last_input(graph, node).kind != kind) continue;

        Ticks gap = graph->time.at[node] - graph->time.at[last_input(graph, node).from];
        if (gap <= graph->latency_limit || kind == INPUT_FLOW) vec_push(&gaps, gap);
    }

    if (gaps.count) graph->typical[kind] = upper_median(gaps.at, gaps.count);
    else if (kind == INPUT_WAIT) graph->typical[kind] = graph->typical[INPUT_STREAM];
    vec_free(&gaps);
}

void graph_seal(GraphDraft *draft) {
    static const InputKind with_latency[] = {INPUT_STREAM, INPUT_WAIT, INPUT_LAUNCH, INPUT_SYNC, INPUT_FLOW};
    Graph *graph = draft->graph;
    bits_free(&draft->threads);
    free(draft->driver);

    Bits waits = place_cuts(draft);
    list_inputs(draft);
    order_nodes(graph);
    drop_circular_inputs(graph);

    for (uint32_t node = 0; node < graph->time.count; node++) put_last_input_first(graph, node, bits_has(&waits, node));
    bits_free(&waits);

    for (size_t i = 0; i < COUNT_OF(with_latency); i++) find_typical_gap(graph, with_latency[i]);
}
