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
enum { AVX2_BYTES = 32 };

__attribute__((target("avx2"))) static const char *string_avx2(const char *at) {
    for (;; at += AVX2_BYTES) {
        __m256i bytes = _mm256_loadu_si256((const __m256i *)at);
        __m256i quotes = _mm256_cmpeq_epi8(bytes, _mm256_set1_epi8('"'));
        __m256i backslashes = _mm256_cmpeq_epi8(bytes, _mm256_set1_epi8('\\'));
        __m256i controls = _mm256_cmpeq_epi8(_mm256_min_epu8(bytes, _mm256_set1_epi8(' ' - 1)), bytes);
        __m256i stops = _mm256_or_si256(_mm256_or_si256(quotes, backslashes), controls);

        unsigned found = (unsigned)_mm256_movemask_epi8(stops);
        if (found) return at + __builtin_ctz(found);
    }
}

/* Counts in whole vectors, and leaves the rest in *bytes. */
__attribute__((target("avx2,popcnt"))) static uint64_t count_avx2(Slice *bytes, char byte) {
    size_t length = bytes->length - bytes->length % AVX2_BYTES;
    uint64_t count = 0;

    for (size_t i = 0; i < length; i += AVX2_BYTES) {
        __m256i vector = _mm256_loadu_si256((const __m256i *)(bytes->at + i));
        __m256i equal = _mm256_cmpeq_epi8(vector, _mm256_set1_epi8(byte));
        count += (uint64_t)__builtin_popcount((unsigned)_mm256_movemask_epi8(equal));
    }

    *bytes = slice_from(*bytes, length);
    return count;
}
#endif

/* Not zero when some byte of `word` is below `limit`. */
static inline uint64_t bytes_below(uint64_t word, uint64_t limit) {
    return (word - EACH_BYTE(limit)) & ~word & EACH_BYTE(0x80);
}

/* Not zero when some byte of `word` is `byte`. */
static inline uint64_t bytes_equal(uint64_t word, uint64_t byte) { return bytes_below(word ^ EACH_BYTE(byte), 1); }

static inline bool word_stops_string(const char *at) {
    uint64_t word = 0;

    memcpy(&word, at, sizeof word);
    return (bytes_below(word, ' ') | bytes_equal(word, '"') | bytes_equal(word, '\\')) != 0;
}

const char *scan_long_string(const char *at) {
#ifdef HAS_AVX2_PATH
    if (scan_level == SCAN_AVX2) return string_avx2(at);
#endif
    while (!word_stops_string(at)) at += sizeof(uint64_t);
    while (*at != '"' && *at != '\\' && (unsigned char)*at >= ' ') at++;
    return at;
}

uint64_t scan_count(Slice bytes, char byte) {
    uint64_t count = 0;

#ifdef HAS_AVX2_PATH
    if (scan_level == SCAN_AVX2) count = count_avx2(&bytes, byte);
#endif
    for (size_t i = 0; i < bytes.length; i++) count += bytes.at[i] == byte; /* no branch to mispredict */
    return count;
}
