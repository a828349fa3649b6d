/* What device work waits for without being told to: its launch, and the work before it on its stream. */
#include "draft.h"
#include "tracetop/base/sort.h"

/* A long call may be blocked behind earlier work, or launch a whole graph. Where the stream was busy until the work
 * began, the call did not hold it up. */
static Ticks launch_time(const GraphDraft *draft, uint32_t call, uint32_t work, uint32_t latest) {
    const Run *run = draft->run;
    Ticks limit = draft->graph->latency_limit;
    if (span_end(run, call) <= run->start[work]) return span_end(run, call);

    bool is_long = run->start[work] - run->start[call] > limit;
    bool follows_work = latest != NONE && run->start[work] - span_end(run, latest) <= limit;
    return is_long && follows_work ? run->start[call] : run->start[work];
}

static void link_launch(GraphDraft *draft, uint32_t work, uint32_t latest) {
    const Run *run = draft->run;
    uint32_t call = run_has_launches(run) ? work_launch(run, work) : NONE;
    uint32_t thread = call == NONE ? NONE : run_track_of(run, call);
    if (thread == NONE || !bits_has(&draft->threads, thread)) return;

    uint32_t launch = draft_cut(draft, thread, launch_time(draft, call, work, latest));
    draft_depend(draft, launch, start_node(run, work), INPUT_LAUNCH);
}

/* Work that ran as part of one whole, in which dependencies are not recorded: a model's simulation, or a graph's
 * replay. */
static uint64_t whole_of(const Run *run, const Track *stream, uint32_t work) {
    if (run_has_launches(run)) return pair_key(NONE, work_launch(run, work));
    return pair_key(stream->origin, span_ledger(run, work));
}

typedef struct {
    uint64_t whole;
    Ticks end;
    uint32_t work;
    bool is_instant;
} Ending;

typedef VEC(Ending) Endings;

static int compare_endings(const void *left, const void *right) {
    const Ending *a = left, *b = right;
    if (a->whole != b->whole) return COMPARE(a->whole, b->whole);
    if (a->end != b->end) return COMPARE(a->end, b->end);
    return a->is_instant != b->is_instant ? COMPARE(a->is_instant, b->is_instant) : COMPARE(a->work, b->work);
}

static bool is_in_a_whole(const Run *run, uint32_t work) {
    if (!run_has_launches(run)) return true;

    uint32_t call = work_launch(run, work);
    return call != NONE && strstr(span_name(run, call), "GraphLaunch");
}

/* Only of recordings that have several streams. */
static Endings list_endings(const Run *run) {
    Endings endings = {0};
    Map streams = {0};
    for (size_t i = 0; i < run->tracks.count; i++)
        if (run->tracks.at[i].kind == TRACK_STREAM) map_count(&streams, run->tracks.at[i].origin);

    for (size_t i = 0; i < run->tracks.count; i++) {
        const Track *stream = &run->tracks.at[i];
        if (stream->kind != TRACK_STREAM || map_get(&streams, stream->origin) < 2) continue;

        for (uint32_t work = stream->first; work < stream->end; work++)
            if (is_in_a_whole(run, work))
                vec_push(&endings,
                         (Ending){whole_of(run, stream, work), span_end(run, work), work, !run->duration[work]});
    }

    map_free(&streams);
    if (endings.count) qsort(endings.at, endings.count, sizeof *endings.at, compare_endings);
    return endings;
}

/* Work that starts after its stream fell free waited for the part of its whole that ended just then. */
static void infer_wait(GraphDraft *draft, const Endings *endings, const Track *stream, uint32_t work, Ticks free_from) {
    const Run *run = draft->run;
    if (!endings->count || run->start[work] <= free_from) return;

    /* Work that takes no time ends when it starts, and may be waiting for the same. So look before all such. */
    Ending wanted = {whole_of(run, stream, work), run->start[work], 0, true};
    size_t low = 0, high = endings->count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (compare_endings(&endings->at[middle], &wanted) < 0) low = middle + 1;
        else high = middle;
    }
    if (!low) return;

    Ending awaited = endings->at[low - 1];
    if (awaited.whole != wanted.whole || awaited.end <= free_from ||
        wanted.end - awaited.end > draft->graph->latency_limit)
        return;

    draft_await(draft, awaited.work, start_node(run, work), INPUT_WAIT);
    draft->graph->inferred++;
}

static void link_stream(GraphDraft *draft, const Track *stream, const Endings *endings) {
    const Run *run = draft->run;
    uint32_t latest = NONE; /* to end, of the work so far */

    for (uint32_t work = stream->first; work < stream->end; work++) {
        Ticks free_from = latest == NONE ? INT64_MIN : span_end(run, latest);
        link_launch(draft, work, latest);
        infer_wait(draft, endings, stream, work, free_from);

        if (free_from > run->start[work])
            draft_depend(draft, start_node(run, latest), start_node(run, work), INPUT_OVERLAP);
        else if (latest != NONE) draft_depend(draft, end_node(run, latest), start_node(run, work), INPUT_STREAM);
        if (span_end(run, work) >= free_from) latest = work;
    }
}

void link_streams(GraphDraft *draft) {
    const Run *run = draft->run;
    Endings endings = list_endings(run);

    for (size_t i = 0; i < run->tracks.count; i++)
        if (run->tracks.at[i].kind == TRACK_STREAM) link_stream(draft, &run->tracks.at[i], &endings);
    vec_free(&endings);
}
