#include "tracetop/io/scan.h"

#if defined(__x86_64__) && defined(__SSE2__)
#define HAS_AVX2_PATH 1
#include <immintrin.h>
#endif

ScanLevel scan_level = SCAN_PORTABLE;

void scan_choose(ScanLevel most) {
    ScanLevel best = SCAN_PORTABLE;
#ifdef HAS_AVX2_PATH
    best = __builtin_cpu_supports("avx2") ? SCAN_AVX2 : SCAN_SSE2;
#endif
    scan_level = MIN(best, most);
}

#ifdef HAS_AVX2_PATH
__attribute__((target("avx2"))) static const char *string_avx2(const char *at) {
    for (;; at += 32) {
        __m256i bytes = _mm256_loadu_si256((const __m256i *)at);
        __m256i marks = _mm256_or_si256(_mm256_cmpeq_epi8(bytes, _mm256_set1_epi8('"')),
                                        _mm256_cmpeq_epi8(bytes, _mm256_set1_epi8('\\')));
        __m256i controls = _mm256_cmpeq_epi8(_mm256_min_epu8(bytes, _mm256_set1_epi8(0x1F)), bytes);
        unsigned found = (unsigned)_mm256_movemask_epi8(_mm256_or_si256(marks, controls));
        if (found) return at + __builtin_ctz(found);
    }
}

__attribute__((target("avx2,popcnt"))) static uint64_t count_avx2(Slice *bytes, char byte) {
    uint64_t count = 0;
    size_t i = 0;
    for (; i + 32 <= bytes->length; i += 32) {
        __m256i equal = _mm256_cmpeq_epi8(_mm256_loadu_si256((const __m256i *)(bytes->at + i)), _mm256_set1_epi8(byte));
        count += (uint64_t)__builtin_popcount((unsigned)_mm256_movemask_epi8(equal));
    }
    *bytes = slice_from(*bytes, i);
    return count;
}
#endif

/* Not zero when some byte of `word` is below `limit`. */
static inline uint64_t has_byte_below(uint64_t word, uint64_t limit) {
    return (word - EACH_BYTE(limit)) & ~word & EACH_BYTE(0x80);
}

const char *scan_long_string(const char *at) {
#ifdef HAS_AVX2_PATH
    if (scan_level == SCAN_AVX2) return string_avx2(at);
#endif
    for (uint64_t word = 0;; at += sizeof word) {
        memcpy(&word, at, sizeof word);
        if (has_byte_below(word, 0x20) | has_byte_below(word ^ EACH_BYTE('"'), 1) |
            has_byte_below(word ^ EACH_BYTE('\\'), 1))
            break;
    }
    while (*at != '"' && *at != '\\' && (unsigned char)*at >= 0x20) at++;
    return at;
}

uint64_t scan_count(Slice bytes, char byte) {
    uint64_t count = 0;
#ifdef HAS_AVX2_PATH
    if (scan_level == SCAN_AVX2) count = count_avx2(&bytes, byte);
#endif
    for (size_t i = 0; i < bytes.length; i++) count += bytes.at[i] == byte;
    return count;
}
