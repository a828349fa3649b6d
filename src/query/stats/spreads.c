/* How the durations in each group of calls are distributed. */
#include "tally.h"
#include "tracetop/base/parallel.h"
#include "tracetop/base/sort.h"

#include <assert.h>

enum { GROUP_JOBS = 64 };

/* The durations of all calls, group after group. Within a group each share fills a stretch of its own. */
typedef struct {
    const Tally *whole;
    Shares shares;
    Ticks *durations;
    size_t count;
    size_t *next; /* by share, then group: where its next duration goes */
} Listing;

/* Grows in step with the logarithm, and costs far less. */
static inline int64_t log_scale(double value) {
    float rough = (float)(value + 1);
    int32_t bits = 0;

    memcpy(&bits, &rough, sizeof bits);
    return bits;
}

static void fill_bins(Histogram *histogram, const Ticks *values, size_t count, double low, double high) {
    int64_t base = log_scale(low);
    double scale = HISTOGRAM_BINS / (double)(log_scale(high) - base + 1);

    for (size_t i = 0; i < count; i++) {
        int bin = (int)((double)(log_scale((double)values[i]) - base) * scale);
        histogram->bins[CLAMP(bin, 0, HISTOGRAM_BINS - 1)]++;
    }
}

/* Reorders `values`. */
static void spread_group(const Tally *whole, Group *group, Ticks *values, size_t count) {
    double squares = 0;
    Ticks least = INT64_MAX;

    for (size_t i = 0; i < count; i++) {
        double distance = (double)values[i] - group->avg;
        squares += distance * distance;
        least = MIN(least, values[i]);
    }
    group->min = (double)least;
    group->max = (double)group->longest;
    group->deviation = sqrt(squares / (double)count);

    /* Finding the median leaves the upper half after it. */
    size_t p50_rank = count / 2;
    size_t p99_rank = count * 99 / 100;
    group->p50 = (double)select_nth(values, count, p50_rank);
    group->p99 = (double)select_nth(values + p50_rank, count - p50_rank, p99_rank - p50_rank);
    if (group->histogram == NONE) return;

    Histogram *histogram = &whole->ops->histograms.at[group->histogram];
    *histogram = (Histogram){.low = query_time(whole->query, group->min), .high = query_time(whole->query, group->max)};
    fill_bins(histogram, values, count, group->min, group->max);
}

static size_t *next_of_share(const Listing *listing, size_t share) {
    return listing->next + share * listing->whole->ops->groups.count;
}

static void spread_some_groups(void *context, size_t job) {
    const Listing *listing = context;
    const Tally *whole = listing->whole;
    if (!progress_report(whole->query->progress, "Finding percentiles", (double)job / GROUP_JOBS)) return;

    /* A group's durations end where the last share stopped. */
    const size_t *end = next_of_share(listing, listing->shares.count - 1);
    for (size_t i = job; i < whole->ops->groups.count; i += GROUP_JOBS) {
        Group *group = &whole->ops->groups.at[i];

        if (group->calls && !group->aggregated)
            spread_group(whole, group, listing->durations + end[i] - group->calls, group->calls);
    }
}

static void list_durations(void *context, size_t share) {
    const Listing *listing = context;
    Tally *tally = &listing->shares.at[share];
    const Query *query = tally->query;
    size_t *next = next_of_share(listing, share);

    for (uint32_t span = tally->from; keep_counting(tally, span); span++) {
        if (!is_call(query->run, tally->calls, span)) continue;

        uint32_t group = grouper_group(&tally->grouper, span);
        if (run_is_aggregated(query->run) && tally->ops->groups.at[group].aggregated) continue;

        size_t place = next[group];
        listing->durations[place] = selected_duration(query->selection, span);
        next[group] = place + 1;
    }
}

static Listing plan_listing(const Tally *whole, Shares shares) {
    const Ops *ops = whole->ops;
    Listing listing = {.whole = whole, .shares = shares};
    listing.next = xmalloc(ops->groups.count * shares.count, sizeof *listing.next);

    for (size_t i = 0; i < ops->groups.count; i++) {
        for (size_t share = 0; share < shares.count; share++) {
            next_of_share(&listing, share)[i] = listing.count;
            if (!ops->groups.at[i].aggregated) listing.count += group_at(shares.at[share].ops, i)->calls;
        }
    }

    listing.durations = xmalloc(listing.count, sizeof *listing.durations);
    return listing;
}

static void reserve_histograms(Ops *ops) {
    for (size_t i = 0; i < ops->groups.count; i++) {
        Group *group = &ops->groups.at[i];
        if (group->calls < 2 || group->aggregated) continue;

        group->histogram = (uint32_t)ops->histograms.count;
        ops->histograms.count++;
    }
    ops->histograms.at = xcalloc(ops->histograms.count, sizeof(Histogram));
}

bool tally_spreads(const Tally *whole, Shares shares) {
    Progress *progress = whole->query->progress;
    if (whole->query->on_screen) reserve_histograms(whole->ops);

    Listing listing = plan_listing(whole, shares);
    parallel_task(shares.count, list_durations, &listing, progress, COUNTING_TASK);
    if (!progress_cancelled(progress)) parallel_for_items(listing.count, GROUP_JOBS, spread_some_groups, &listing);

    free(listing.durations);
    free(listing.next);
    return !progress_cancelled(progress);
}

/* An aggregated region, or a single call among such regions. */
typedef struct {
    double calls, mean, deviation, min, max;
} Sample;

static Sample sample_of(const Run *run, uint32_t span) {
    const Aggregates *given = &run->aggregates;
    double duration = (double)run->duration[span];

    if (!span_is_aggregate(run, span)) return (Sample){.calls = 1, .mean = duration, .min = duration, .max = duration};
    return (Sample){.calls = given->calls[span],
                    .mean = given->mean[span],
                    .deviation = given->deviation[span],
                    .min = given->min[span],
                    .max = given->max[span]};
}

static void pool_mean_and_range(Group *group, const Sample *sample, double weight) {
    group->avg += weight * sample->mean;
    group->min = fmin(group->min, sample->min);
    group->max = fmax(group->max, sample->max);
}

/* Needs the pooled mean. The caller takes the root of the sum. */
static void pool_variance(Group *group, const Sample *sample, double weight) {
    group->deviation += weight * (pow(sample->deviation, 2) + pow(sample->mean - group->avg, 2));
}

static void pool_samples(Tally *tally, void (*pool)(Group *group, const Sample *sample, double weight)) {
    const Run *run = tally->query->run;

    FOR_BITS (span, tally->calls) {
        if (!is_call(run, tally->calls, span)) continue;

        Group *group = group_of(tally, span);
        Sample sample = sample_of(run, span);
        double weight = sample.calls / (double)group->calls;
        if (group->aggregated && weight > 0) pool(group, &sample, weight);
    }
}

void tally_aggregates(Tally *tally) {
    Ops *ops = tally->ops;
    assert(run_is_aggregated(tally->query->run));

    for (size_t i = 0; i < ops->groups.count; i++) {
        Group *group = &ops->groups.at[i];
        if (!group->aggregated || !group->calls) continue;

        group->avg = 0;
        group->deviation = 0;
    }

    pool_samples(tally, pool_mean_and_range);
    pool_samples(tally, pool_variance);

    for (size_t i = 0; i < ops->groups.count; i++) {
        Group *group = &ops->groups.at[i];
        if (group->aggregated) group->deviation = sqrt(group->deviation);
    }
}

Histogram ops_histogram(const Query *query, const Ops *ops, uint32_t span, Time low, Time high) {
    const Run *run = query->run;
    Histogram histogram = {.low = low, .high = high};
    double low_ticks = (double)clock_ticks(run->clock, low);
    double high_ticks = (double)clock_ticks(run->clock, high);
    bool has_range = low_ticks <= high_ticks; /* false if either is unknown */
    if (span == NONE || span_is_aggregate(run, span) || run->family->is_digest || !has_range) return histogram;

    Grouper grouper;
    grouper_init(&grouper, query->run, &ops->keys);

    const Bits *calls = &query->selection->spans;
    Bits warm = {0};
    if (query->skip_first) {
        warm = calls_after_warm_up(query, &grouper);
        calls = &warm;
    }

    uint32_t group = grouper_group(&grouper, span);
    FOR_BITS (call, calls) {
        if (!is_call(run, calls, call) || grouper_group(&grouper, call) != group) continue;

        Ticks duration = selected_duration(query->selection, call);
        fill_bins(&histogram, &duration, 1, low_ticks, high_ticks);
    }

    bits_free(&warm);
    grouper_free(&grouper);
    return histogram;
}
