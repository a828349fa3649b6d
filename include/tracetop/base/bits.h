/* A fixed-length set of indexes. Bits past the length are always clear. */
#ifndef TRACETOP_BASE_BITS_H
#define TRACETOP_BASE_BITS_H

#include "tracetop/base/alloc.h"

enum { BITS_PER_WORD = 64 };

typedef struct {
    uint64_t *words;
    uint32_t length;
} Bits;

static inline size_t bits_words(const Bits *bits) { return ((size_t)bits->length + BITS_PER_WORD - 1) / BITS_PER_WORD; }

/* The bit of `i` within its word. */
static inline uint64_t bits_mask(uint32_t i) { return (uint64_t)1 << (i % BITS_PER_WORD); }

/* `i` must be below the length. */
static inline bool bits_has(const Bits *bits, uint32_t i) {
    return (bits->words[i / BITS_PER_WORD] >> (i % BITS_PER_WORD)) & 1;
}
static inline void bits_add(Bits *bits, uint32_t i) { bits->words[i / BITS_PER_WORD] |= bits_mask(i); }
static inline void bits_remove(Bits *bits, uint32_t i) { bits->words[i / BITS_PER_WORD] &= ~bits_mask(i); }

/* The first member in [from, limit), or `limit`. */
static inline uint32_t bits_next(const Bits *bits, uint32_t from, uint32_t limit) {
    while (from < limit) {
        uint64_t word = bits->words[from / BITS_PER_WORD] >> (from % BITS_PER_WORD);
        if (word) return MIN(from + (uint32_t)__builtin_ctzll(word), limit);

        from = (from | (BITS_PER_WORD - 1)) + 1; /* the start of the next word */
    }
    return limit;
}

#define FOR_BITS_IN(i, bits, from, limit)                                                                              \
    for (uint32_t i = bits_next(bits, from, limit); (i) < (limit); (i) = bits_next(bits, (i) + 1, limit))
#define FOR_BITS(i, bits) FOR_BITS_IN (i, bits, 0, (bits)->length)

/* Release with bits_free. */
Bits bits_new(uint32_t length, bool full);
void bits_free(Bits *bits);

/* Adds [from, limit), which must end within the length. */
void bits_add_range(Bits *bits, uint32_t from, uint32_t limit);
void bits_invert(Bits *bits);

/* Both sets must have the same length. */
void bits_intersect(Bits *bits, const Bits *other);
void bits_unite(Bits *bits, const Bits *other);

uint32_t bits_count(const Bits *bits);

#endif
