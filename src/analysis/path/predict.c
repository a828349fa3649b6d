/* --what-if: gives a run the times that a replay of its graph predicts. */
#include "tracetop/query/key_check.h"
#include "tracetop/store/index.h"
#include "warp.h"

#define LARGEST_FACTOR 1e6

bool what_if_parse(const char *text, WhatIf *change, Error *error) {
    const char *colon = strchr(text, ':');
    if (!colon || !slice_trim(slice_of(colon + 1)).length)
        return fail(error, "--what-if takes FACTOR:FILTER, as in 0.5:gemm, not '%s'", text);

    Slice factor = slice_trim(slice_between(text, colon));
    if (!parse_double(factor, &change->factor) || change->factor < 0 || change->factor > LARGEST_FACTOR)
        return fail(
            error,
            "--what-if: the factor must be a number from 0 to 1,000,000, as in 0.5 for half the time; not '%.*s'",
            (int)MIN(factor.length, sizeof error->message), factor.at);

    change->filter = colon + 1;
    return true;
}

/* A value may have been given only in part, such as bound=memory for memory_bound. */
static void suggest_completion(Run *run, const char *expression, Text *advice) {
    Filter filter = {0};
    Selection begun = {0};
    Error ignored;

    bool ok = filter_add(&filter, expression, true, &ignored) &&
              selection_make(&begun, run, &filter, (TimeRange){0}, NULL, &ignored);
    const Term *last = ok && begun.count && filter.terms.count ? &vec_last(&filter.terms) : NULL;
    const Key *key = last && last->key ? run_find_key(run, last->key) : NULL;

    if (key) {
        uint32_t span = bits_next(&begun.spans, 0, run->span_count);
        text_add(advice, "; there is");
        filter_write_term(advice, key->name, run_text(run, key_text(run, key, span)));
    }

    selection_free(&begun);
    filter_free(&filter);
}

static bool fail_without_match(Run *run, const char *expression, Error *error) {
    Text advice = {0};
    suggest_completion(run, expression, &advice);

    error_set(error, ERROR_FAILED, "%s: --what-if: no span matches '%s'%s", run->name, expression, text_str(&advice));
    vec_free(&advice);
    return false;
}

static bool select_changed(Run *run, const char *expression, Selection *selection, Progress *progress, Error *error) {
    Filter filter = {0};
    KeyCheck keys = {0};

    bool ok = filter_add(&filter, expression, false, error) &&
              selection_make(selection, run, &filter, (TimeRange){0}, progress, error);
    key_check_want(&keys, &filter, NULL);
    key_check_offer(&keys, run);
    ok = ok && key_check_verdict(&keys, NULL, error);

    key_check_free(&keys);
    filter_free(&filter);
    if (ok && !selection->count) return fail_without_match(run, expression, error);
    return ok;
}

static bool apply_factor(Run *run, const char *text, double *factors, Progress *progress, Error *error) {
    WhatIf change;
    Selection selection = {0};
    bool ok = what_if_parse(text, &change, error) && select_changed(run, change.filter, &selection, progress, error);

    for (uint32_t span = 0; ok && span < run->span_count; span++)
        if (bits_has(&selection.spans, span))
            factors[span] = MIN(factors[span] * change.factor, LARGEST_FACTOR * LARGEST_FACTOR);
    selection_free(&selection);
    return ok;
}

/* Work keeps its place in its stream, even where it overlapped its neighbours. */
static void move_work(Run *run, const Warps *warps, const Track *stream) {
    Ticks shift = graph_shift(warps->graph, stream), earliest = INT64_MIN;

    for (uint32_t work = stream->first; work < stream->end; work++) {
        Ticks start = warps->replayed[start_node(run, work)], end = warps->replayed[end_node(run, work)];
        earliest = MAX(earliest, start - shift);
        run->start[work] = earliest;
        run->duration[work] = MAX(end - start, 0);
    }
}

static void move_spans(Run *run, const Warps *warps, uint32_t number) {
    const Track *track = &run->tracks.at[number];

    for (uint32_t span = track->first; span < track->end; span++) {
        Ticks end = predicted_time(warps, number, span_end(run, span), AS_END);
        run->start[span] = predicted_time(warps, number, run->start[span], AS_START);
        run->duration[span] = MAX(end - run->start[span], 0);
    }
}

static void move_instants(Run *run, const Warps *warps) {
    for (size_t i = 0; i < run->marks.count; i++) {
        Mark *mark = &run->marks.at[i];
        mark->time = predicted_time(warps, mark->track, mark->time, AS_START);
    }
    for (size_t i = 0; i < run->flow_points.count; i++) {
        FlowPoint *point = &run->flow_points.at[i];
        point->time = predicted_time(warps, point->track, point->time, point->role == FLOW_START ? AS_END : AS_START);
    }
    for (size_t i = 0; i < run->flow_times.count; i++) {
        FlowTimes *times = &run->flow_times.at[i];
        times->left = predicted_time(warps, run_track_of(run, run->edges.all.at[i].from), times->left, AS_END);
        times->arrived = predicted_time(warps, run_track_of(run, run->edges.all.at[i].to), times->arrived, AS_START);
    }
    for (size_t i = 0; i < run->allocations.count; i++) {
        Allocation *allocation = &run->allocations.at[i];
        allocation->time = predicted_time(warps, allocation->track, allocation->time, AS_START);
    }
    run_sort_allocations(run);
}

static void move_loans(Run *run, const Warps *warps) {
    for (size_t i = 0; i < run->loans.count; i++) {
        Loan *loan = &run->loans.at[i];
        uint32_t track = run_track_of(run, loan->span);
        loan->from = predicted_time(warps, track, loan->from, AS_START);
        loan->to =
            CLAMP(predicted_time(warps, track, loan->to, AS_START), loan->from, loan->from + run->self[loan->span]);
        run->self[loan->span] -= loan->to - loan->from;
    }
}

static Ticks last_end(const Run *run) {
    Ticks last = 0;
    for (uint32_t span = 0; span < run->span_count; span++) last = MAX(last, span_end(run, span));
    return last;
}

/* A wall time need not be the end of the last span, so it moves as that does. */
static void move_walls(Run *run, const Warps *warps, Ticks growth) {
    const Graph *graph = warps->graph;
    run->extent = MAX(run->extent + growth, 0);
    run->wall = MAX(run->wall + growth, 0);

    for (size_t i = 0; i < run->ledger_walls.count; i++) {
        uint32_t final = graph->finals.at[i];
        run->ledger_walls.at[i] = MAX(run->ledger_walls.at[i] + warps->replayed[final] - graph->time.at[final], 0);
    }
    if (run_has_rivals(run)) run->wall = run->ledger_walls.at[0];
}

static void move_run(Run *run, const Warps *warps) {
    Ticks recorded_end = last_end(run);

    for (size_t i = 0; i < run->span_tracks.count; i++) {
        uint32_t track = run->span_tracks.at[i];
        if (run->tracks.at[track].kind == TRACK_STREAM) move_work(run, warps, &run->tracks.at[track]);
        else move_spans(run, warps, track);
    }

    run_measure_self(run);
    move_loans(run, warps);
    move_instants(run, warps);
    move_walls(run, warps, last_end(run) - recorded_end);
    if (!run_has_launches(run)) return;

    free(run->launches.device);
    run->launches.device = run_device_times(run, INT64_MIN, INT64_MAX);
}

static bool fits_the_clock(const Graph *graph, const Ticks *replayed) {
    for (size_t node = 0; node < graph->time.count; node++)
        if (replayed[node] >= TICK_LIMIT && replayed[node] > graph->time.at[node]) return false;
    return true;
}

static void warn_of_bystanders(Run *run, const Graph *graph, const double *factors) {
    Bits takes_part = bits_new((uint32_t)run->tracks.count, false);
    for (size_t i = 0; i < graph->threads.count; i++) bits_add(&takes_part, graph->threads.at[i].track);

    uint64_t count = 0;
    for (uint32_t span = 0; span < run->launches.first_work; span++)
        count += factors[span] != 1 && !bits_has(&takes_part, run_track_of(run, span));
    bits_free(&takes_part);

    warn_many(
        &run->warnings, WARN_PREDICTED, count, run_whole(run),
        "a changed span lies on a track that nothing is known to wait for, so the rest of the run stays as it is");
}

/* The time of the changed spans of one name, and what stays as it is below them. */
typedef struct {
    StrId name;
    Wide own, below;
    Wide own_work; /* the part of `below` that they launched as operators */
} Reach;

typedef VEC(Reach) Reaches;

static Reaches measure_reaches(const Run *run, const double *factors) {
    Reaches reaches = {0};
    Map by_name = {0};
    uint32_t *reach_of = xmalloc(run->span_count, sizeof *reach_of);

    for (uint32_t span = 0; span < run->span_count; span++) {
        uint32_t caller = span_caller(run, span);
        reach_of[span] = caller < span ? reach_of[caller] : NONE;

        if (factors[span] != 1) {
            StrId name = span_slot(run, span, SITE_NAME);
            reach_of[span] = map_number(&by_name, name);
            if (reach_of[span] >= reaches.count) vec_push(&reaches, (Reach){.name = name});
            reaches.at[reach_of[span]].own += run->self[span];
        } else if (reach_of[span] < reaches.count) {
            Reach *reach = &reaches.at[reach_of[span]];
            reach->below += run->self[span];
            if (span_is_work(run, span) && factors[caller] != 1 && span_role(run, caller) == ROLE_OPERATOR)
                reach->own_work += run->self[span];
        }
    }

    free(reach_of);
    map_free(&by_name);
    return reaches;
}

static void warn_of_reach(Run *run, const Reach *reach) {
    const char *name = run_text(run, reach->name);
    bool is_work = reach->own_work > reach->below / 2;
    Text filter = {0};

    filter_write_term(&filter, is_work ? "op" : "name", name);
    if (!is_work) {
        text_add(&filter, " or");
        filter_write_term(&filter, "under", name);
    }

    warn(&run->warnings, WARN_PREDICTED, run_whole(run),
         "only own time is scaled: %s has %s of it, and the %s below it is not; this filter takes %s: %s",
         name ? name : "a span with no name", run_label(run, reach->own).text, run_label(run, reach->below).text,
         is_work ? "its device work" : "both", text_str(&filter));
    vec_free(&filter);
}

/* Whoever names a phase or an operator most likely means what it calls. */
static void warn_of_time_below(Run *run, const double *factors) {
    Reaches reaches = measure_reaches(run, factors);
    Reach widest = {0};
    Wide scaled = 0;

    for (size_t i = 0; i < reaches.count; i++) {
        const Reach *reach = &reaches.at[i];
        scaled += reach->own;
        if (reach->below > MAX(reach->own, widest.below)) widest = *reach;
    }

    if (widest.below > scaled / 2) warn_of_reach(run, &widest);
    vec_free(&reaches);
}

static bool replay_with(Run *run, const double *factors, Error *error) {
    const Graph *graph = graph_of(run);
    Change change = {.factors = factors, .from = INT64_MIN, .to = INT64_MAX};
    Ticks *replayed = graph_replay(graph, &change);

    bool fits = fits_the_clock(graph, replayed);
    if (fits) {
        Warps warps = warps_new(graph, &change, replayed);
        warn_of_time_below(run, factors);
        warn_of_bystanders(run, graph, factors);
        move_run(run, &warps);
        warps_free(&warps);
    }

    free(replayed);
    return fits || fail(error, "%s: --what-if: the predicted run is longer than its clock can count", run->name);
}

void warn_of_prediction(Run *run) {
    if (!run->prediction) return;

    char *cause = xformat("these times are predicted, not measured: what if %s", run->prediction);
    warn_of_cause(&run->warnings, WARN_PREDICTED, 1, run_whole(run), cause, cause);
    free(cause);
}

static void mark_as_predicted(Run *run, const TextList *changes) {
    Text described = {0};
    if (run->prediction) text_add(&described, run->prediction);
    for (size_t i = 0; i < changes->count; i++) text_join(&described, ", ", changes->at[i]);

    run->prediction = strings_keep(&run->strings, text_str(&described));
    warn_of_prediction(run);
    vec_free(&described);
}

/* What the filters have had prepared may depend on the times. */
static void forget_old_times(Run *run) {
    Key *critical = run_find_key(run, PATH_ANALYSIS.keys[0].name);

    graph_forget(run);
    if (critical) run_unprepare_key(critical, PATH_ANALYSIS.keys[0].prepare);
}

bool run_predict(Run *run, const TextList *changes, Progress *progress, Error *error) {
    const char *obstacle = path_obstacle(run);
    if (obstacle) return fail(error, "%s: --what-if cannot replay it: %s", run->name, obstacle);

    double *factors = xmalloc(run->span_count, sizeof *factors);
    for (uint32_t span = 0; span < run->span_count; span++) factors[span] = 1;
    Ticks *recorded = xmemdup(run->duration, run->span_count, sizeof *recorded);

    bool ok = true;
    for (size_t i = 0; ok && i < changes->count; i++) ok = apply_factor(run, changes->at[i], factors, progress, error);
    ok = ok && replay_with(run, factors, error);

    for (size_t i = 0; ok && i < run->analyses.count; i++)
        if (run->analyses.at[i]->rescale) run->analyses.at[i]->rescale(run, recorded);
    if (ok) {
        forget_old_times(run);
        mark_as_predicted(run, changes);
    }

    free(recorded);
    free(factors);
    return ok;
}
