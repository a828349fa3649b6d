/* A profiler that fails to time an event writes a zero, which would stretch the run back to the epoch. */
#include "tracetop/store/index.h"

/* A true start at zero is never followed by a silence of both this many times the rest, and this many seconds. */
enum { TIMES_THE_REST = 10, LEAST_SILENCE_S = 600 };

static bool is_counted(const Run *run, uint32_t span) { return run->tracks.at[run->track[span]].kind != TRACK_SUMMARY; }

static bool zero_is_ages_away(const Run *run) {
    Ticks first = INT64_MAX, last = INT64_MIN;
    uint32_t zeros = 0, others = 0;

    for (uint32_t span = 0; span < run->span_count; span++) {
        if (!is_counted(run, span)) continue;
        if (run->start[span] == 0) {
            zeros++;
            continue;
        }
        others++;
        first = MIN(first, run->start[span]);
        last = MAX(last, span_end(run, span));
    }

    return zeros && others && first / TIMES_THE_REST > last - first &&
           (double)first > LEAST_SILENCE_S * 1e6 * run->clock.ticks_per_us;
}

void run_drop_lost_times(Run *run) {
    if (!zero_is_ages_away(run)) return;

    Bits lost = bits_new(run->span_count, false);
    for (uint32_t span = 0; span < run->span_count; span++) {
        if (run->start[span] != 0 || !is_counted(run, span)) continue;

        bits_add(&lost, span);
        warn(&run->warnings, WARN_BAD_TIME, run_location(run, run->offset[span]),
             "an event starts at 0, ages before all others, so its time was lost; it was skipped");
    }

    run_remove_spans(run, &lost);
    bits_free(&lost);
}
