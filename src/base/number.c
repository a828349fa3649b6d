#include "tracetop/base/number.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

bool parse_u64(Slice text, uint64_t *value) {
    uint64_t sum = 0;
    for (size_t i = 0; i < text.length; i++) {
        if (!is_digit(text.at[i]) || __builtin_mul_overflow(sum, 10, &sum) ||
            __builtin_add_overflow(sum, (uint64_t)(text.at[i] - '0'), &sum))
            return false;
    }
    *value = sum;
    return text.length > 0;
}

typedef struct {
    bool negative;
    Slice whole, fraction;
    int64_t exponent;
} Decimal;

static Slice take_digits(const char **at, const char *end) {
    const char *from = *at;
    while (*at < end && is_digit(**at)) ++*at;
    return slice_between(from, *at);
}

/* Whether the sign taken, if any, was a minus. */
static bool take_sign(const char **at, const char *end) {
    return *at < end && (**at == '-' || **at == '+') && *(*at)++ == '-';
}

static bool split_decimal(Slice text, Decimal *decimal) {
    if (!text.length) return false;
    const char *at = text.at, *end = at + text.length;
    *decimal = (Decimal){.negative = take_sign(&at, end)};
    decimal->whole = take_digits(&at, end);
    if (at < end && *at == '.') {
        at++;
        decimal->fraction = take_digits(&at, end);
    }
    if (at < end && (*at | 0x20) == 'e') {
        at++;
        bool negative = take_sign(&at, end);
        Slice digits = take_digits(&at, end);
        uint64_t size = 0;
        if (!digits.length) return false;
        if (!parse_u64(digits, &size) || size > INT32_MAX) size = INT32_MAX;
        decimal->exponent = negative ? -(int64_t)size : (int64_t)size;
    }
    return at == end && decimal->whole.length + decimal->fraction.length > 0;
}

static int digit_at(const Decimal *decimal, size_t i) {
    if (i < decimal->whole.length) return decimal->whole.at[i] - '0';
    i -= decimal->whole.length;
    return i < decimal->fraction.length ? decimal->fraction.at[i] - '0' : 0;
}

static bool parse_any_scaled(Slice text, int shift, int64_t *value) {
    Decimal decimal;
    if (!split_decimal(text, &decimal)) return false;
    int64_t kept = (int64_t)decimal.whole.length + decimal.exponent + shift, sum = 0;
    kept = MIN(kept, (int64_t)text.length + 20); /* more zeros than this overflow, or change nothing */
    for (int64_t i = 0; i < kept; i++)
        if (__builtin_mul_overflow(sum, 10, &sum) || __builtin_add_overflow(sum, digit_at(&decimal, (size_t)i), &sum))
            return false;
    if (kept >= 0 && digit_at(&decimal, (size_t)kept) >= 5 && __builtin_add_overflow(sum, 1, &sum)) return false;
    *value = decimal.negative ? -sum : sum;
    return true;
}

bool parse_scaled(Slice text, int shift, int64_t *value) {
    static const uint64_t powers[] = {1, 10, 100, 1000, 10000, 100000, 1000000, 10000000, 100000000, 1000000000};
    /* Nearly every time in a trace is a few plain digits that need no rounding. */
    size_t i = 0, point = text.length;
    uint64_t sum = 0;
    for (; i < text.length; i++) {
        unsigned digit = (unsigned)(text.at[i] - '0');
        if (digit < 10) sum = sum * 10 + digit;
        else if (text.at[i] == '.' && point == text.length) point = i;
        else break;
    }
    size_t padding = (size_t)shift - (point < i ? i - point - 1 : 0);
    if (i == text.length && point > 0 && point + (size_t)shift <= 19 && padding < COUNT_OF(powers) &&
        sum * powers[padding] <= INT64_MAX) {
        *value = (int64_t)(sum * powers[padding]);
        return true;
    }
    return parse_any_scaled(text, shift, value);
}

/* Up to 15 digits and their power of ten are exact as doubles, so one division rounds as strtod does. */
static bool divide_exactly(const Decimal *decimal, double *value) {
    size_t digits = decimal->whole.length + decimal->fraction.length;
    if (decimal->exponent || digits > 15) return false;
    int64_t sum = 0, power = 1;
    for (size_t i = 0; i < digits; i++) sum = sum * 10 + digit_at(decimal, i);
    for (size_t i = 0; i < decimal->fraction.length; i++) power *= 10;
    *value = (double)sum / (double)(decimal->negative ? -power : power);
    return true;
}

bool parse_double(Slice text, double *value) {
    Decimal decimal;
    char copy[400];
    if (text.length >= sizeof copy || !split_decimal(text, &decimal)) return false;
    if (divide_exactly(&decimal, value)) return true;
    memcpy(copy, text.at, text.length);
    copy[text.length] = '\0';
    *value = strtod(copy, NULL); /* the program never sets LC_NUMERIC */
    return isfinite(*value);
}

void text_shortest(Text *text, double value) {
    char digits[40];
    int precision = 0;
    for (; precision < 17; precision++) {
        snprintf(digits, sizeof digits, "%.*e", precision, value);
        if (strtod(digits, NULL) == value) break;
    }
    const char *mark = strchr(digits, 'e');
    int exponent = mark ? (int)strtol(mark + 1, NULL, 10) : INT16_MAX;
    if (exponent < -4 || exponent >= 16) text_add(text, digits);
    else text_printf(text, "%.*f", MAX(precision - exponent, 1), value);
}

void text_number(Text *text, long double value) {
    if (fabsl(value) < 9e18L && value == (long double)(int64_t)value) text_printf(text, "%" PRId64, (int64_t)value);
    else if (fabsl(value) >= 1e15L && fabsl(value) < 1e30L) text_printf(text, "%.0Lf", value);
    else text_printf(text, "%.15Lg", value);
}
