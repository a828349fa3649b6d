#include "tracetop/base/map.h"

enum { FIRST_SLOT_COUNT = 64, FULL_EIGHTHS = 5 };

static bool is_full(const Map *map) { return map->count * 8 >= map->slot_count * FULL_EIGHTHS; }

static void grow(Map *map) {
    Map bigger = {.count = map->count, .slot_count = MAX(map->slot_count * 2, FIRST_SLOT_COUNT)};

    bigger.slots = xmalloc(bigger.slot_count, sizeof *bigger.slots);
    memset(bigger.slots, 0xFF, bigger.slot_count * sizeof *bigger.slots); /* every value is NONE */

    for (size_t i = 0; i < map->slot_count; i++) {
        MapSlot slot = map->slots[i];
        if (slot.value != NONE) *map_probe(&bigger, pair_key(slot.high, slot.low)) = slot;
    }

    free(map->slots);
    *map = bigger;
}

void map_put(Map *map, uint64_t key, uint32_t value) {
    if (is_full(map)) grow(map);

    MapSlot *slot = map_probe(map, key);
    if (slot->value == NONE) map->count++;
    *slot = (MapSlot){.high = (uint32_t)(key >> 32), .low = (uint32_t)key, .value = value};
}

Map map_copy(const Map *map) {
    Map copy = *map;

    copy.slots = xmemdup(map->slots, map->slot_count, sizeof *map->slots);
    return copy;
}

void map_free(Map *map) {
    free(map->slots);
    *map = (Map){0};
}
