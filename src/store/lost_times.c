/* A profiler that fails to time an event writes a zero, which would stretch the run back to the epoch. */
#include "tracetop/store/index.h"

/* A true start at zero is never followed by a silence of both this many times the rest, and this many seconds. */
enum { TIMES_THE_REST = 10, LEAST_SILENCE_S = 600 };

enum { US_PER_SECOND = 1000000, SECONDS_PER_YEAR = 365 * 24 * 3600 };

static bool is_counted(const Builder *builder, uint32_t span) {
    return builder_track_of(builder, span)->kind != TRACK_SUMMARY;
}

static bool zero_is_ages_away(const Builder *builder) {
    const Run *run = builder->run;
    Ticks first = INT64_MAX, last = INT64_MIN, zeros_end = 0;
    uint32_t zeros = 0, others = 0;

    for (uint32_t span = 0; span < run->span_count; span++) {
        if (!is_counted(builder, span)) continue;
        if (run->start[span] == 0) {
            zeros++;
            zeros_end = MAX(zeros_end, span_end(run, span));
            continue;
        }
        others++;
        first = MIN(first, run->start[span]);
        last = MAX(last, span_end(run, span));
    }

    if (!zeros || !others) return false;

    double least_silence = (double)LEAST_SILENCE_S * US_PER_SECOND * run->clock.ticks_per_us;
    if (first / TIMES_THE_REST <= last - first || (double)first <= least_silence) return false;

    /* A span that lasts until the others leaves no silence, unless that takes it from the epoch to the present. */
    double a_year = (double)SECONDS_PER_YEAR * US_PER_SECOND * run->clock.ticks_per_us;
    return (double)first - (double)zeros_end > least_silence || (double)first > a_year;
}

void builder_drop_lost_times(Builder *builder) {
    Run *run = builder->run;
    if (run->prediction || !zero_is_ages_away(builder)) return;

    Bits lost = bits_new(run->span_count, false);
    for (uint32_t span = 0; span < run->span_count; span++) {
        if (run->start[span] != 0 || !is_counted(builder, span)) continue;

        bits_add(&lost, span);
        warn(&run->warnings, WARN_BAD_TIME, run_location(run, run->offset[span]),
             "an event starts at 0, ages before all others, so its time was lost; it was skipped");
    }

    builder_remove_spans(builder, &lost);
    bits_free(&lost);
}
