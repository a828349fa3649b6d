/* What the Overview says of steps. */
#include "tracetop/query/findings.h"
#include "parts.h"
#include "tracetop/base/sort.h"

typedef struct {
    Wide sum;
    Ticks least, most;
    uint32_t count;
} Periods;

static Periods periods_of(const Run *run, const Steps *steps, bool typical_only) {
    Periods periods = {.least = INT64_MAX};

    for (size_t i = 0; i < steps->count; i++) {
        const Step *step = &steps->at[i];
        if (run->flags[step->span] & SPAN_UNFINISHED || (typical_only && step->behind_leftover)) continue;

        periods.sum += step->to - step->from;
        periods.least = MIN(periods.least, step->to - step->from);
        periods.most = MAX(periods.most, step->to - step->from);
        periods.count++;
    }
    return periods;
}

static void say_average(const Query *query, const Steps *steps, Findings *findings) {
    Periods all = periods_of(query->run, steps, false), periods = periods_of(query->run, steps, true);
    if (!periods.count) periods = all;

    Text text = {0};
    text_printf(&text, "A step takes %s", query_label(query, (long double)periods.sum / periods.count).text);
    if (periods.count > 1)
        text_printf(&text, " on average: from %s to %s over %u steps", query_duration(query, periods.least).text,
                    query_duration(query, periods.most).text, periods.count);
    if (periods.count > 1 && query->run->sums_over_cores) text_add(&text, ", counting those of every core");
    if (periods.count < all.count)
        text_printf(&text, ". Not counted: %u step%s that first waited for work launched before the recording",
                    all.count - periods.count, plural(all.count - periods.count));

    findings_say(findings, LINE_FINDING, link_to(PANE_DEVICE, "steps"), "%s.", text_str(&text));
    vec_free(&text);
}

/* That of the step's own annotation, or of the only one inside it. */
static Phase step_phase(const Run *run, const Phase *by_site, uint32_t step) {
    uint32_t end = span_track(run, step)->end;
    Phase phase = by_site[run->site[step]];
    if (phase != PHASE_NONE) return phase;

    Ticks until = INT64_MIN;
    for (uint32_t span = step + 1; span < end && run->start[span] < span_end(run, step); span++) {
        if (by_site[run->site[span]] == PHASE_NONE || run->start[span] < until) continue;
        if (phase != PHASE_NONE) return PHASE_NONE;

        phase = by_site[run->site[span]];
        until = span_end(run, span);
    }
    return phase;
}

/* Lists the places of the finished steps, and returns how many they are. */
static size_t list_by_phase(const Run *run, IndexList lists[PHASES]) {
    Phase *by_site = xmalloc(run->sites.count, sizeof *by_site);
    bool is_served = false;
    for (size_t i = 0; i < run->sites.count; i++) {
        by_site[i] = site_phase(run, &run->sites.at[i]);
        is_served |= by_site[i] != PHASE_NONE;
    }

    size_t count = 0;
    for (uint32_t i = 0; i < run->steps.count; i++) {
        if (run->flags[run->steps.at[i]] & SPAN_UNFINISHED) continue;

        Phase phase = is_served ? step_phase(run, by_site, run->steps.at[i]) : PHASE_NONE;
        vec_push(&lists[phase], i);
        count++;
    }
    free(by_site);
    return count;
}

static int shorter_period(const void *context, uint32_t a, uint32_t b) {
    const Step *steps = context;
    return COMPARE(steps[a].to - steps[a].from, steps[b].to - steps[b].from);
}

static IndexList work_of_step(const Run *run, uint32_t step) {
    IndexList work = work_by_start(run);
    uint32_t *step_of = steps_assign(run);
    size_t kept = 0;

    for (size_t i = 0; i < work.count; i++)
        if (step_of[work.at[i]] == step) work.at[kept++] = work.at[i];
    work.count = kept;

    free(step_of);
    return work;
}

/* False unless the step has just one stack of layers. */
static bool describe_layers(const Query *query, uint32_t step, Text *text) {
    IndexList work = work_of_step(query->run, step);
    Stretches stretches = find_layers(query->run, work.at, (uint32_t)work.count);
    uint32_t stacks = 0, layers = 0;
    Wide sum = 0;

    for (size_t i = 0; i < stretches.count; i++) {
        Stretch stretch = stretches.at[i];
        if (!stretch.layer) continue;

        stacks = stretch.stack;
        layers++;
        for (uint32_t at = stretch.first; at < stretch.end; at++) sum += query->run->duration[work.at[at]];
    }
    vec_free(&stretches);
    vec_free(&work);

    if (stacks != 1) return false;
    text_printf(text, "; its %u inferred layers average %s of device time", layers,
                query_label(query, (long double)sum / layers).text);
    return true;
}

/* A server may wait for requests within any period, so this takes the median: the lower one of an even number. */
static void say_typical(const Query *query, const Steps *steps, Phase phase, IndexList *places, bool with_layers,
                        Findings *findings) {
    static const char *const subjects[PHASES] = {[PHASE_NONE] = "A step",
                                                 [PHASE_DECODE] = "A decode step",
                                                 [PHASE_PREFILL] = "A prefill step",
                                                 [PHASE_MIXED] = "A step that mixes prefill and decode",
                                                 [PHASE_OTHER] = "A step"};
    sort_indexes(places->at, places->count, shorter_period, steps->at);
    uint32_t place = places->at[(places->count - 1) / 2];
    const Step *step = &steps->at[place];

    Text text = {0};
    text_printf(&text, "%s%s takes %s", subjects[phase],
                query->run->steps_are_replays ? ", inferred from graph replays," : "",
                query_duration(query, step->to - step->from).text);
    if (places->count > 1) text_printf(&text, " (the median of %zu)", places->count);
    else text_add(&text, " (the only one)");
    if (step->events)
        text_printf(&text, ", and its work keeps the GPU busy for %s",
                    query_duration(query, step->launched.all.length).text);

    bool has_layers =
        with_layers && step->events && !query->run->family->is_digest && describe_layers(query, place, &text);
    findings_say(findings, LINE_FINDING, link_to(PANE_DEVICE, has_layers ? "layers" : "steps"), "%s.", text_str(&text));
    vec_free(&text);
}

/* False if no step is known to decode or to prefill. */
static bool say_phases(const Query *query, const Steps *steps, IndexList lists[PHASES], Findings *findings) {
    static const Phase phases[] = {PHASE_DECODE, PHASE_PREFILL, PHASE_MIXED};
    bool has_spoken = false;

    for (size_t i = 0; i < COUNT_OF(phases); i++) {
        if (!lists[phases[i]].count) continue;

        say_typical(query, steps, phases[i], &lists[phases[i]], !has_spoken, findings);
        has_spoken = true;
    }
    return has_spoken;
}

void steps_findings(const Query *query, Findings *findings) {
    /* Rival models each time the same steps, and their average means nothing. */
    if (!query->run->steps.count || query->run->ledger_walls.count > 1) return;

    IndexList lists[PHASES] = {0};
    size_t count = list_by_phase(query->run, lists);
    Steps steps = steps_measure(query->run, query->selection);

    if (count && !say_phases(query, &steps, lists, findings)) {
        Phase phase = lists[PHASE_NONE].count ? PHASE_NONE : PHASE_OTHER;
        if (count == 1 || query->run->steps_are_replays)
            say_typical(query, &steps, phase, &lists[phase], true, findings);
        else say_average(query, &steps, findings);
    }

    for (int phase = 0; phase < PHASES; phase++) vec_free(&lists[phase]);
    vec_free(&steps);
}
