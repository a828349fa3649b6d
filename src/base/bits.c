#include "tracetop/base/bits.h"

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
    for (; from < limit && from % 64; from++) bits_add(bits, from);
    for (; from + 64 <= limit; from += 64) bits->words[from / 64] = UINT64_MAX;
    for (; from < limit; from++) bits_add(bits, from);
}

void bits_invert(Bits *bits) {
    for (size_t i = 0; i < bits_words(bits); i++) bits->words[i] = ~bits->words[i];
    if (bits->length % 64) bits->words[bits->length / 64] &= ((uint64_t)1 << bits->length % 64) - 1;
}

void bits_intersect(Bits *bits, const Bits *other) {
    for (size_t i = 0; i < bits_words(bits); i++) bits->words[i] &= other->words[i];
}

void bits_unite(Bits *bits, const Bits *other) {
    for (size_t i = 0; i < bits_words(bits); i++) bits->words[i] |= other->words[i];
}

uint32_t bits_count(const Bits *bits) {
    uint32_t count = 0;
    for (size_t i = 0; i < bits_words(bits); i++) count += (uint32_t)__builtin_popcountll(bits->words[i]);
    return count;
}
