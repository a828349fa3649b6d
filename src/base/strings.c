#include "tracetop/base/strings.h"
#include "tracetop/base/map.h"

enum { CHUNK_BYTES = 16 * 1024, FIRST_SLOT_COUNT = 64 };

#define WORD_BYTES sizeof(uint64_t)
#define HASH_SEED 0x2545F4914F6CDD1DU

static inline uint64_t load_word(const char *at) {
    uint64_t word = 0;

    memcpy(&word, at, sizeof word);
    return word;
}

static inline uint64_t mix(uint64_t hash, uint64_t word) {
    __extension__ unsigned __int128 product = (unsigned __int128)(hash ^ word) * GOLDEN_RATIO_64;
    return (uint64_t)product ^ (uint64_t)(product >> 64);
}

uint32_t hash_bytes(Slice bytes) {
    uint64_t hash = bytes.length;
    uint64_t other = HASH_SEED; /* a second chain, so that two multiplications run at once */

    if (bytes.length < WORD_BYTES) {
        for (size_t i = 0; i < bytes.length; i++) hash = (hash << 8) | (unsigned char)bytes.at[i];
        return (uint32_t)mix(hash, other);
    }

    size_t done = 0;
    while (done + 2 * WORD_BYTES < bytes.length) {
        hash = mix(hash, load_word(bytes.at + done));
        other = mix(other, load_word(bytes.at + done + WORD_BYTES));
        done += 2 * WORD_BYTES;
    }

    /* The last two words may overlap each other and what is done. */
    size_t last = bytes.length - WORD_BYTES;
    hash = mix(hash, load_word(bytes.at + MIN(done, last)));
    return (uint32_t)mix(hash + other, load_word(bytes.at + last));
}

/* Most names are a few words long, and comparing those here is quicker than a call to memcmp. */
static inline bool same_bytes(Slice a, Slice b) {
    if (a.length != b.length) return false;
    if (a.length < WORD_BYTES || a.length > 2 * WORD_BYTES) return slice_equal(a, b);

    size_t last = a.length - WORD_BYTES;
    return load_word(a.at) == load_word(b.at) && load_word(a.at + last) == load_word(b.at + last);
}

/* The slot that holds `text`, or the free one where it belongs. */
static inline StringSlot *find_slot(const Strings *strings, Slice text, uint32_t hash) {
    size_t mask = strings->slot_count - 1;

    for (size_t i = hash & mask;; i = (i + 1) & mask) {
        StringSlot *slot = &strings->slots[i];
        if (slot->id == NO_STR) return slot;
        if (slot->hash == hash && same_bytes(strings->texts.at[slot->id - 1], text)) return slot;
    }
}

static void grow_slots(Strings *strings) {
    size_t count = MAX(strings->slot_count * 2, FIRST_SLOT_COUNT);
    size_t mask = count - 1;
    StringSlot *slots = xcalloc(count, sizeof *slots);

    for (size_t i = 0; i < strings->slot_count; i++) {
        StringSlot slot = strings->slots[i];
        if (slot.id == NO_STR) continue;

        size_t at = slot.hash & mask;
        while (slots[at].id != NO_STR) at = (at + 1) & mask;
        slots[at] = slot;
    }

    free(strings->slots);
    strings->slots = slots;
    strings->slot_count = count;
}

static Slice store_copy(Strings *strings, Slice text) {
    size_t size = text.length + 1;

    if (!strings->free_at || strings->free_length < size) {
        strings->free_length = MAX(size, CHUNK_BYTES);
        strings->free_at = xmalloc(strings->free_length, 1);
        vec_push(&strings->chunks, strings->free_at);
    }

    char *copy = strings->free_at;
    memcpy(copy, text.at, text.length);
    copy[text.length] = '\0';

    strings->free_at += size;
    strings->free_length -= size;
    return (Slice){copy, text.length};
}

StrId intern(Strings *strings, Slice text) {
    if (!text.at) return NO_STR;
    if (strings->texts.count * 2 >= strings->slot_count) grow_slots(strings);

    uint32_t hash = hash_bytes(text);
    StringSlot *slot = find_slot(strings, text, hash);
    if (slot->id != NO_STR) return slot->id;

    Slice copy = store_copy(strings, text);
    vec_push(&strings->texts, copy);
    *slot = (StringSlot){hash, (StrId)strings->texts.count};
    return slot->id;
}

StrId intern_format(Strings *strings, const char *format, ...) {
    Text text = {0};
    va_list arguments;

    va_start(arguments, format);
    text_vprintf(&text, format, arguments);
    va_end(arguments);

    StrId id = intern(strings, text_slice(&text));
    vec_free(&text);
    return id;
}

StrId strings_find(const Strings *strings, Slice text) {
    if (!text.at || !strings->slot_count) return NO_STR;
    return find_slot(strings, text, hash_bytes(text))->id;
}

StrId *strings_absorb(Strings *strings, const Strings *other) {
    StrId *ids = xcalloc(strings_limit(other), sizeof *ids);

    for (StrId id = 1; id < strings_limit(other); id++) ids[id] = intern(strings, other->texts.at[id - 1]);
    return ids;
}

Strings strings_copy(const Strings *strings) {
    Strings copy = {.slot_count = strings->slot_count};
    copy.slots = xmemdup(strings->slots, strings->slot_count, sizeof *strings->slots);

    for (size_t i = 0; i < strings->texts.count; i++) {
        Slice text = store_copy(&copy, strings->texts.at[i]);
        vec_push(&copy.texts, text);
    }
    return copy;
}

void strings_free(Strings *strings) {
    text_list_free(&strings->chunks);
    vec_free(&strings->texts);
    free(strings->slots);
    *strings = (Strings){0};
}
