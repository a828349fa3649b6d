/* Each step's period, and the device work in it. */
#include "parts.h"
#include "tracetop/analysis/digest.h"
#include "tracetop/base/sort.h"

IndexList work_by_start(const Run *run) {
    IndexList work = {0};
    VEC(Ticks) starts = {0};

    for (uint32_t span = host_span_count(run); span < run->span_count; span++) {
        if (run->flags[span] & SPAN_UNFINISHED) continue;
        vec_push(&work, span);
        vec_push(&starts, run->start[span]);
    }
    sort_by_key(starts.at, work.at, work.count, NULL, NULL);
    vec_free(&starts);
    return work;
}

/* The host may be a whole step ahead of the device. */
static void set_periods(Series series, Step *steps) {
    for (uint32_t i = series.first + 1; i < series.end; i++) {
        steps[i].from = MAX(steps[i].from, steps[i - 1].to);
        steps[i].to = MAX(steps[i].to, steps[i].from);
    }
}

/* Adds one piece of work to each period that it touches. */
static void add_to_periods(const Selection *selection, Series series, Step *steps, uint32_t work) {
    const Run *run = selection->run;
    uint32_t low = series.first, high = series.end;

    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (steps[middle].to <= run->start[work]) low = middle + 1;
        else high = middle;
    }

    for (; low < series.end && steps[low].from < span_end(run, work); low++) {
        Step *step = &steps[low];
        Ticks from = MAX(selected_start(selection, work), step->from),
              to = MIN(selected_end(selection, work), step->to);
        step->behind_leftover |= (run->flags[work] & SPAN_LEFTOVER) != 0;
        if (from < to && bits_has(&selection->spans, work)) cover_add(&step->busy, from, to);
    }
}

static void add_launched_work(const Selection *selection, Step *step, uint32_t work) {
    const Run *run = selection->run;
    step->to = MAX(step->to, span_end(run, work));
    if (!bits_has(&selection->spans, work)) return;

    if (!step->events) step->work_from = selected_start(selection, work);
    step->events++;
    step->device += selected_duration(selection, work);
    work_times_add(&step->launched, span_role(run, work), selected_start(selection, work),
                   selected_end(selection, work));
}

static Series series_of_work(const Run *run, const StepList *list, uint32_t work) {
    uint32_t call = work_launch(run, work);
    return series_of(list, span_track(run, call == NONE ? work : call));
}

static void measure_work(const Selection *selection, const StepList *list, const uint32_t *step_of, Step *steps) {
    IndexList work = work_by_start(selection->run);

    for (size_t i = 0; i < work.count; i++)
        if (step_of[work.at[i]] != NONE) add_launched_work(selection, &steps[step_of[work.at[i]]], work.at[i]);
    for (size_t i = 0; i < list->series.count; i++) set_periods(list->series.at[i], steps);
    for (size_t i = 0; i < work.count; i++)
        add_to_periods(selection, series_of_work(selection->run, list, work.at[i]), steps, work.at[i]);

    vec_free(&work);
}

static void add_series(const Selection *selection, Series series, Steps *steps) {
    const Run *run = selection->run;

    for (uint32_t i = series.first; i < series.end; i++) {
        uint32_t span = run->steps.at[i];
        bool lasts_until_next = run->steps_are_replays && i + 1 < series.end;

        vec_push(steps, (Step){.span = span,
                               .turn = i - series.first + 1,
                               .from = run->start[span],
                               .to = lasts_until_next ? run->start[run->steps.at[i + 1]] : span_end(run, span),
                               .selected = selection_is_whole(selection),
                               .launched = NO_WORK_TIMES,
                               .busy = NO_COVER});
    }
}

static void mark_selected(const Selection *selection, const uint32_t *step_of, Step *steps) {
    FOR_BITS (span, &selection->spans)
        if (step_of[span] != NONE) steps[step_of[span]].selected = true;
}

static void take_stated(const Run *run, Step *step) {
    Step stated = run_digest(run)->steps.at[digest_row(run, step->span, FOR_STEP)].step;

    stated.turn = step->turn;
    stated.selected = step->selected;
    stated.from -= run->origin;
    stated.to -= run->origin;
    *step = stated;
}

Steps steps_measure(Run *run, const Selection *selection) {
    StepList list = list_steps(run);
    Steps steps = {0};
    for (size_t i = 0; i < list.series.count; i++) add_series(selection, list.series.at[i], &steps);

    if (run_digest(run)) {
        for (Step *step = steps.at; step && step < steps.at + steps.count; step++) {
            step->selected = bits_has(&selection->spans, step->span);
            take_stated(run, step);
        }
    } else if (steps.count) {
        uint32_t *step_of = steps_assign(run);
        if (!selection_is_whole(selection)) mark_selected(selection, step_of, steps.at);
        measure_work(selection, &list, step_of, steps.at);
        free(step_of);
    }

    step_list_free(&list);
    return steps;
}

StepMeans steps_mean(const Query *query) {
    Steps steps = steps_measure(query->run, query->selection);
    long double period = 0, busy = 0, count = 0;

    for (size_t i = 0; i < steps.count; i++) {
        const Step *step = &steps.at[i];
        if (!step->selected || query->run->flags[step->span] & SPAN_UNFINISHED) continue;

        period += (long double)(step->to - step->from);
        busy += (long double)step->launched.all.length;
        count++;
    }
    vec_free(&steps);
    return (StepMeans){period / MAX(count, 1), busy / MAX(count, 1)};
}
