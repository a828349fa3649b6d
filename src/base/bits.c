#include "tracetop/base/bits.h"

#include <assert.h>

Bits bits_new(uint32_t length, bool full) {
    Bits bits = {.length = length};

    bits.words = xcalloc(bits_words(&bits), sizeof *bits.words);
    if (full) bits_invert(&bits);
    return bits;
}

void bits_free(Bits *bits) {
    free(bits->words);
    *bits = (Bits){0};
}

void bits_add_range(Bits *bits, uint32_t from, uint32_t limit) {
    assert(limit <= bits->length);

    while (from < limit) {
        bool whole_word = from % BITS_PER_WORD == 0 && limit - from >= BITS_PER_WORD;

        if (whole_word) {
            bits->words[from / BITS_PER_WORD] = UINT64_MAX;
            from += BITS_PER_WORD;
        } else {
            bits_add(bits, from);
            from++;
        }
    }
}

void bits_invert(Bits *bits) {
    for (size_t i = 0; i < bits_words(bits); i++) bits->words[i] = ~bits->words[i];

    /* The bits past the length must stay clear. */
    if (bits->length % BITS_PER_WORD) bits->words[bits->length / BITS_PER_WORD] &= bits_mask(bits->length) - 1;
}

void bits_intersect(Bits *bits, const Bits *other) {
    assert(bits->length == other->length);

    for (size_t i = 0; i < bits_words(bits); i++) bits->words[i] &= other->words[i];
}

void bits_unite(Bits *bits, const Bits *other) {
    assert(bits->length == other->length);

    for (size_t i = 0; i < bits_words(bits); i++) bits->words[i] |= other->words[i];
}

uint32_t bits_count(const Bits *bits) {
    uint32_t count = 0;

    for (size_t i = 0; i < bits_words(bits); i++) count += (uint32_t)__builtin_popcountll(bits->words[i]);
    return count;
}
