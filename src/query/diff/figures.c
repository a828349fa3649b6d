#include "tracetop/query/figures.h"
#include "tracetop/query/analysis.h"
#include "tracetop/query/grouping.h"
#include "tracetop/query/unplaced.h"

static bool takes_whole_run(const Query *query) { return selection_is_whole(query->selection) && !query->skip_first; }

static size_t ledger_count(const Run *run) { return MAX(run->ledgers.count, 1); }

static void add_walls(const Run *run, Figures *figures) {
    if (!run_has_rivals(run)) vec_push(figures, (Figure){.basis = "wall", .ticks = (long double)run->wall});

    for (uint32_t i = 0; i < run->ledger_walls.count; i++)
        vec_push(figures, (Figure){.basis = "wall", .ledger = i, .ticks = (long double)run->ledger_walls.at[i]});
}

/* `sums` has the time of the placed calls, by ledger. */
static void add_unplaced(const Selection *selection, Unplaced *unplaced, Wide *sums) {
    unplaced_drop_held(unplaced, selection, sums);
    for (size_t i = 0; i < unplaced->times.count; i++) sums[unplaced->times.at[i].sum] += unplaced->times.at[i].time;
}

/* Adds to `sums`, by ledger, each call that lies in no other. Device work counts also for lying under a call, unless
 * the filter chose between host and device. Spans that repeat others count only where a filter asked for them. */
static void add_outermost(const Selection *selection, const Bits *calls, Wide *sums) {
    const Run *run = selection->run;
    bool takes_work_below = !run->ledger || !selection_uses(selection, run->ledger->name);
    uint8_t left_out = SPAN_UNFINISHED | (selection->has_terms ? 0 : SPAN_ASIDE | SPAN_UNPLACED);
    Bits covered = bits_new(run->span_count, false);
    Unplaced unplaced = {0};

    for (uint32_t span = 0; span < run->span_count; span++) {
        uint32_t above = span_above(run, span);
        bool is_below = above != NONE && bits_has(&covered, above);
        bool is_call = bits_has(calls, span) && !(run->flags[span] & left_out);
        if (is_below || is_call) bits_add(&covered, span);

        bool counts = is_call && !is_below;
        if (span_is_work(run, span))
            counts = is_call || (is_below && takes_work_below && !(run->flags[span] & SPAN_UNFINISHED));
        if (!counts) continue;

        if (run->flags[span] & SPAN_UNPLACED) unplaced_add(&unplaced, selection, span, span_ledger(run, span));
        else sums[span_ledger(run, span)] += selected_duration(selection, span);
    }

    add_unplaced(selection, &unplaced, sums);
    unplaced_free(&unplaced);
    bits_free(&covered);
}

static bool add_covered(const Query *query, const char *basis, Figures *figures, Error *error) {
    static const char *const places[] = {"on the host", "on the device"};
    const Run *run = query->run;
    Bits warm = {0};
    if (query->skip_first && !skip_warm_up(query, &warm, error)) return false;

    Wide *sums = xcalloc(ledger_count(run), sizeof *sums);
    add_outermost(query->selection, warm.words ? &warm : &query->selection->spans, sums);

    bool has_device = run_has_launches(run) && ledger_count(run) == COUNT_OF(places);
    for (uint32_t i = 0; i < ledger_count(run); i++)
        vec_push(figures, (Figure){.basis = basis,
                                   .place = has_device ? places[i] : NULL,
                                   .ledger = i,
                                   .ticks = (long double)sums[i] / MAX(query->selection->steps, 1)});
    free(sums);
    bits_free(&warm);
    return true;
}

/* Both sides must be judged by one rule. */
static bool add_figures_of_analysis(const Query queries[2], Figures figures[2]) {
    const Run *run = queries[0].run;

    for (size_t i = 0; i < run->analyses.count; i++) {
        const Analysis *analysis = run->analyses.at[i];
        if (!analysis->figures || !run_has_analysis(queries[1].run, analysis)) continue;
        if (analysis->figures(&queries[0], &figures[0]) && analysis->figures(&queries[1], &figures[1])) return true;

        figures[0].count = 0;
        figures[1].count = 0;
    }
    return false;
}

/* The files of a build run side by side or in turn as the machine allows, so their wall time says nothing. */
static bool merges_units(const Run *run) { return run_origins(run) > 1 && !run_ranks(run); }

bool figures_of_sides(const Query queries[2], Figures figures[2], Error *error) {
    if (add_figures_of_analysis(queries, figures)) return true;

    const char *basis = NULL;
    for (int side = 0; side < 2; side++)
        if (merges_units(queries[side].run) || queries[side].run->wall < 0) basis = "outermost";
    if (!takes_whole_run(&queries[0]) || !takes_whole_run(&queries[1])) basis = "covered";

    for (int side = 0; side < 2; side++) {
        if (!basis) add_walls(queries[side].run, &figures[side]);
        else if (!add_covered(&queries[side], basis, &figures[side], error)) return false;
    }
    return true;
}
