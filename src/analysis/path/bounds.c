/* The nodes at which steps, recordings and the whole run begin and end. */
#include "draft.h"
#include "tracetop/analysis/steps.h"
#include "tracetop/base/sort.h"

static bool in_one_process(const Run *run, uint32_t span, uint32_t other) {
    return process_key(span_track(run, span)) == process_key(span_track(run, other));
}

/* The node at a time of a span's track. A track that takes no part has a node that stays where it is. */
static uint32_t node_on_track_of(GraphDraft *draft, uint32_t span, Ticks time) {
    const Run *run = draft->run;
    uint32_t track = run_track_of(run, span);

    if (bits_has(&draft->threads, track)) return draft_cut(draft, track, time);
    if (run->tracks.at[track].kind != TRACK_STREAM)
        return draft_node(draft, bounded_time((Wide)time + graph_shift(draft->graph, &run->tracks.at[track])));
    return time == run->start[span] ? start_node(run, span) : end_node(run, span);
}

/* Of a stretch of work from one step, only that which ends last. */
static void join_launched_work(GraphDraft *draft) {
    const Run *run = draft->run;
    uint32_t *step_of = steps_assign(run), last = NONE;

    for (uint32_t work = run->launches.first_work; work < run->span_count; work++) {
        bool counts = step_of[work] != NONE && !(run->flags[work] & SPAN_UNFINISHED);
        if (counts && (last == NONE || span_end(run, work) >= span_end(run, last))) last = work;

        bool goes_on = work + 1 < span_track(run, work)->end && step_of[work + 1] == step_of[work];
        if (goes_on || last == NONE) continue;

        draft_join(draft, end_node(run, last), draft->graph->steps.at[step_of[last]].end);
        last = NONE;
    }
    free(step_of);
}

void link_steps(GraphDraft *draft) {
    const Run *run = draft->run;
    Graph *graph = draft->graph;

    for (size_t i = 0; i < run->steps.count; i++) {
        uint32_t begin = draft_node(draft, INT64_MIN), end = draft_node(draft, INT64_MIN);
        vec_push(&graph->steps, (StepNodes){begin, end});
    }
    if (run->steps.count && run_has_work(run)) join_launched_work(draft);

    for (size_t i = 0; i < run->steps.count; i++) {
        uint32_t span = run->steps.at[i], next = i + 1 < run->steps.count ? run->steps.at[i + 1] : NONE;
        bool lasts_until_next = run->steps_are_replays && next != NONE && in_one_process(run, span, next);
        StepNodes step = graph->steps.at[i];

        draft_join(draft, node_on_track_of(draft, span, run->start[span]), step.begin);
        if (i && in_one_process(run, run->steps.at[i - 1], span))
            draft_join(draft, graph->steps.at[i - 1].end, step.begin);

        if (lasts_until_next) draft_join(draft, node_on_track_of(draft, next, run->start[next]), step.end);
        else draft_join(draft, node_on_track_of(draft, span, span_end(run, span)), step.end);
        draft_join(draft, step.begin, step.end);
    }
}

/* A track's first and last node. */
typedef struct {
    const Track *track;
    uint32_t first, last;
} Ends;

static Ends ends_of_track(GraphDraft *draft, uint32_t number) {
    const Run *run = draft->run;
    const Track *track = &run->tracks.at[number];

    uint32_t last = track->first;
    for (uint32_t span = track->first; span < track->end; span++)
        if (span_end(run, span) >= span_end(run, last)) last = span;

    if (track->kind == TRACK_STREAM) return (Ends){track, start_node(run, track->first), end_node(run, last)};

    uint32_t first = draft_cut(draft, number, run->start[track->first]);
    return (Ends){track, first, draft_cut(draft, number, span_end(run, last))};
}

/* A recording that begins after another has ended moves with that one. */
static void chain_recordings(GraphDraft *draft, const uint32_t *begins) {
    const Graph *graph = draft->graph;
    IndexList ends = {0};
    VEC(Ticks) times = {0};

    for (size_t origin = 0; origin < graph->origin_ends.count; origin++) {
        if (begins[origin] == NONE) continue;
        vec_push(&ends, graph->origin_ends.at[origin]);
        vec_push(&times, draft_time(draft, vec_last(&ends)));
    }
    sort_by_key(times.at, ends.at, ends.count, NULL, NULL);

    for (size_t origin = 0; origin < graph->origin_ends.count; origin++) {
        if (begins[origin] == NONE) continue;

        size_t low = 0, high = ends.count;
        while (low < high) {
            size_t middle = (low + high) / 2;
            if (times.at[middle] <= draft_time(draft, begins[origin])) low = middle + 1;
            else high = middle;
        }
        if (low && ends.at[low - 1] != graph->origin_ends.at[origin])
            draft_depend(draft, ends.at[low - 1], begins[origin], INPUT_PAUSE);
    }
    vec_free(&ends);
    vec_free(&times);
}

static void link_ends(GraphDraft *draft, Ends ends, uint32_t *begins) {
    const Run *run = draft->run;
    Graph *graph = draft->graph;
    uint32_t origin = ends.track->origin;

    if (begins[origin] == NONE) {
        begins[origin] = draft_node(draft, INT64_MAX);
        graph->origin_ends.at[origin] = draft_node(draft, INT64_MIN);
    }
    graph->time.at[begins[origin]] = MIN(graph->time.at[begins[origin]], draft_time(draft, ends.first));

    draft_depend(draft, begins[origin], ends.first, INPUT_PAUSE);
    draft_join(draft, ends.last, graph->origin_ends.at[origin]);
    draft_join(draft, ends.last, graph->finals.at[run_has_rivals(run) ? span_ledger(run, ends.track->first) : 0]);
}

void link_recordings(GraphDraft *draft) {
    const Run *run = draft->run;
    Graph *graph = draft->graph;
    uint32_t origins = run_origins(run), *begins = xmalloc(origins, sizeof *begins);
    memset(begins, 0xFF, origins * sizeof *begins);
    vec_extend(&graph->origin_ends, origins, 0xFF);

    for (size_t i = 0; i < MAX(run->ledger_walls.count, 1); i++) {
        uint32_t final = draft_node(draft, bounded_time(INT64_MIN));
        vec_push(&graph->finals, final);
    }

    for (size_t i = 0; i < run->span_tracks.count; i++) {
        uint32_t track = run->span_tracks.at[i];
        if (run->tracks.at[track].kind == TRACK_STREAM || bits_has(&draft->threads, track))
            link_ends(draft, ends_of_track(draft, track), begins);
    }

    if (!run->is_simulated) chain_recordings(draft, begins);
    free(begins);
}
