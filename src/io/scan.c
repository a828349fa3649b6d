#include "tracetop/io/scan.h"

bool scan_uses_vectors;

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

const char *scan_string_portably(const char *at) {
    while (!word_stops_string(at)) at += sizeof(uint64_t);
    while (*at != '"' && *at != '\\' && (unsigned char)*at >= ' ') at++;
    return at;
}

uint64_t scan_count(Slice bytes, char byte) {
    enum { CHUNK = 128 }; /* a fixed length with a one-byte sum is what compilers turn into vector code */
    uint64_t count = 0;

    for (; bytes.length >= CHUNK; bytes = slice_from(bytes, CHUNK)) {
        uint8_t in_chunk = 0;
        for (size_t i = 0; i < CHUNK; i++) in_chunk = (uint8_t)(in_chunk + (bytes.at[i] == byte));
        count += in_chunk;
    }

    for (size_t i = 0; i < bytes.length; i++)
        if (bytes.at[i] == byte) count++;
    return count;
}
