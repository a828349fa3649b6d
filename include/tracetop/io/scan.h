/* Byte searches over padded input (see INPUT_PADDING). The vector and the portable versions give the same results. */
#ifndef TRACETOP_IO_SCAN_H
#define TRACETOP_IO_SCAN_H

#include "tracetop/base/text.h"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

typedef enum { SCAN_PORTABLE, SCAN_SSE2, SCAN_AVX2 } ScanLevel;

extern ScanLevel scan_level;

/* Chooses the best level that the processor has, up to `most`. Call it before any thread scans. */
void scan_choose(ScanLevel most);

const char *scan_long_string(const char *at);

/* The first quote, backslash or control byte from `at`. */
static inline const char *scan_string(const char *at) {
#ifdef __SSE2__
    if (scan_level != SCAN_PORTABLE) {
        __m128i bytes = _mm_loadu_si128((const __m128i *)at);
        __m128i marks =
            _mm_or_si128(_mm_cmpeq_epi8(bytes, _mm_set1_epi8('"')), _mm_cmpeq_epi8(bytes, _mm_set1_epi8('\\')));
        __m128i controls = _mm_cmpeq_epi8(_mm_min_epu8(bytes, _mm_set1_epi8(0x1F)), bytes);
        unsigned found = (unsigned)_mm_movemask_epi8(_mm_or_si128(marks, controls));
        if (found) return at + __builtin_ctz(found);
        at += 16;
    }
#endif
    return scan_long_string(at);
}

/* Steps over some of the digits and points at `at`, perhaps none, without a branch that depends on their number. */
static inline const char *scan_some_numerals(const char *at) {
#ifdef __SSE2__
    if (scan_level != SCAN_PORTABLE) {
        __m128i bytes = _mm_loadu_si128((const __m128i *)at);
        __m128i digits =
            _mm_and_si128(_mm_cmpgt_epi8(bytes, _mm_set1_epi8('0' - 1)), _mm_cmplt_epi8(bytes, _mm_set1_epi8('9' + 1)));
        __m128i numerals = _mm_or_si128(digits, _mm_cmpeq_epi8(bytes, _mm_set1_epi8('.')));
        return at + __builtin_ctz(~(unsigned)_mm_movemask_epi8(numerals));
    }
#endif
    return at;
}

#define EACH_BYTE(value) (0x0101010101010101U * (value))

/* Reads up to eight digits at once, appending them to *value, and returns how many there were. */
static inline unsigned scan_digits(const char *at, uint64_t *value) {
    static const uint32_t powers[] = {1, 10, 100, 1000, 10000, 100000, 1000000, 10000000, 100000000};
    uint64_t word = 0;
    memcpy(&word, at, sizeof word);
#if __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__
    word = __builtin_bswap64(word);
#endif
    word ^= EACH_BYTE('0');
    uint64_t above_nine = (word | (word + EACH_BYTE(0x80 - 10))) & EACH_BYTE(0x80);
    unsigned count = above_nine ? (unsigned)__builtin_ctzll(above_nine) / 8 : 8;
    if (!count) return 0;
    word <<= 64 - 8 * count;
    word = (word * 10 + (word >> 8)) & 0x00FF00FF00FF00FFU; /* pairs of digits, then fours, then all */
    word = (word * 100 + (word >> 16)) & 0x0000FFFF0000FFFFU;
    *value = *value * powers[count] + (uint32_t)(word * 10000 + (word >> 32));
    return count;
}

/* The common case of parse_scaled(text, 3, value): plain digits with at most three decimals. False for any other. */
static inline bool scan_thousandths(Slice text, int64_t *value) {
    static const uint32_t padding[] = {1000, 100, 10, 1};
    if (!text.length) return false;
    uint64_t sum = 0;
    size_t whole = scan_digits(text.at, &sum), decimals = 0;
    if (whole == 8) whole += scan_digits(text.at + 8, &sum);
    if (text.at[whole] == '.') decimals = scan_digits(text.at + whole + 1, &sum);
    if (!whole || decimals > 3 || text.length != whole + (decimals ? decimals + 1 : 0)) return false;
    sum *= padding[decimals];
    if (sum > INT64_MAX) return false;
    *value = (int64_t)sum;
    return true;
}

enum { PREFIX_LIMIT = 32 };

/* Whether `at` starts with the first `length` bytes of `prefix`. Both have PREFIX_LIMIT bytes that can be read. */
static inline bool scan_starts(const char *at, const char *prefix, unsigned length) {
#ifdef __SSE2__
    if (scan_level != SCAN_PORTABLE) {
        const __m128i *a = (const __m128i *)at, *b = (const __m128i *)prefix;
        uint64_t low = (unsigned)_mm_movemask_epi8(_mm_cmpeq_epi8(_mm_loadu_si128(a), _mm_loadu_si128(b))),
                 high = (unsigned)_mm_movemask_epi8(_mm_cmpeq_epi8(_mm_loadu_si128(a + 1), _mm_loadu_si128(b + 1)));
        return (unsigned)__builtin_ctzll(~(high << 16 | low)) >= length;
    }
#endif
    return memcmp(at, prefix, length) == 0;
}

/* Bit i is set when at[i] is `a` or `b`, for the 16 bytes from `at`. */
static inline unsigned scan_mask(const char *at, char a, char b) {
#ifdef __SSE2__
    if (scan_level != SCAN_PORTABLE) {
        __m128i bytes = _mm_loadu_si128((const __m128i *)at);
        return (unsigned)_mm_movemask_epi8(
            _mm_or_si128(_mm_cmpeq_epi8(bytes, _mm_set1_epi8(a)), _mm_cmpeq_epi8(bytes, _mm_set1_epi8(b))));
    }
#endif
    unsigned mask = 0;
    for (unsigned i = 0; i < 16; i++) mask |= (unsigned)(at[i] == a || at[i] == b) << i;
    return mask;
}

/* Occurrences of `byte`. Needs no padding. */
uint64_t scan_count(Slice bytes, char byte);

#endif
