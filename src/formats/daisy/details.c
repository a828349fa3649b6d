/* A region's source ranges and metrics, for Details. */
#include "tracetop/query/details.h"
#include "daisy.h"

/* NaN if the member is missing or no number. */
static double number_at(const cJSON *object, const char *key) {
    double value = 0;
    if (!json_tree_number(json_tree_get(object, key), &value)) return NAN;
    return value;
}

/* 0 for what cannot be one. */
static uint64_t line_number(double line) {
    enum { LINE_LIMIT = 1000000000 };
    return line >= 0 && line < LINE_LIMIT ? (uint64_t)line : 0;
}

static void add_source_range(Details *details, const cJSON *range) {
    const char *file = cJSON_GetStringValue(json_tree_get(range, "file"));
    if (!file) return;

    const cJSON *from = json_tree_get(range, "from");
    const cJSON *to = json_tree_get(range, "to");
    double first_line = number_at(from, "line");
    double last_line = number_at(to, "line");

    details_field(details, "source", "%s:%.0f:%.0f-%.0f:%.0f", file, first_line, number_at(from, "col"), last_line,
                  number_at(to, "col"));
    details_source(details, file, line_number(first_line), line_number(last_line));
}

static void add_source_ranges(Details *details, const cJSON *ranges) {
    enum { RANGES_SHOWN = 8 };
    if (!cJSON_IsArray(ranges)) return;

    const cJSON *range = ranges->child;
    for (int shown = 0; range && shown < RANGES_SHOWN; shown++) {
        add_source_range(details, range);
        range = range->next;
    }
}

/* The nanoseconds in a metric's unit; 0 if it is no time. */
static double unit_of(const char *metric) {
    if (same_text(metric, "runtime")) return NS_PER_US;
    return same_text(metric, "perf::TASK-CLOCK") || same_text(metric, "perf::CPU-CLOCK") ? 1 : 0;
}

static Label figure(double value, double unit) {
    if (isnan(value)) return label_format("unknown");
    if (unit > 0) return label_time(time_of_ns(value * unit));
    return label_quantity(value);
}

static void add_statistics(Details *details, const cJSON *metric) {
    double count = number_at(metric, "count");
    if (count == 0) {
        details_field(details, metric->string, "never finished");
        return;
    }

    bool is_runtime = strcmp(metric->string, "runtime") == 0;
    double variance = number_at(metric, "variance");
    double deviation = is_runtime ? runtime_deviation(variance) : sqrt(variance);

    double unit = unit_of(metric->string);
    Label mean = figure(number_at(metric, "mean"), unit);
    Label min = figure(number_at(metric, "min"), unit);
    Label max = figure(number_at(metric, "max"), unit);
    Label stddev = figure(deviation, unit);
    details_field(details, metric->string, "mean %s, min %s, max %s, stddev %s, count %.0f", mean.text, min.text,
                  max.text, stddev.text, count);
}

static void add_metrics(Details *details, const cJSON *metrics) {
    if (!cJSON_IsObject(metrics) || !metrics->child) return;

    details_heading(details, "Metrics");
    for (const cJSON *metric = metrics->child; metric; metric = metric->next) {
        if (cJSON_IsObject(metric)) add_statistics(details, metric);
        else if (metric->valuestring) details_field(details, metric->string, "%s", metric->valuestring);
        else details_field(details, metric->string, "unknown");
    }
}

void daisy_details(Run *run, uint32_t span, Details *details) {
    (void)run;
    (void)span;

    add_source_ranges(details, json_tree_get(details->arguments, "source_ranges"));
    add_metrics(details, json_tree_get(details->arguments, "metrics"));
}
