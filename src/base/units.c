#include "tracetop/base/units.h"

#include <inttypes.h>
#include <stdio.h>

enum { NS_PER_US = 1000, PS_PER_NS = 1000, PS_DIGITS = 3, MOST_DECIMALS = 15 };

/* From here up, three significant digits would read "1000", so the next unit is used. */
#define ROUNDS_TO_THOUSAND 999.5L

typedef struct {
    const char *name;
    long double ns;
    int digits; /* `ns` is ten to this power */
} TimeUnit;

static const TimeUnit UNITS[] = {{"ns", 1, 0}, {"us", 1e3L, 3}, {"ms", 1e6L, 6}, {"s", 1e9L, 9}};

Time clock_time(Clock clock, long double ticks) {
    Time time = UNKNOWN_TIME;

    if (clock.counts_cycles) time.cycles = (double)ticks;

    if (clock.ticks_per_us == NS_PER_US) time.ns = ticks;
    else if (clock.ticks_per_us > 0) time.ns = ticks * NS_PER_US / clock.ticks_per_us;
    return time;
}

long double clock_ticks(Clock clock, Time time) {
    if (time.ns == 0) return 0;
    if (isnan(time.ns)) return clock.counts_cycles ? time.cycles : NAN;

    if (clock.ticks_per_us == NS_PER_US) return time.ns;
    if (clock.ticks_per_us > 0) return time.ns * clock.ticks_per_us / NS_PER_US;
    return NAN;
}

static const TimeUnit *unit_named(Slice name) {
    /* The micro sign and the Greek letter look alike. */
    if (slice_is(name, "\u00b5s") || slice_is(name, "\u03bcs")) name = SLICE("us");

    for (size_t i = 0; i < COUNT_OF(UNITS); i++)
        if (slice_is(name, UNITS[i].name)) return &UNITS[i];
    return NULL;
}

/* As exactly as its size allows. */
static bool parse_ns(Slice number, const TimeUnit *unit, Time *time) {
    int64_t ps = 0, ns = 0;
    double rough = 0;

    if (parse_scaled(number, unit->digits + PS_DIGITS, &ps)) *time = time_of_ns((long double)ps / PS_PER_NS);
    else if (parse_scaled(number, unit->digits, &ns)) *time = time_of_ns((long double)ns);
    else if (parse_double(number, &rough)) *time = time_of_ns(rough * unit->ns);
    else return false;
    return true;
}

/* Up to the last digit or point. */
static Slice without_unit(Slice text) {
    while (text.length) {
        char last = text.at[text.length - 1];
        if (is_digit(last) || last == '.') break;
        text.length--;
    }
    return text;
}

bool parse_time(Slice text, Time *time) {
    if (!text.length) return false;

    Slice number = without_unit(text);
    Slice suffix = slice_trim(slice_from(text, number.length));
    const TimeUnit *unit = unit_named(suffix);
    if (unit) return parse_ns(number, unit, time);

    double cycles = 0;
    if (!parse_double(number, &cycles)) return false;

    *time = (Time){NAN, cycles};
    if (cycles == 0) { /* the same on every clock, so it needs no unit */
        time->ns = 0;
        if (!suffix.length) return true;
    }
    return slice_is(suffix, "cy");
}

Label label_format(const char *format, ...) {
    Label label;
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(label.text, sizeof label.text, format, arguments);
    va_end(arguments);

    return label;
}

/* For three significant digits after rounding. */
static int decimals_for(long double value) {
    if (fabsl(value) >= 99.95L) return 0;
    if (fabsl(value) >= 9.995L) return 1;
    return 2;
}

static const TimeUnit *unit_for(long double ns) {
    const TimeUnit *unit = UNITS;
    const TimeUnit *largest = &UNITS[COUNT_OF(UNITS) - 1];

    while (unit < largest && fabsl(ns) >= ROUNDS_TO_THOUSAND * unit->ns) unit++;
    return unit;
}

Label label_time(Time time) {
    if (isnan(time.ns) && isnan(time.cycles)) return label_format("-");
    if (isnan(time.ns)) return label_format("%.0f cy", time.cycles);
    if (time.ns == 0) return label_format("0");

    const TimeUnit *unit = unit_for(time.ns);
    long double value = time.ns / unit->ns;
    bool is_whole_ns = unit->ns == 1 && value == floorl(value);
    int decimals = is_whole_ns ? 0 : decimals_for(value);

    return label_format("%.*Lf %s", decimals, value, unit->name);
}

Label label_instant(Time time, Time step) {
    const long double slack = 1e-9L; /* or an inexact logarithm would add a digit */

    if (isnan(time.ns) || time.ns == 0) return label_time(time);
    if (isnan(step.ns) || step.ns <= 0) return label_time(time);

    const TimeUnit *unit = unit_for(time.ns);
    int decimals = (int)ceill(log10l(unit->ns / step.ns) - slack);
    return label_format("%.*Lf %s", CLAMP(decimals, 0, MOST_DECIMALS), time.ns / unit->ns, unit->name);
}

Label label_count(uint64_t count) {
    Label digits = label_format("%" PRIu64, count);
    size_t length = strlen(digits.text);
    Label label = {{0}};
    char *out = label.text;

    for (size_t i = 0; i < length; i++) {
        if (i > 0 && (length - i) % 3 == 0) *out++ = ',';
        *out++ = digits.text[i];
    }
    return label;
}

Label label_quantity(long double value) {
    if (isnan(value)) return label_format("-");

    bool needs_no_prefix = fabsl(value) < 1e4L;
    bool is_beyond_prefixes = fabsl(value) >= 1e21L;
    if (needs_no_prefix || is_beyond_prefixes) return label_format("%.4Lg", value);

    const char *prefix = "kMGTPE";
    value /= 1000;
    while (fabsl(value) >= ROUNDS_TO_THOUSAND && prefix[1]) {
        value /= 1000;
        prefix++;
    }
    return label_format("%.*Lf %c", decimals_for(value), value, *prefix);
}

Label label_bytes(long double bytes) {
    Label amount = label_quantity(bytes);
    if (isnan(bytes)) return amount;

    return label_format("%.40s%sB", amount.text, strchr(amount.text, ' ') ? "" : " ");
}

Label label_percent(long double percent) {
    if (isnan(percent)) return label_format("-");
    return label_format("%.1Lf%%", percent);
}
