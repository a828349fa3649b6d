/* Which step each span belongs to. */
#include "parts.h"

static uint64_t group_of(const Run *run, const Track *track) {
    return pair_key(track->origin, run->sums_over_cores ? track->slot[TRACK_PROCESS] : NO_STR);
}

StepList list_steps(const Run *run) {
    StepList list = {.run = run};

    for (uint32_t i = 0; i < run->steps.count; i++) {
        const Track *thread = span_track(run, run->steps.at[i]);
        uint32_t series = map_number(&list.of_stepper, stepper_of(run, thread));

        if (series >= list.series.count) vec_push(&list.series, (Series){.first = i});
        map_get_or_put(&list.of_group, group_of(run, thread), series);
        vec_last(&list.series).end = i + 1;
    }
    return list;
}

void step_list_free(StepList *list) {
    vec_free(&list->series);
    map_free(&list->of_stepper);
    map_free(&list->of_group);
}

Series series_of(const StepList *list, const Track *track) {
    uint32_t series = map_get(&list->of_stepper, stepper_of(list->run, track));
    if (series == NONE) series = map_get(&list->of_group, group_of(list->run, track));
    return series < list->series.count ? list->series.at[series] : (Series){0};
}

/* Whether the last step to begin by `time` still lasts. Nothing ends the final replay's, so it is given as long as the
 * one before it had. */
static bool lasts_until(const Run *run, Series series, uint32_t step, Ticks time) {
    uint32_t span = run->steps.at[step];
    if (time < span_end(run, span)) return true;
    if (!run->steps_are_replays) return false;
    if (step + 1 < series.end) return true;

    return step > series.first && time - run->start[span] < run->start[span] - run->start[run->steps.at[step - 1]];
}

/* For times that never go back. *begun starts at series.first, and counts the steps that have begun. */
static uint32_t step_at(const Run *run, Series series, Ticks time, uint32_t *begun) {
    uint32_t low = *begun, high = series.end;
    if (low < high && run->start[run->steps.at[low]] > time) high = low;

    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (run->start[run->steps.at[middle]] <= time) low = middle + 1;
        else high = middle;
    }

    *begun = low;
    return low > series.first && lasts_until(run, series, low - 1, time) ? low - 1 : NONE;
}

/* The steps' own spans are assigned already. Those of several threads may overlap, so a thread's own step comes first.
 */
static void assign_track(const Run *run, const Track *track, Series series, uint32_t *step_of) {
    uint32_t begun = series.first, own = NONE;
    Ticks own_end = INT64_MIN;

    for (uint32_t span = track->first; span < MIN(track->end, run->span_count); span++) {
        uint32_t call = span_is_work(run, span) ? work_launch(run, span) : NONE;

        if (step_of[span] != NONE) {
            own = step_of[span];
            own_end = span_end(run, span);
        } else if (call != NONE) {
            step_of[span] = step_of[call];
        } else if (run->start[span] < own_end) {
            step_of[span] = own;
        } else if (!(run->flags[span] & SPAN_LEFTOVER)) {
            step_of[span] = step_at(run, series, run->start[span], &begun);
        }
    }
}

/* Launch calls precede their work in span_tracks. */
uint32_t *steps_assign(const Run *run) {
    uint32_t *step_of = xmalloc(run->drawn_count, sizeof *step_of);
    memset(step_of, 0xFF, run->drawn_count * sizeof *step_of);
    for (uint32_t i = 0; i < run->steps.count; i++) step_of[run->steps.at[i]] = i;

    StepList list = list_steps(run);
    for (size_t i = 0; run->steps.count && i < run->span_tracks.count; i++) {
        const Track *track = &run->tracks.at[run->span_tracks.at[i]];
        assign_track(run, track, series_of(&list, track), step_of);
    }

    step_list_free(&list);
    return step_of;
}

/* A profiler's step has its number after a '#'. */
StrId step_number(Run *run, uint32_t span, uint32_t turn) {
    const char *mark = span_role(run, span) == ROLE_STEP ? strchr(span_name(run, span), '#') : NULL;
    return mark ? run_intern(run, mark + 1) : intern_format(&run->strings, "%u", turn);
}

bool steps_prepare_key(Run *run, Key *key, Progress *progress, Error *error) {
    (void)progress, (void)error;
    key->owned = xrealloc(steps_assign(run), run->drawn_count + run->steps.count, sizeof *key->owned);
    StrId *numbers = key->owned + run->drawn_count;

    StepList list = list_steps(run);
    for (size_t i = 0; i < list.series.count; i++) {
        Series series = list.series.at[i];
        for (uint32_t step = series.first; step < series.end; step++)
            numbers[step] = step_number(run, run->steps.at[step], step - series.first + 1);
    }
    step_list_free(&list);

    key->element = key->owned;
    key->values = numbers;
    return true;
}
