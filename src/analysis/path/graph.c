/* Builds a run's graph, and keeps it. */
#include "draft.h"
#include "tracetop/analysis/collectives.h"

enum { LATENCY_LIMIT_US = 30 };

/* So that nodes and inputs can be numbered in 31 bits. */
#define GRAPH_SPAN_LIMIT 200000000U

const char *path_obstacle(const Run *run) {
    if (run->family->path_obstacle) return run->family->path_obstacle;
    if (run_is_aggregated(run)) return "aggregated regions have no place in time; record per invocation";
    if (run->clock.counts_cycles) return "the trace does not record what the device's cores wait for";
    if (run->span_count > GRAPH_SPAN_LIMIT) return "it has more than the limit of 200,000,000 spans for that";
    return NULL;
}

static void add_work_nodes(GraphDraft *draft) {
    const Run *run = draft->run;

    for (size_t i = 0; i < run->span_tracks.count; i++) {
        const Track *stream = &run->tracks.at[run->span_tracks.at[i]];
        if (stream->kind != TRACK_STREAM) continue;

        Wide shift = graph_shift(draft->graph, stream);
        for (uint32_t work = stream->first; work < stream->end; work++) {
            draft_node(draft, bounded_time(run->start[work] + shift));
            draft_node(draft, bounded_time(span_end(run, work) + shift));
        }
    }
}

/* A part that ends before the last arrives, as a broadcast's root may, waited for no one. */
static void link_peers(GraphDraft *draft, const uint32_t *parts, size_t count, Bits *joined) {
    const Run *run = draft->run;
    uint32_t all_there = draft_node(draft, INT64_MIN);
    for (size_t i = 0; i < count; i++) draft_join(draft, start_node(run, parts[i]), all_there);

    for (size_t i = 0; i < count; i++) {
        if (draft_time(draft, end_node(run, parts[i])) < draft_time(draft, all_there)) continue;

        draft_depend(draft, all_there, end_node(run, parts[i]), INPUT_OWN);
        bits_add(joined, parts[i]);
    }
}

static void link_durations(GraphDraft *draft, const Collectives *collectives) {
    const Run *run = draft->run;
    Bits joined = bits_new(run->span_count, false);

    for (size_t i = 0; i < collectives->list.count; i++) {
        Collective collective = collectives->list.at[i];
        link_peers(draft, collectives->parts.at + collective.first, collective.end - collective.first, &joined);
        draft->graph->has_peers = true;
    }

    for (uint32_t work = run->launches.first_work; work < run->span_count; work++)
        if (!bits_has(&joined, work)) draft_depend(draft, start_node(run, work), end_node(run, work), INPUT_OWN);
    bits_free(&joined);
}

static void take_shifts(Graph *graph, const Collectives *collectives) {
    bool any = false;
    for (size_t i = 0; i < collectives->shifts.count; i++) any |= collectives->shifts.at[i] != 0;

    for (size_t i = 0; any && i < collectives->shifts.count; i++) vec_push(&graph->shifts, collectives->shifts.at[i]);
}

static Graph *graph_new(const Run *run) {
    Graph *graph = xcalloc(1, sizeof *graph);
    graph->run = run;
    graph->latency_limit = llround(MIN(LATENCY_LIMIT_US * run->clock.ticks_per_us, (double)TICK_LIMIT / 4));
    GraphDraft draft = {.run = run, .graph = graph};

    Collectives collectives = run_has_work(run) ? collectives_match(run) : (Collectives){0};
    take_shifts(graph, &collectives);
    add_work_nodes(&draft);
    link_durations(&draft, &collectives);
    collectives_free(&collectives);

    choose_threads(&draft);
    link_helpers(&draft);
    link_flows(&draft);
    link_streams(&draft);
    link_syncs(&draft);
    link_steps(&draft);
    link_recordings(&draft);
    graph_seal(&draft);
    return graph;
}

static void graph_free(void *kept) {
    Graph *graph = kept;

    vec_free(&graph->time);
    free(graph->first_input);
    free(graph->inputs);
    free(graph->order);
    vec_free(&graph->threads);
    vec_free(&graph->steps);
    vec_free(&graph->finals);
    vec_free(&graph->origin_ends);
    vec_free(&graph->shifts);
    free(graph);
}

const Graph *graph_of(Run *run) {
    if (!run->graph) {
        run->graph = graph_new(run);
        run->free_graph = graph_free;
    }
    return run->graph;
}

void graph_forget(Run *run) {
    if (run->graph) graph_free(run->graph);
    run->graph = NULL;
}

const ThreadCuts *thread_at_node(const Graph *graph, uint32_t node) {
    size_t low = 0, high = graph->threads.count;
    if (!high || node < graph->threads.at[0].first) return NULL;

    while (low + 1 < high) {
        size_t middle = (low + high) / 2;
        if (graph->threads.at[middle].first <= node) low = middle;
        else high = middle;
    }
    return &graph->threads.at[low];
}
