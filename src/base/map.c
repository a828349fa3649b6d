#include "tracetop/base/map.h"

static void grow(Map *map) {
    Map bigger = {.count = map->count, .slot_count = MAX(map->slot_count * 2, 64)};
    bigger.slots = xmalloc(bigger.slot_count, sizeof *bigger.slots);
    memset(bigger.slots, 0xFF, bigger.slot_count * sizeof *bigger.slots);
    for (size_t i = 0; i < map->slot_count; i++) {
        MapSlot slot = map->slots[i];
        if (slot.value != NONE) *map_probe(&bigger, pair_key(slot.high, slot.low)) = slot;
    }
    free(map->slots);
    *map = bigger;
}

void map_put(Map *map, uint64_t key, uint32_t value) {
    if (map->count * 8 >= map->slot_count * 5) grow(map);
    MapSlot *slot = map_probe(map, key);
    map->count += slot->value == NONE;
    *slot = (MapSlot){(uint32_t)(key >> 32), (uint32_t)key, value};
}

void map_free(Map *map) {
    free(map->slots);
    *map = (Map){0};
}
