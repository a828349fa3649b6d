/* The steps, launches or problems of a selection. */
#include "tracetop/base/sort.h"
#include "tracetop/query/selection.h"
#include "tracetop/store/family.h"

/* NULL if the run has none. */
static const Key *sequence_key(Run *run) {
    const char *name = run_sequence_key(run);
    const Key *key = NULL;
    Error ignored;

    if (!name || !run_key(run, name, NULL, &key, &ignored) || !key) return NULL;
    return key_distinct(run, key)->count ? key : NULL;
}

/* Otherwise a step without a match still counts, as one in which the matches took no time. */
static bool chooses_steps(const Selection *selection, const Key *key) {
    return selection->ranged || selection_uses(selection, key->name) || selection_uses(selection, "start") ||
           selection_uses(selection, "end");
}

uint32_t selected_steps(const Selection *selection, Run *run) {
    const Key *key = sequence_key(run);
    if (!key) return 0;
    if (selection_is_whole(selection)) return (uint32_t)key_distinct(run, key)->count;

    Bits seen = bits_new(strings_limit(&run->strings), false);
    FOR_BITS (span, &selection->spans) bits_add(&seen, key_value(run, key, span));
    bits_remove(&seen, NO_STR);

    uint32_t count = bits_count(&seen);
    bits_free(&seen);
    return count;
}

/* One step of one worker: a file of a merge, or a chip. */
typedef struct {
    uint32_t number, worker;
    Ticks from, to;
    bool has_match;
} WorkerStep;

typedef struct {
    VEC(WorkerStep) list;
    uint32_t *of_span; /* NONE for a span of no step */
    size_t workers;
} WorkerSteps;

static uint64_t worker_of(const Run *run, const Key *chip, const Track *track) {
    return pair_key(track->origin, chip ? key_value(run, chip, track->first) : 0);
}

static WorkerSteps list_steps(const Selection *selection, const Key *key) {
    const Run *run = selection->run;
    const Key *chip = run->family->worker_key ? run_find_key(run, run->family->worker_key) : NULL;
    WorkerSteps steps = {.of_span = xmalloc(run->span_count, sizeof *steps.of_span)};
    Map workers = {0}, numbers = {0};

    for (size_t i = 0; i < run->span_tracks.count; i++) {
        const Track *track = &run->tracks.at[run->span_tracks.at[i]];
        if (track->first >= run->span_count) continue;

        uint32_t worker = map_number(&workers, worker_of(run, chip, track));
        steps.workers = MAX(steps.workers, (size_t)worker + 1);

        for (uint32_t span = track->first; span < MIN(track->end, run->span_count); span++) {
            StrId value = key_value(run, key, span);
            uint32_t number = value ? map_number(&numbers, pair_key(worker, value)) : NONE;
            steps.of_span[span] = number;
            if (number == NONE) continue;

            if (number == steps.list.count)
                vec_push(&steps.list, (WorkerStep){number, worker, INT64_MAX, INT64_MIN, false});
            WorkerStep *step = &steps.list.at[number];
            step->from = MIN(step->from, run->start[span]);
            step->to = MAX(step->to, span_end(run, span));
            step->has_match |= bits_has(&selection->spans, span);
        }
    }

    map_free(&workers);
    map_free(&numbers);
    return steps;
}

static int by_worker_then_start(const void *left, const void *right) {
    const WorkerStep *a = left, *b = right;

    if (a->worker != b->worker) return COMPARE(a->worker, b->worker);
    return a->from != b->from ? COMPARE(a->from, b->from) : COMPARE(a->number, b->number);
}

/* By WorkerStep.number. It sorts the list. */
static Bits counted_steps(const Selection *selection, WorkerSteps *steps, bool needs_match, uint32_t skipped) {
    Bits counted = bits_new((uint32_t)steps->list.count, false), matching = bits_new((uint32_t)steps->workers, false);
    if (steps->list.count) qsort(steps->list.at, steps->list.count, sizeof *steps->list.at, by_worker_then_start);

    for (size_t i = 0; i < steps->list.count; i++)
        if (steps->list.at[i].has_match) bits_add(&matching, steps->list.at[i].worker);

    for (size_t i = 0; i < steps->list.count; i++) {
        const WorkerStep *step = &steps->list.at[i];
        bool is_warm = i >= skipped && steps->list.at[i - skipped].worker == step->worker;
        bool is_whole = step->from >= selection->from && step->to <= selection->to;
        bool is_chosen = needs_match ? step->has_match : bits_has(&matching, step->worker);

        if (is_warm && is_whole && is_chosen) bits_add(&counted, step->number);
    }
    bits_free(&matching);
    return counted;
}

bool selection_keep_steps(Selection *selection, Run *run, uint32_t skipped, Error *error) {
    const Key *key = sequence_key(run);
    if (!key) return fail(error, "%s: --per-step needs steps, and this trace records none", run->name);
    if (skipped && run->family->is_digest)
        return fail(error, "%s: a digest has each op's total over all steps, so none can be skipped", run->name);

    WorkerSteps steps = list_steps(selection, key);
    Bits counted = counted_steps(selection, &steps, chooses_steps(selection, key), skipped);
    uint32_t count = bits_count(&counted), matches = selection->count;

    FOR_BITS (span, &selection->spans)
        if (steps.of_span[span] == NONE || !bits_has(&counted, steps.of_span[span]))
            bits_remove(&selection->spans, span);
    bits_free(&counted);
    vec_free(&steps.list);
    free(steps.of_span);

    bits_free(&selection->sites);
    selection->count = bits_count(&selection->spans);
    selection->filtered = true;
    selection->steps = MAX(count, 1);

    if (count || !matches || !(selection->ranged || skipped)) return true;
    return fail(error, "%s: --per-step needs a whole %s, and the range or --skip-first leaves none", run->name,
                key->name);
}
