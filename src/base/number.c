#include "tracetop/base/number.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

enum {
    KEPT_DIGITS = 19,       /* as many as always fit in 64 bits */
    EXACT_DIGITS = 15,      /* as many as are always exact in a double */
    ROUND_TRIP_DIGITS = 17, /* as many as tell any two doubles apart */
    LONGEST_DOUBLE = 400,   /* in bytes of text */
};

static const uint64_t POWERS_OF_TEN[KEPT_DIGITS + 1] = {1U,
                                                        10U,
                                                        100U,
                                                        1000U,
                                                        10000U,
                                                        100000U,
                                                        1000000U,
                                                        10000000U,
                                                        100000000U,
                                                        1000000000U,
                                                        10000000000U,
                                                        100000000000U,
                                                        1000000000000U,
                                                        10000000000000U,
                                                        100000000000000U,
                                                        1000000000000000U,
                                                        10000000000000000U,
                                                        100000000000000000U,
                                                        1000000000000000000U,
                                                        10000000000000000000U};

/* The number significand * 10^exponent, cut off after KEPT_DIGITS significant digits. */
typedef struct {
    bool negative;
    uint64_t significand;
    int64_t exponent;
    const char *first_dropped; /* the digit after those, or NULL */
} Decimal;

bool parse_u64(Slice text, uint64_t *value) {
    uint64_t sum = 0;

    for (size_t i = 0; i < text.length; i++) {
        if (!is_digit(text.at[i])) return false;
        if (__builtin_mul_overflow(sum, 10, &sum)) return false;
        if (__builtin_add_overflow(sum, (uint64_t)(text.at[i] - '0'), &sum)) return false;
    }

    *value = sum;
    return text.length > 0;
}

static bool is_sign(char c) { return c == '-' || c == '+'; }

/* Appends the digits at `at` to the number, and returns their end. */
static inline const char *append_digits(Decimal *decimal, const char *at, const char *end) {
    while (at < end && is_digit(*at)) {
        if (decimal->significand < POWERS_OF_TEN[KEPT_DIGITS - 1]) {
            decimal->significand = decimal->significand * 10 + (uint64_t)(*at - '0');
        } else {
            if (!decimal->first_dropped) decimal->first_dropped = at;
            decimal->exponent++;
        }
        at++;
    }
    return at;
}

/* Reads "e-12". A huge exponent is clamped, which changes no result. */
static bool parse_exponent(Slice text, int64_t *exponent) {
    if (text.length < 2 || fold_letter(text.at[0]) != 'e') return false;

    Slice digits = slice_from(text, is_sign(text.at[1]) ? 2 : 1);
    int64_t size = 0;
    for (size_t i = 0; i < digits.length; i++) {
        if (!is_digit(digits.at[i])) return false;
        size = MIN(size * 10 + (digits.at[i] - '0'), INT32_MAX);
    }

    *exponent = text.at[1] == '-' ? -size : size;
    return digits.length > 0;
}

/* Inlined, so that the number stays in registers: some families read several from every event. */
static inline __attribute__((always_inline)) bool parse_decimal(Slice text, Decimal *decimal) {
    if (!text.length) return false;

    const char *at = text.at;
    const char *end = at + text.length;
    *decimal = (Decimal){.negative = *at == '-'};
    if (is_sign(*at)) at++;

    const char *whole = at;
    at = append_digits(decimal, whole, end);
    ptrdiff_t digits = at - whole;

    if (at < end && *at == '.') {
        const char *fraction = at + 1;
        at = append_digits(decimal, fraction, end);
        digits += at - fraction;
        decimal->exponent -= at - fraction;
    }
    if (!digits) return false;
    if (at == end) return true;

    int64_t exponent = 0;
    if (!parse_exponent(slice_between(at, end), &exponent)) return false;
    decimal->exponent += exponent;
    return true;
}

/* The nearest whole number, without its sign and with halves rounded up; UINT64_MAX if it is larger. */
static uint64_t rounded_size(const Decimal *decimal) {
    uint64_t size = decimal->significand;
    if (!size || decimal->exponent < -KEPT_DIGITS) return 0;
    if (decimal->exponent > KEPT_DIGITS) return UINT64_MAX;

    if (decimal->exponent < 0) {
        uint64_t tenths = size / POWERS_OF_TEN[-decimal->exponent - 1];
        return (tenths + 5) / 10;
    }

    if (decimal->first_dropped && *decimal->first_dropped >= '5') size++;
    if (__builtin_mul_overflow(size, POWERS_OF_TEN[decimal->exponent], &size)) return UINT64_MAX;
    return size;
}

bool parse_scaled(Slice text, int shift, int64_t *value) {
    Decimal decimal;
    if (!parse_decimal(text, &decimal)) return false;

    decimal.exponent += shift;
    uint64_t size = rounded_size(&decimal);
    if (size > INT64_MAX) return false;

    *value = decimal.negative ? -(int64_t)size : (int64_t)size;
    return true;
}

/* When the significand and its power of ten are both exact as doubles, one division rounds as strtod does. */
static bool divide_exactly(const Decimal *decimal, double *value) {
    if (decimal->significand >= POWERS_OF_TEN[EXACT_DIGITS]) return false;
    if (decimal->exponent > 0 || decimal->exponent < -EXACT_DIGITS) return false;

    double size = (double)decimal->significand / (double)POWERS_OF_TEN[-decimal->exponent];
    *value = decimal->negative ? -size : size;
    return true;
}

bool parse_double(Slice text, double *value) {
    char copy[LONGEST_DOUBLE];
    Decimal decimal;

    if (text.length >= sizeof copy) return false;
    if (!parse_decimal(text, &decimal)) return false;
    if (divide_exactly(&decimal, value)) return true;

    memcpy(copy, text.at, text.length);
    copy[text.length] = '\0';
    *value = strtod(copy, NULL); /* the program never sets LC_NUMERIC */
    return isfinite(*value);
}

void text_shortest(Text *text, double value) {
    enum { LEAST_PLAIN_EXPONENT = -4, MOST_PLAIN_EXPONENT = 15 }; /* as in Python */
    char scientific[40];
    int decimals = 0;

    while (decimals < ROUND_TRIP_DIGITS) {
        snprintf(scientific, sizeof scientific, "%.*e", decimals, value);
        if (strtod(scientific, NULL) == value) break;
        decimals++;
    }

    if (!isfinite(value)) {
        text_add(text, scientific);
        return;
    }

    int exponent = (int)strtol(strchr(scientific, 'e') + 1, NULL, 10);
    if (exponent < LEAST_PLAIN_EXPONENT || exponent > MOST_PLAIN_EXPONENT) text_add(text, scientific);
    else text_printf(text, "%.*f", MAX(decimals - exponent, 1), value);
}

void text_number(Text *text, long double value) {
    long double size = fabsl(value);
    bool is_int64 = size < 9e18L && value == (long double)(int64_t)value;
    bool has_long_whole_part = size >= 1e15L && size < 1e30L; /* which %g would cut short */

    if (is_int64) text_printf(text, "%" PRId64, (int64_t)value);
    else if (has_long_whole_part) text_printf(text, "%.0Lf", value);
    else text_printf(text, "%.*Lg", EXACT_DIGITS, value);
}
