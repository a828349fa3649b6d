/* Regions that were recorded as statistics over all their calls. */
#include "daisy.h"

#define CALLS_COLUMN "calls"
#define MEAN_COLUMN "mean"
#define MIN_COLUMN "min"
#define MAX_COLUMN "max"
#define DEVIATION_COLUMN "deviation"

#define CALL_LIMIT 1e15

/* How far a region's dur may lie from its mean times its count, as a fraction of that. */
#define TOTAL_TOLERANCE 0.01

/* Through the digits, so that 170.579 us is exactly 170579 ns. */
static double nanoseconds_in(JsonValue object, const char *key) {
    enum { FEMTOSECOND_PLACES = 9 };
    const long double femtoseconds_per_ns = 1e6L;
    int64_t femtoseconds = 0;

    if (parse_scaled(json_get(object, key).text, FEMTOSECOND_PLACES, &femtoseconds))
        return (double)(femtoseconds / femtoseconds_per_ns);
    return number_in(object, key) * NS_PER_US;
}

/* It may have a fraction. */
static double read_count(ChromeReader *reader, const Event *event, JsonValue metric) {
    double count = number_in(metric, "count");
    if (count >= 0 && count < CALL_LIMIT) return count;

    reader_warn(reader, event, WARN_BAD_VALUE,
                "an aggregated region has no usable runtime count and is taken as one call");
    return 1;
}

static Runtime read_runtime(JsonValue metric, double count) {
    /* The writer leaves garbage in the times of a region that never finished. */
    if (count < 1) return (Runtime){.calls = floor(count), .mean = NAN, .min = NAN, .max = NAN, .deviation = NAN};

    return (Runtime){
        .calls = floor(count),
        .mean = nanoseconds_in(metric, "mean"),
        .min = nanoseconds_in(metric, "min"),
        .max = nanoseconds_in(metric, "max"),
        .deviation = runtime_deviation(number_in(metric, "variance")) * NS_PER_US,
    };
}

/* 0 if `total` is unknown or would end out of range. */
static Ticks total_as_duration(double total, Ticks start) {
    Ticks room = TICK_LIMIT - MAX(start, 0);
    bool fits = total >= 0 && total < (double)room;
    return fits ? llround(total) : 0;
}

Runtime describe_aggregate(ChromeReader *reader, const Event *event, NewSpan *draft) {
    JsonValue metric = json_get(event_arg(event, "metrics"), "runtime");
    double count = read_count(reader, event, metric);
    Runtime runtime = read_runtime(metric, count);

    bool was_called = count >= 1;
    double total = was_called ? runtime.mean * count : 0;
    bool has_duration = draft->duration >= 0;
    bool disagrees = has_duration && fabs((double)draft->duration - total) > TOTAL_TOLERANCE * total + 1;
    if (disagrees && was_called)
        reader_warn(reader, event, WARN_BAD_VALUE,
                    "a region's dur is not its mean times its count; the latter is used");

    draft->kind = TRACK_TOTALS;
    if (!has_duration || disagrees) draft->duration = total_as_duration(total, draft->start);
    return runtime;
}

static void store_number(Run *run, const char *name, uint32_t span, double value) {
    Column *column = run_column(run, name, COLUMN_NUMBER);
    *column_number(column, span) = value;
}

void store_aggregate(Run *run, uint32_t span, const Runtime *runtime) {
    store_number(run, CALLS_COLUMN, span, runtime->calls);
    store_number(run, MEAN_COLUMN, span, runtime->mean);
    store_number(run, MIN_COLUMN, span, runtime->min);
    store_number(run, MAX_COLUMN, span, runtime->max);
    store_number(run, DEVIATION_COLUMN, span, runtime->deviation);
}

bool has_aggregates(const Run *run) { return run_find_column(run, CALLS_COLUMN) != NULL; }

static bool was_entered(const Run *run, const double *calls, uint32_t span) {
    return run->start[span] != 0 || calls[span] != 0;
}

/* 0 if no region was entered. */
static Ticks earliest_entry(const Run *run, const double *calls) {
    Ticks earliest = INT64_MAX;

    for (uint32_t span = 0; span < run->span_count; span++)
        if (was_entered(run, calls, span)) earliest = MIN(earliest, run->start[span]);
    return earliest == INT64_MAX ? 0 : earliest;
}

static void mark_entry(Builder *builder, uint32_t span) {
    Run *run = builder->run;
    Mark entry = {
        .time = run->start[span],
        .offset = NO_OFFSET,
        .value = NAN,
        .track = builder->track[span],
        .name = span_slot(run, span, SITE_NAME),
    };

    vec_push(&run->marks, entry);
}

void mark_first_entries(Builder *builder) {
    Run *run = builder->run;
    assert(has_aggregates(run) && !builder_is_sorted(builder));

    const double *calls = column_values(run_find_column(run, CALLS_COLUMN), run->span_count);
    Ticks earliest = earliest_entry(run, calls);

    for (uint32_t span = 0; span < run->span_count; span++) {
        bool is_aggregate = !isnan(calls[span]);

        if (!was_entered(run, calls, span)) run->start[span] = earliest;
        else if (is_aggregate) mark_entry(builder, span);
    }
}

static uint32_t count_single_calls(const Run *run) {
    uint32_t singles = 0;

    for (uint32_t span = 0; span < run->span_count; span++)
        if (!span_is_aggregate(run, span)) singles++;
    return singles;
}

void use_aggregates(Run *run) {
    assert(has_aggregates(run));

    run->aggregates = (Aggregates){
        .calls = run_column_values(run, CALLS_COLUMN),
        .mean = run_column_values(run, MEAN_COLUMN),
        .min = run_column_values(run, MIN_COLUMN),
        .max = run_column_values(run, MAX_COLUMN),
        .deviation = run_column_values(run, DEVIATION_COLUMN),
    };
    run->wall = -1;
    run->tree_keys = "module,function";
    run->timeline_note = "Aggregated regions have totals, not intervals: only each one's first entry can be marked.";

    warn_many(&run->warnings, WARN_MIXED, count_single_calls(run), run_whole(run),
              "a single invocation stands among aggregated regions");
}
