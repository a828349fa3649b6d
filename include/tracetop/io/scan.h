/* Byte searches over padded input (see INPUT_PADDING). The vector and the portable versions give the same results. */
#ifndef TRACETOP_IO_SCAN_H
#define TRACETOP_IO_SCAN_H

#include "tracetop/base/text.h"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

enum { SCAN_BLOCK_BYTES = 16, PREFIX_LIMIT = 2 * SCAN_BLOCK_BYTES };

#define EACH_BYTE(value) (0x0101010101010101U * (value))

/* Whether SSE2 is used, in a build that has it. Set it before any thread scans. */
extern bool scan_uses_vectors;

#ifdef __SSE2__
static inline __m128i sse_load(const char *at) { return _mm_loadu_si128((const __m128i *)at); }
static inline __m128i sse_equal(__m128i bytes, char c) { return _mm_cmpeq_epi8(bytes, _mm_set1_epi8(c)); }

/* One bit for each byte of a comparison. */
static inline unsigned sse_bits(__m128i matches) { return (unsigned)_mm_movemask_epi8(matches); }

static inline unsigned sse_same_bits(const char *a, const char *b) {
    return sse_bits(_mm_cmpeq_epi8(sse_load(a), sse_load(b)));
}
#endif

const char *scan_string_portably(const char *at);

/* The first quote, backslash or control byte from `at`. */
static inline const char *scan_string(const char *at) {
#ifdef __SSE2__
    while (scan_uses_vectors) {
        __m128i bytes = sse_load(at);
        __m128i marks = _mm_or_si128(sse_equal(bytes, '"'), sse_equal(bytes, '\\'));
        __m128i controls = _mm_cmpeq_epi8(_mm_min_epu8(bytes, _mm_set1_epi8(' ' - 1)), bytes);
        unsigned found = sse_bits(_mm_or_si128(marks, controls));

        if (found) return at + __builtin_ctz(found);
        at += SCAN_BLOCK_BYTES;
    }
#endif
    return scan_string_portably(at);
}

/* Steps over some of the digits and points at `at`, perhaps none, without a branch that depends on their number. */
static inline const char *scan_some_numerals(const char *at) {
#ifdef __SSE2__
    if (scan_uses_vectors) {
        __m128i bytes = sse_load(at);
        __m128i from_zero = _mm_cmpgt_epi8(bytes, _mm_set1_epi8('0' - 1));
        __m128i up_to_nine = _mm_cmplt_epi8(bytes, _mm_set1_epi8('9' + 1));
        __m128i numerals = _mm_or_si128(_mm_and_si128(from_zero, up_to_nine), sse_equal(bytes, '.'));

        return at + __builtin_ctz(~sse_bits(numerals));
    }
#endif
    return at;
}

enum { DIGITS_AT_ONCE = 8 };

/* Reads up to DIGITS_AT_ONCE digits, appending them to *value, and returns how many there were. */
static inline unsigned scan_digits(const char *at, uint64_t *value) {
    static const uint32_t powers[] = {1, 10, 100, 1000, 10000, 100000, 1000000, 10000000, 100000000};
    uint64_t word = 0;

    memcpy(&word, at, sizeof word);
#if __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__
    word = __builtin_bswap64(word);
#endif
    word ^= EACH_BYTE('0');

    uint64_t above_nine = (word | (word + EACH_BYTE(0x80 - 10))) & EACH_BYTE(0x80);
    unsigned count = above_nine ? (unsigned)__builtin_ctzll(above_nine) / 8 : DIGITS_AT_ONCE;
    if (!count) return 0;

    uint64_t digits = word << (8 * (DIGITS_AT_ONCE - count));
    uint64_t pairs = (digits * 10 + (digits >> 8)) & 0x00FF00FF00FF00FFU;
    uint64_t fours = (pairs * 100 + (pairs >> 16)) & 0x0000FFFF0000FFFFU;
    uint32_t all = (uint32_t)(fours * 10000 + (fours >> 32));

    *value = *value * powers[count] + all;
    return count;
}

/* The common case of parse_scaled(text, 3, value): plain digits with at most three decimals. False for any other. */
static inline bool scan_thousandths(Slice text, int64_t *value) {
    static const uint32_t scale_by_decimals[] = {1000, 100, 10, 1};

    if (!text.length) return false;

    uint64_t sum = 0;
    size_t length = scan_digits(text.at, &sum);
    if (!length) return false;
    if (length == DIGITS_AT_ONCE) length += scan_digits(text.at + DIGITS_AT_ONCE, &sum);

    size_t decimals = 0;
    if (text.at[length] == '.') decimals = scan_digits(text.at + length + 1, &sum);
    if (decimals) length += 1 + decimals;
    if (decimals >= COUNT_OF(scale_by_decimals) || length != text.length) return false;

    sum *= scale_by_decimals[decimals];
    if (sum > INT64_MAX) return false;

    *value = (int64_t)sum;
    return true;
}

/* Whether `at` starts with the first `length` bytes of `prefix`. Both have PREFIX_LIMIT bytes that can be read. */
static inline bool scan_starts(const char *at, const char *prefix, unsigned length) {
#ifdef __SSE2__
    if (scan_uses_vectors) {
        uint64_t low = sse_same_bits(at, prefix);
        uint64_t high = sse_same_bits(at + SCAN_BLOCK_BYTES, prefix + SCAN_BLOCK_BYTES);
        uint64_t different = ~((high << SCAN_BLOCK_BYTES) | low);

        return (unsigned)__builtin_ctzll(different) >= length;
    }
#endif
    return memcmp(at, prefix, length) == 0;
}

/* Bit i is set when at[i] is `a` or `b`, for the SCAN_BLOCK_BYTES from `at`. */
static inline unsigned scan_mask(const char *at, char a, char b) {
#ifdef __SSE2__
    if (scan_uses_vectors) {
        __m128i bytes = sse_load(at);
        return sse_bits(_mm_or_si128(sse_equal(bytes, a), sse_equal(bytes, b)));
    }
#endif
    unsigned mask = 0;

    for (unsigned i = 0; i < SCAN_BLOCK_BYTES; i++) {
        unsigned matches = at[i] == a || at[i] == b;
        mask |= matches << i;
    }
    return mask;
}

/* Occurrences of `byte`. Needs no padding. */
uint64_t scan_count(Slice bytes, char byte);

#endif
