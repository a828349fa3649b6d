/* One time axis for a log whose chips and sections each count cycles of their own. */
#include "tenstorrent.h"

#include <assert.h>

typedef struct {
    Builder *builder;
    uint32_t section;
    long double base;  /* where the section starts */
    long double scale; /* ticks in one of its cycles */
} Aligner;

static Clock choose_clock(const DeviceLog *log, double forced_mhz) {
    if (forced_mhz > 0) return (Clock){.ticks_per_us = forced_mhz, .counts_cycles = true};

    double mhz = log->sections.at[0].mhz;
    bool mixed = false;
    for (size_t i = 0; i < log->sections.count; i++) {
        if (log->sections.at[i].mhz == 0) return (Clock){.counts_cycles = true};
        if (log->sections.at[i].mhz != mhz) mixed = true;
    }

    /* Sections with different clocks cannot share a cycle. */
    if (mixed) return PICOSECOND_CLOCK;
    return (Clock){.ticks_per_us = mhz, .counts_cycles = true};
}

static void warn_of_clock(Run *run) {
    if (run->clock.ticks_per_us == 0)
        warn(&run->warnings, WARN_NO_CLOCK, run_whole(run),
             "the clock is unknown, so times are in cycles; give it with --mhz");
    if (!run->clock.counts_cycles)
        warn(&run->warnings, WARN_MIXED, run_whole(run),
             "its sections have different clocks; each is converted with its own, and cycles are not given");
}

/* The shift of the track's chip in this section; NOT_STARTED when it is new. */
static Ticks *shift_of(const Aligner *aligner, uint32_t track) {
    DeviceLog *log = aligner->builder->run->detail;
    uint32_t index = map_number(&log->origins, pair_key(aligner->section, log->core_of_track.at[track].chip));

    if (index == log->shifts.count) vec_push(&log->shifts, NOT_STARTED);
    return &log->shifts.at[index];
}

static long double aligned(const Aligner *aligner, Ticks cycle, Ticks shift) {
    return aligner->base + (long double)(cycle - shift) * aligner->scale;
}

/* Raises `last` to the latest end. False if that is past the limit. */
static bool align_spans(const Aligner *aligner, uint32_t from, uint32_t to, long double *last) {
    Run *run = aligner->builder->run;
    const uint32_t *track = aligner->builder->track;

    for (uint32_t span = from; span < to; span++) {
        Ticks *shift = shift_of(aligner, track[span]);
        *shift = MIN(*shift, run->start[span]);
    }

    for (uint32_t span = from; span < to; span++) {
        Ticks shift = *shift_of(aligner, track[span]);
        long double start = aligned(aligner, run->start[span], shift);
        long double end = aligned(aligner, span_end(run, span), shift);

        *last = MAX(*last, end);
        if (*last > TICK_LIMIT) return false;

        run->start[span] = llrintl(start);
        run->duration[span] = llrintl(end) - run->start[span];
    }
    return true;
}

static void align_marks(const Aligner *aligner, uint32_t from, uint32_t to) {
    for (uint32_t i = from; i < to; i++) {
        Mark *mark = &aligner->builder->run->marks.at[i];
        Ticks *shift = shift_of(aligner, mark->track);
        if (*shift == NOT_STARTED) *shift = mark->time;

        long double time = aligned(aligner, mark->time, *shift);
        mark->time = llrintl(CLAMP(time, -TICK_LIMIT, TICK_LIMIT));
        mark->value *= (double)aligner->scale;
    }
}

/* Chips do not share a clock, so each starts at `cursor`, which then moves past the section. */
static bool align_section(Builder *builder, uint32_t number, Ticks *cursor) {
    const Run *run = builder->run;
    DeviceLog *log = run->detail;
    Section section = log->sections.at[number];
    Section before = number ? log->sections.at[number - 1] : (Section){0};
    size_t first_shift = log->shifts.count;

    Aligner aligner = {.builder = builder, .section = number, .base = (long double)*cursor, .scale = 1};
    if (!run->clock.counts_cycles) aligner.scale = (long double)run->clock.ticks_per_us / section.mhz;

    long double last = aligner.base;
    if (!align_spans(&aligner, before.end_span, section.end_span, &last)) return false;
    align_marks(&aligner, before.end_mark, section.end_mark);

    for (size_t i = first_shift; i < log->shifts.count; i++) log->shifts.at[i] -= *cursor;
    *cursor = llrintl(last) + 1;
    return true;
}

bool align_sections(Builder *builder, double forced_mhz, Error *error) {
    Run *run = builder->run;
    const DeviceLog *log = run->detail;
    assert(log->sections.count > 0);

    run->clock = choose_clock(log, forced_mhz);
    warn_of_clock(run);

    Ticks cursor = 0;
    for (uint32_t i = 0; i < log->sections.count; i++)
        if (!align_section(builder, i, &cursor))
            return fail(error, "%s: its times span more than the limit of 4e18 ticks", run->name);
    return true;
}
