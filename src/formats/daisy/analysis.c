/* The totals and findings of a daisy trace. */
#include "daisy.h"
#include "tracetop/base/sort.h"
#include "tracetop/query/ops.h"

/* Both count a nested region again. */
typedef struct {
    long double means; /* which have fractions */
    Wide total;
} Sums;

static Sums sum_regions(const Selection *selection) {
    const Run *run = selection->run;
    Sums sums = {0};

    FOR_BITS (span, &selection->spans) {
        if (run->flags[span] & SPAN_UNFINISHED) continue;

        Ticks duration = selected_duration(selection, span);
        sums.total += duration;

        if (!span_is_aggregate(run, span)) sums.means += (long double)duration;
        else if (!isnan(run->aggregates.mean[span])) sums.means += run->aggregates.mean[span];
    }
    return sums;
}

/* Only for a run that has intervals. */
static Wide covered_time(const Selection *selection) {
    const Run *run = selection->run;
    assert(!run_is_aggregated(run));

    Wide covered = 0;
    for (size_t i = 0; i < run->tracks.count; i++) {
        uint32_t spans = 0;
        covered += selected_busy(selection, &run->tracks.at[i], &spans);
    }
    return covered;
}

static Cell covered_cell(const Query *query) {
    if (run_is_aggregated(query->run)) return time_cell(UNKNOWN_TIME);
    return duration_cell(query->run, covered_time(query->selection));
}

static void daisy_totals(const Query *query, Table *summary) {
    const Run *run = query->run;
    Sums sums = sum_regions(query->selection);

    table_add_total(summary, "sum_of_means_ns", TYPE_TIME, ticks_cell(run, sums.means), true);
    table_add_total(summary, "covered_ns", TYPE_TIME, covered_cell(query), true);
    table_add_total(summary, "total_ns", TYPE_TIME, duration_cell(run, sums.total), true);
    table_add_total(summary, "aggregated", TYPE_FLAG, number_cell(run_is_aggregated(run)), false);
}

static const char *slot_text(const Run *run, uint32_t span, int slot) {
    const char *text = run_text(run, span_slot(run, span, slot));
    return text && *text ? text : "none";
}

/* Leaves aside `except`, which may be NULL. NULL if there is no other. */
static const Group *hottest_group(const Ops *ops, const Group *except) {
    const Group *hottest = NULL;

    for (size_t i = 0; i < ops->groups.count; i++) {
        const Group *group = &ops->groups.at[i];
        if (group != except && (!hottest || group_own_time(group) > group_own_time(hottest))) hottest = group;
    }
    return hottest;
}

/* "gemm on CUDA (element 7 of main)" */
static void write_region(Text *text, const Run *run, uint32_t span, Findings *findings) {
    text_add(text, findings_name(findings, span_name(run, span)));

    const char *target = run_text(run, span_slot(run, span, SLOT_TARGET));
    if (target && *target) text_printf(text, " on %s", target);

    if (span_slot(run, span, SLOT_ELEMENT))
        text_printf(text, " (element %s of %s)", slot_text(run, span, SLOT_ELEMENT), slot_text(run, span, SLOT_SDFG));
}

static void say_region(const Query *query, const char *opening, const Group *group, Findings *findings) {
    Text region = {0};
    write_region(&region, query->run, group->slowest, findings);

    findings_say(findings, LINE_FINDING, (Link){.pane = PANE_OPS, .span = group->slowest},
                 group->aggregated ? "%s %s: %s in %s call%s, with any regions inside it."
                                   : "%s %s: %s of its own in %s call%s.",
                 opening, text_str(&region), query_duration(query, group_own_time(group)).text,
                 label_count(group->calls).text, plural(group->calls));
    vec_free(&region);
}

/* The largest aggregate may only be the loop around the others, so the next is named too. */
static void say_hottest(const Query *query, const Ops *regions, Findings *findings) {
    const Group *hottest = hottest_group(regions, NULL);
    if (!hottest) return;

    say_region(query, hottest->aggregated ? "The largest total is that of" : "The hottest region is", hottest,
               findings);

    const Group *next = hottest_group(regions, hottest);
    if (hottest->aggregated && next) say_region(query, "Next is", next, findings);
}

static void say_sums(const Query *query, Findings *findings) {
    if (run_is_aggregated(query->run))
        findings_say(findings, LINE_FINDING, link_to(PANE_SLOWEST, NULL),
                     "All calls add up to %s, nested ones counted again. Totals do not show what holds what, so a "
                     "large one may be only an outer loop.",
                     query_duration(query, sum_regions(query->selection).total).text);
    else
        findings_say(findings, LINE_FINDING, link_to(PANE_TIMELINE, NULL), "Regions cover %s.",
                     query_duration(query, covered_time(query->selection)).text);
}

static int heavier_first(const void *context, uint32_t a, uint32_t b) {
    const Group *groups = context;
    return COMPARE(group_own_time(&groups[b]), group_own_time(&groups[a]));
}

static void show_target(const Query *query, const Group *target, Wide all, Findings *findings) {
    const Run *run = query->run;
    Text filter = {0};
    filter_write_term(&filter, "target", run_text(run, span_slot(run, target->slowest, SLOT_TARGET)));

    const char *name = slot_text(run, target->slowest, SLOT_TARGET);
    Wide time = group_own_time(target);
    Link link = {.pane = PANE_OPS, .filter = text_str(&filter), .span = NONE};
    findings_bar(findings, name, query_duration(query, time), (long double)time, (long double)all, link);

    vec_free(&filter);
}

static void show_targets(const Query *query, const Ops *targets, Findings *findings) {
    enum { TARGETS_SHOWN = 8 };
    const Group *groups = targets->groups.at;
    size_t count = targets->groups.count;

    Wide all = 0;
    for (size_t i = 0; i < count; i++) all += group_own_time(&groups[i]);

    if (run_is_aggregated(query->run))
        findings_heading(findings, "Targets, by total time, in which nested regions count again");
    else findings_heading(findings, "Targets, by self time");

    uint32_t *order = identity_order(count);
    sort_indexes(order, count, heavier_first, groups);
    for (size_t i = 0; i < MIN(count, TARGETS_SHOWN); i++) show_target(query, &groups[order[i]], all, findings);
    free(order);
}

static void daisy_findings(const Query *query, Findings *findings) {
    Query by_target = *query;
    by_target.group = "=target";
    by_target.cache = NULL;

    Error impossible;
    Ops *regions = ops_compute(query, false, &impossible);
    Ops *targets = ops_compute(&by_target, false, &impossible);

    say_hottest(query, regions, findings);
    say_sums(query, findings);
    if (targets->groups.count > 1) show_targets(query, targets, findings);

    ops_free(regions);
    ops_free(targets);
}

const Analysis DAISY_ANALYSIS = {
    .title = "daisy",
    .findings = daisy_findings,
    .totals = daisy_totals,
    .details = daisy_details,
};
