/* What follows from the records' times, whether they were logged or predicted. */
#include "tensile.h"

static void add_violation(Run *run, Warnings *warnings, const char *name, double own_ms, double excess_ms) {
    Log *log = run->detail;
    Location where = {.file = run->name, .path = name};
    char *cause = xformat("its child phases (%.2f ms) exceed it (%.2f ms) by %.2f ms (%.1f%%)", own_ms + excess_ms,
                          own_ms, excess_ms, percent_of(excess_ms, own_ms));

    warn_of_cause(warnings, WARN_HIERARCHY, 1, where, "its child phases exceed it", cause);
    vec_push(&log->violations, xformat("%s: %s", name, cause));
    free(cause);
}

/* Children may exceed their parent only by rounding. */
static void check_category(Run *run, Warnings *warnings, const Tallies *tallies, uint32_t category) {
    const Log *log = run->detail;
    const Hierarchy *hierarchy = &log->hierarchy;
    const Tally *parent = &tallies->of_category[category];
    if (parent->raw <= 0) return;

    Wide children = 0;
    uint64_t records = parent->count;
    uint32_t end = category_end(hierarchy, category);
    for (uint32_t child = category + 1; child < end; child = category_end(hierarchy, child)) {
        children += tallies->of_category[child].raw;
        records += tallies->of_category[child].count;
    }

    const char *name = category_name(hierarchy, category);
    double rounding_ms = (double)category_rounding(name) / TICKS_PER_MS;
    double own_ms = (double)parent->raw / TICKS_PER_MS;
    double excess_ms = (double)(children - parent->raw) / TICKS_PER_MS;
    if (excess_ms > (double)records * rounding_ms) add_violation(run, warnings, name, own_ms, excess_ms);
}

/* The timer's logged cost, shared among all the other records. */
static void find_timer_overhead(Run *run, const Tallies *tallies) {
    Log *log = run->detail;

    for (size_t site = 0; site < run->sites.count; site++) {
        const Tally *tally = &tallies->of_site[site];
        if (!kind_plays(&log->kinds.at[site], PART_OVERHEAD)) continue;

        uint64_t others = run->span_count - tally->count;
        if (others) log->timer_overhead = (long double)tally->raw / (long double)others;
    }
}

void settle_times(Run *run, const Tallies *tallies, Warnings *warnings) {
    Log *log = run->detail;
    text_list_free(&log->violations);

    /* A phase is logged when it ends, so the one that is running lacks its children's time. */
    Wide wall = estimated_wall(run, tallies);
    if (run->is_growing) wall = MAX(wall, run->extent);
    run->wall = (Ticks)MIN(wall, TICK_LIMIT);
    find_timer_overhead(run, tallies);

    for (uint32_t category = 0; !run->is_growing && category < log->hierarchy.categories.count; category++)
        check_category(run, warnings, tallies, category);
}

/* Scaled rather than taken from the ticks, so that one that has not changed keeps the log's digits. */
static void rescale_last_times(Run *run, const Ticks *recorded, Part part) {
    Log *log = run->detail;
    const uint32_t *stretch = run_column_values(run, STRETCH_COLUMN);
    uint32_t *last = xmalloc(log->problems.count, sizeof *last);
    for (size_t i = 0; i < log->problems.count; i++) last[i] = NONE;

    for (uint32_t span = 0; span < run->span_count; span++) {
        if (stretch[span] == NONE || !kind_plays(span_kind(run, span), part)) continue;

        uint32_t *so_far = &last[log->stretches.at[stretch[span]].problem];
        if (*so_far == NONE || run->offset[span] > run->offset[*so_far]) *so_far = span;
    }

    for (size_t i = 0; i < log->problems.count; i++)
        if (last[i] != NONE && recorded[last[i]] > 0)
            log->problems.at[i].last_ms[part] *= (double)run->duration[last[i]] / (double)recorded[last[i]];
    free(last);
}

void rescale_log(Run *run, const Ticks *recorded) {
    for (int part = 0; part < TIMED_PARTS; part++) rescale_last_times(run, recorded, (Part)part);

    Selection whole;
    query_whole(&(Query){.run = run}, &whole);
    Tallies tallies = tally_records(&whole);

    /* The run's own warnings are about the log, and have been given. */
    Warnings repeated = {0};
    settle_times(run, &tallies, &repeated);

    warnings_free(&repeated);
    tallies_free(&tallies);
    selection_free(&whole);
}
