#include "tracetop/base/units.h"

#include <inttypes.h>
#include <stdio.h>

static const struct {
    const char *name;
    long double ns;
    int digits;
} UNITS[] = {{"ns", 1, 0}, {"us", 1e3L, 3}, {"ms", 1e6L, 6}, {"s", 1e9L, 9}};

Time clock_time(Clock clock, long double ticks) {
    Time time = {NAN, clock.counts_cycles ? (double)ticks : NAN};
    if (clock.ticks_per_us == 1000) time.ns = ticks;
    else if (clock.ticks_per_us > 0) time.ns = ticks * 1000 / clock.ticks_per_us;
    return time;
}

long double clock_ticks(Clock clock, Time time) {
    if (time.ns == 0) return 0;
    if (isnan(time.ns)) return clock.counts_cycles ? time.cycles : NAN;
    if (clock.ticks_per_us == 1000) return time.ns;
    return clock.ticks_per_us > 0 ? time.ns * clock.ticks_per_us / 1000 : NAN;
}

static bool parse_ns(Slice number, size_t unit, Time *time) {
    int64_t picoseconds = 0, whole = 0;
    double rough = 0;
    if (parse_scaled(number, UNITS[unit].digits + 3, &picoseconds)) *time = time_of_ns((long double)picoseconds / 1000);
    else if (parse_scaled(number, UNITS[unit].digits, &whole)) *time = time_of_ns((long double)whole);
    else if (parse_double(number, &rough)) *time = time_of_ns(rough * UNITS[unit].ns);
    else return false;
    return true;
}

bool parse_time(Slice text, Time *time) {
    if (!text.length) return false;
    size_t split = text.length;
    while (split && !is_digit(text.at[split - 1]) && text.at[split - 1] != '.') split--;
    Slice number = {text.at, split}, unit = slice_trim(slice_from(text, split));
    if (slice_is(unit, "\u00b5s") || slice_is(unit, "\u03bcs")) unit = SLICE("us");
    for (size_t i = 0; i < COUNT_OF(UNITS); i++)
        if (slice_is(unit, UNITS[i].name)) return parse_ns(number, i, time);
    double value = 0;
    if (!parse_double(number, &value)) return false;
    *time = (Time){value == 0 ? 0 : NAN, value};
    return slice_is(unit, "cy") || (!unit.length && value == 0);
}

Label label_format(const char *format, ...) {
    Label label;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(label.text, sizeof label.text, format, arguments);
    va_end(arguments);
    return label;
}

static int decimals_for(long double value) {
    value = fabsl(value);
    return value >= 99.95L ? 0 : value >= 9.995L ? 1 : 2;
}

static size_t unit_for(long double ns) {
    size_t unit = 0;
    while (unit + 1 < COUNT_OF(UNITS) && fabsl(ns) >= 999.5L * UNITS[unit].ns) unit++;
    return unit;
}

Label label_time(Time time) {
    if (isnan(time.ns)) return isnan(time.cycles) ? label_format("-") : label_format("%.0f cy", time.cycles);
    if (time.ns == 0) return label_format("0");
    size_t unit = unit_for(time.ns);
    long double value = time.ns / UNITS[unit].ns;
    bool whole_ns = unit == 0 && value == floorl(value);
    return label_format("%.*Lf %s", whole_ns ? 0 : decimals_for(value), value, UNITS[unit].name);
}

Label label_instant(Time time, Time step) {
    if (isnan(time.ns) || time.ns == 0 || !(step.ns > 0)) return label_time(time);
    size_t unit = unit_for(time.ns);
    int decimals = (int)ceill(log10l(UNITS[unit].ns / step.ns) - 1e-9L);
    return label_format("%.*Lf %s", CLAMP(decimals, 0, 15), time.ns / UNITS[unit].ns, UNITS[unit].name);
}

Label label_count(uint64_t count) {
    Label digits = label_format("%" PRIu64, count), label = {{0}};
    size_t length = strlen(digits.text), at = 0;
    for (size_t i = 0; i < length; i++) {
        if (i && (length - i) % 3 == 0) label.text[at++] = ',';
        label.text[at++] = digits.text[i];
    }
    return label;
}

Label label_quantity(long double value) {
    static const char prefixes[] = "kMGTPE";
    if (isnan(value)) return label_format("-");
    if (fabsl(value) < 1e4L || fabsl(value) >= 1e21L) return label_format("%.4Lg", value);
    size_t prefix = 0;
    value /= 1000;
    for (; fabsl(value) >= 999.5L && prefixes[prefix + 1]; prefix++) value /= 1000;
    return label_format("%.*Lf %c", decimals_for(value), value, prefixes[prefix]);
}

Label label_percent(long double percent) {
    return isnan(percent) ? label_format("-") : label_format("%.1Lf%%", percent);
}
