/* Times and quantities: from a run's ticks to nanoseconds, and to and from what people write. */
#ifndef TRACETOP_BASE_UNITS_H
#define TRACETOP_BASE_UNITS_H

#include "tracetop/base/number.h"

#include <math.h>

/* A run counts time in whole ticks, so that cycles and simulated femtoseconds stay exact. */
typedef int64_t Ticks;

typedef struct {
    double ticks_per_us; /* 0 when the clock is unknown */
    bool counts_cycles;  /* a tick is a device cycle */
} Clock;

#define NANOSECOND_CLOCK ((Clock){.ticks_per_us = 1000})
#define PICOSECOND_CLOCK ((Clock){.ticks_per_us = 1e6})

/* Either figure is NaN when it is not known. */
typedef struct {
    long double ns;
    double cycles;
} Time;

#define UNKNOWN_TIME ((Time){NAN, NAN})

Time clock_time(Clock clock, long double ticks);
static inline Time time_of_ns(long double ns) { return (Time){ns, NAN}; }

static inline Time time_of_size(long double size, bool in_cycles) {
    if (in_cycles) return (Time){NAN, (double)size};
    return time_of_ns(size);
}

/* The figure to compare and draw: nanoseconds, or cycles without a clock. */
static inline long double time_size(Time time) { return isnan(time.ns) ? time.cycles : time.ns; }

/* Fractional ticks; NaN when the clock cannot express `time`. */
long double clock_ticks(Clock clock, Time time);

/* Reads "1.5ms", "200cy" or "0". */
bool parse_time(Slice text, Time *time);

/* A short string by value, so that it can be formatted in place. */
typedef struct {
    char text[48];
} Label;

PRINTF_LIKE(1) Label label_format(const char *format, ...);

/* Three significant digits and a unit: "9.35 us". "-" when unknown. */
Label label_time(Time time);
static inline Label label_ticks(Clock clock, long double ticks) { return label_time(clock_time(clock, ticks)); }

/* With enough digits to tell apart instants that are `step` apart. */
Label label_instant(Time time, Time step);

Label label_count(uint64_t count);       /* 1,204,311 */
Label label_quantity(long double value); /* 1.25 G */
Label label_bytes(long double bytes);    /* 2.09 GB, in powers of 1,000 */
Label label_percent(long double percent);

/* 100 * part / whole; 0 when there is no whole. */
static inline double percent_of(long double part, long double whole) {
    if (whole > 0) return (double)(100 * part / whole);
    return 0;
}

static inline Label label_ns(double ns) { return label_time(time_of_ns(ns)); }

static inline bool reaches_percent(Wide part, int percent, Wide whole) { return part * 100 >= whole * percent; }

static inline bool same_time(Time a, Time b) {
    return time_size(a) == time_size(b) || (isnan(time_size(a)) && isnan(time_size(b)));
}

#endif
