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
