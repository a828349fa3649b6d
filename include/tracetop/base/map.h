/* A hash map from a 64-bit key to a 32-bit index. A zeroed Map is empty. */
#ifndef TRACETOP_BASE_MAP_H
#define TRACETOP_BASE_MAP_H

#include "tracetop/base/alloc.h"

/* 2^64 divided by the golden ratio: a multiplier that spreads neighbouring keys far apart. */
#define GOLDEN_RATIO_64 0x9E3779B97F4A7C15U

typedef struct {
    uint32_t high, low;
    uint32_t value; /* NONE in a free slot */
} MapSlot;

typedef struct {
    MapSlot *slots;
    size_t count;
    size_t slot_count; /* 0 or a power of two */
} Map;

static inline uint64_t pair_key(uint32_t high, uint32_t low) { return (uint64_t)high << 32 | low; }

/* The slot that holds `key`, or the free one where it belongs. The map must have slots. */
static inline MapSlot *map_probe(const Map *map, uint64_t key) {
    uint64_t hash = (key ^ (key >> 29)) * GOLDEN_RATIO_64;
    size_t mask = map->slot_count - 1;

    for (size_t i = (hash >> 32) & mask;; i = (i + 1) & mask) {
        MapSlot *slot = &map->slots[i];
        if (pair_key(slot->high, slot->low) == key || slot->value == NONE) return slot;
    }
}

/* NONE when the key is absent. */
static inline uint32_t map_get(const Map *map, uint64_t key) {
    if (!map->count) return NONE;
    return map_probe(map, key)->value;
}

/* `value` must not be NONE. */
void map_put(Map *map, uint64_t key, uint32_t value);

/* The key's value; a new key is given `fresh`. */
static inline uint32_t map_get_or_put(Map *map, uint64_t key, uint32_t fresh) {
    uint32_t value = map_get(map, key);
    if (value != NONE) return value;

    map_put(map, key, fresh);
    return fresh;
}

/* Numbers keys from 0 in order of first appearance. */
static inline uint32_t map_number(Map *map, uint64_t key) { return map_get_or_put(map, key, (uint32_t)map->count); }

/* Counts one more of `key`, and returns how many came before it. */
static inline uint32_t map_count(Map *map, uint64_t key) {
    uint32_t earlier = map_get_or_put(map, key, 0);

    map_put(map, key, earlier + 1);
    return earlier;
}

Map map_copy(const Map *map);
void map_free(Map *map);

#endif
