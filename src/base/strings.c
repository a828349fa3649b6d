#include "tracetop/base/strings.h"

enum { CHUNK_BYTES = 16 * 1024 };

static inline uint64_t load64(const char *at) {
    uint64_t word = 0;
    memcpy(&word, at, sizeof word);
    return word;
}

static inline uint64_t mix(uint64_t hash, uint64_t word) {
    __extension__ unsigned __int128 product = (unsigned __int128)(hash ^ word) * 0x9E3779B97F4A7C15U;
    return (uint64_t)product ^ (uint64_t)(product >> 64);
}

uint32_t hash_bytes(Slice bytes) {
    uint64_t hash = bytes.length, other = 0x2545F4914F6CDD1DU;
    if (bytes.length < 8) {
        for (size_t i = 0; i < bytes.length; i++) hash = hash << 8 | (unsigned char)bytes.at[i];
        return (uint32_t)mix(hash, other);
    }
    size_t i = 0;
    for (; i + 16 < bytes.length; i += 16) {
        hash = mix(hash, load64(bytes.at + i));
        other = mix(other, load64(bytes.at + i + 8));
    }
    hash = mix(hash, load64(bytes.at + MIN(i, bytes.length - 8)));
    return (uint32_t)mix(hash + other, load64(bytes.at + bytes.length - 8));
}

/* Most names are a few words long, and comparing those here is quicker than a call to memcmp. */
static inline bool same_bytes(Slice a, Slice b) {
    if (a.length != b.length || a.length < 8 || a.length > 16) return slice_equal(a, b);
    size_t tail = a.length - 8;
    return load64(a.at) == load64(b.at) && load64(a.at + tail) == load64(b.at + tail);
}

static inline StringSlot *find_slot(const Strings *strings, Slice text, uint32_t hash) {
    size_t mask = strings->slot_count - 1;
    for (size_t i = hash & mask;; i = (i + 1) & mask) {
        StringSlot *slot = &strings->slots[i];
        if (!slot->id || (slot->hash == hash && same_bytes(strings->texts.at[slot->id - 1], text))) return slot;
    }
}

static void grow_slots(Strings *strings) {
    size_t count = MAX(strings->slot_count * 2, 64);
    StringSlot *slots = xcalloc(count, sizeof *slots);
    for (size_t i = 0; i < strings->slot_count; i++) {
        if (!strings->slots[i].id) continue;
        size_t at = strings->slots[i].hash & (count - 1);
        while (slots[at].id) at = (at + 1) & (count - 1);
        slots[at] = strings->slots[i];
    }
    free(strings->slots);
    strings->slots = slots;
    strings->slot_count = count;
}

static Slice store_copy(Strings *strings, Slice text) {
    if (strings->free_length <= text.length) {
        strings->free_length = MAX(text.length + 1, CHUNK_BYTES);
        strings->free_at = xmalloc(strings->free_length, 1);
        vec_push(&strings->chunks, strings->free_at);
    }
    char *copy = memcpy(strings->free_at, text.at, text.length);
    copy[text.length] = '\0';
    strings->free_at += text.length + 1;
    strings->free_length -= text.length + 1;
    return (Slice){copy, text.length};
}

StrId intern(Strings *strings, Slice text) {
    if (!text.at) return NO_STR;
    if (strings->texts.count * 2 >= strings->slot_count) grow_slots(strings);
    uint32_t hash = hash_bytes(text);
    StringSlot *slot = find_slot(strings, text, hash);
    if (!slot->id) {
        vec_push(&strings->texts, store_copy(strings, text));
        *slot = (StringSlot){hash, (StrId)strings->texts.count};
    }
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
    return text.at && strings->slot_count ? find_slot(strings, text, hash_bytes(text))->id : NO_STR;
}

void strings_free(Strings *strings) {
    text_list_free(&strings->chunks);
    vec_free(&strings->texts);
    free(strings->slots);
    *strings = (Strings){0};
}
