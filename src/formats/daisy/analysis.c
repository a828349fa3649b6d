#include "daisy.h"
#include "tracetop/base/sort.h"
#include "tracetop/query/details.h"
#include "tracetop/query/ops.h"

typedef struct {
    long double means, total, covered;
} Sums;

static Sums sum_regions(const Selection *selection) {
    const Run *run = selection->run;
    Sums sums = {.covered = run_is_aggregated(run) ? NAN : 0};
    FOR_BITS (span, &selection->spans) {
        if (run->flags[span] & SPAN_UNFINISHED) continue;
        long double duration = (long double)selected_duration(selection, span),
                    mean = span_is_aggregate(run, span) ? run->aggregates.mean[span] : duration;
        sums.means += isnan(mean) ? 0 : mean;
        sums.total += duration;
    }
    for (size_t i = 0; i < run->tracks.count; i++) {
        uint32_t spans = 0;
        sums.covered += (long double)selected_busy(selection, &run->tracks.at[i], &spans);
    }
    return sums;
}

static void daisy_totals(const Query *query, Table *summary) {
    Sums sums = sum_regions(query->selection);
    table_add_total(summary, "sum_of_means_ns", TYPE_TIME, ticks_cell(query->run, sums.means), true);
    table_add_total(summary, "covered_ns", TYPE_TIME, ticks_cell(query->run, sums.covered), true);
    table_add_total(summary, "total_ns", TYPE_TIME, ticks_cell(query->run, sums.total), true);
    table_add_total(summary, "aggregated", TYPE_FLAG, number_cell(run_is_aggregated(query->run)), false);
}

static long double weight(const Group *group) { return (long double)group_own_time(group); }

static const char *slot_text(const Run *run, uint32_t span, int slot) {
    const char *text = run_text(run, span_slot(run, span, slot));
    return text && *text ? text : "none";
}

static void say_hottest(const Query *query, const Ops *regions, Findings *findings) {
    const Run *run = query->run;
    const Group *hottest = regions->groups.at;
    for (size_t i = 1; i < regions->groups.count; i++)
        if (weight(&regions->groups.at[i]) > weight(hottest)) hottest = &regions->groups.at[i];

    uint32_t span = hottest->slowest;
    const char *target = run_text(run, span_slot(run, span, SLOT_TARGET));
    Text region = {0};
    text_add(&region, findings_name(findings, span_name(run, span)));
    if (target && *target) text_printf(&region, " on %s", target);
    if (span_slot(run, span, SLOT_ELEMENT))
        text_printf(&region, " (element %s of %s)", slot_text(run, span, SLOT_ELEMENT),
                    slot_text(run, span, SLOT_SDFG));

    findings_say(findings, LINE_FINDING, (Link){.pane = PANE_OPS, .span = span},
                 "The hottest region is %s: %s%s in %s call%s%s.", text_str(&region),
                 query_label(query, weight(hottest)).text, hottest->aggregated ? "" : " of its own",
                 label_count(hottest->calls).text, plural(hottest->calls),
                 hottest->aggregated ? ", with any regions inside it" : "");
    vec_free(&region);
}

static int heavier_first(const void *context, uint32_t a, uint32_t b) {
    const Group *groups = context;
    return COMPARE(weight(&groups[b]), weight(&groups[a]));
}

static void show_targets(const Query *query, const Ops *targets, Findings *findings) {
    long double all = 0;
    for (size_t i = 0; i < targets->groups.count; i++) all += weight(&targets->groups.at[i]);
    findings_heading(findings, run_is_aggregated(query->run)
                                   ? "Targets, by total time, in which nested regions count again"
                                   : "Targets, by self time");
    uint32_t *order = identity_order(targets->groups.count);
    sort_indexes(order, targets->groups.count, heavier_first, targets->groups.at);
    for (size_t line = 0; line < MIN(targets->groups.count, 8); line++) {
        const Group *group = &targets->groups.at[order[line]];
        Text filter = {0};
        filter_write_term(&filter, "target", run_text(query->run, span_slot(query->run, group->slowest, SLOT_TARGET)));
        findings_bar(findings, slot_text(query->run, group->slowest, SLOT_TARGET), query_label(query, weight(group)),
                     weight(group), all, (Link){.pane = PANE_OPS, .filter = text_str(&filter), .span = NONE});
        vec_free(&filter);
    }
    free(order);
}

static void daisy_findings(const Query *query, Findings *findings) {
    Error impossible;
    Query by_target = *query;
    by_target.group = "=target";
    by_target.cache = NULL;
    Ops *regions = ops_compute(query, false, &impossible), *targets = ops_compute(&by_target, false, &impossible);
    Sums sums = sum_regions(query->selection);
    if (regions->groups.count) say_hottest(query, regions, findings);
    if (isnan(sums.covered))
        findings_say(findings, LINE_FINDING, link_to(PANE_SLOWEST, NULL),
                     "All calls add up to %s, nested ones counted again; the sum of means is %s.",
                     query_label(query, sums.total).text, query_label(query, sums.means).text);
    else
        findings_say(findings, LINE_FINDING, link_to(PANE_TIMELINE, NULL),
                     "Regions cover %s; the sum of means, which counts nested ones again, is %s.",
                     query_label(query, sums.covered).text, query_label(query, sums.means).text);
    if (targets->groups.count > 1) show_targets(query, targets, findings);
    ops_free(regions);
    ops_free(targets);
}

static double number_at(const cJSON *object, const char *key) {
    double value = 0;
    return json_tree_number(json_tree_get(object, key), &value) ? value : NAN;
}

static Label figure(double value, bool is_runtime) {
    return isnan(value) ? label_format("unknown")
           : is_runtime ? label_time(time_of_ns(value * 1000))
                        : label_quantity(value);
}

static void add_metric(Details *details, const cJSON *metric) {
    if (!cJSON_IsObject(metric)) {
        details_field(details, metric->string, "%s", metric->valuestring ? metric->valuestring : "unknown");
        return;
    }
    bool is_runtime = strcmp(metric->string, "runtime") == 0;
    double variance = number_at(metric, "variance"), count = number_at(metric, "count");
    if (count == 0) details_field(details, metric->string, "never finished");
    else
        details_field(details, metric->string, "mean %s, min %s, max %s, stddev %s, count %.0f",
                      figure(number_at(metric, "mean"), is_runtime).text,
                      figure(number_at(metric, "min"), is_runtime).text,
                      figure(number_at(metric, "max"), is_runtime).text,
                      figure(is_runtime ? runtime_deviation(variance) : sqrt(variance), is_runtime).text, count);
}

static uint64_t line_number(double line) { return line >= 0 && line < 1e9 ? (uint64_t)line : 0; }

static void daisy_details(Run *run, uint32_t span, Details *details) {
    enum { RANGES_SHOWN = 8 };
    (void)run, (void)span;
    const cJSON *arguments = details->arguments, *ranges = json_tree_get(arguments, "source_ranges"),
                *metrics = json_tree_get(arguments, "metrics");
    int shown = 0;
    for (const cJSON *range = cJSON_IsArray(ranges) ? ranges->child : NULL; range && shown < RANGES_SHOWN;
         range = range->next, shown++) {
        const char *file = cJSON_GetStringValue(json_tree_get(range, "file"));
        const cJSON *from = json_tree_get(range, "from"), *to = json_tree_get(range, "to");
        if (!file) continue;
        details_field(details, "source", "%s:%.0f:%.0f-%.0f:%.0f", file, number_at(from, "line"),
                      number_at(from, "col"), number_at(to, "line"), number_at(to, "col"));
        details_source(details, file, line_number(number_at(from, "line")), line_number(number_at(to, "line")));
    }
    if (cJSON_IsObject(metrics) && metrics->child) details_heading(details, "Metrics");
    for (const cJSON *metric = cJSON_IsObject(metrics) ? metrics->child : NULL; metric; metric = metric->next)
        add_metric(details, metric);
}

const Analysis DAISY_ANALYSIS = {
    .title = "daisy", .findings = daisy_findings, .totals = daisy_totals, .details = daisy_details};
