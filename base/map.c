/* Open addressing with linear probing, at most three quarters full. */
#include "base/map.h"

#include <string.h>

static uint64_t slot_key(const struct map_slot *slot)
{
    return map_pair(slot->key_high, slot->key_low);
}

/* The key's slot, or the free one where it would go. */
static inline struct map_slot *find(const struct map *map, uint64_t key)
{
    size_t mask = map->capacity - 1;
    for (size_t i = hash_mix(key) & mask;; i = (i + 1) & mask) {
        struct map_slot *slot = &map->slots[i];
        if (slot->value == NONE || slot_key(slot) == key)
            return slot;
    }
}

void map_destroy(struct map *map)
{
    free(map->slots);
    *map = (struct map){0};
}

void map_clear(struct map *map)
{
    if (map->slots)
        memset(map->slots, 0xff, map->capacity * sizeof *map->slots);
    map->count = 0;
}

/* A small map is in the cache, where each further probe is most of the cost. */
static size_t room_in(size_t capacity)
{
    return capacity <= 64 * 1024 ? capacity / 4 : capacity / 4 * 3;
}

static bool map_reserve(struct map *map, size_t count, struct error *err)
{
    if (count <= room_in(map->capacity))
        return true;
    struct map grown = {.capacity = 16};
    while (count > room_in(grown.capacity) && grown.capacity < SIZE_MAX / 2)
        grown.capacity *= 2;
    grown.slots = mem_resize(NULL, grown.capacity, sizeof *grown.slots, err);
    if (!grown.slots)
        return false;
    map_clear(&grown);
    for (size_t i = 0; i < map->capacity; i++)
        if (map->slots[i].value != NONE)
            *find(&grown, slot_key(&map->slots[i])) = map->slots[i];
    grown.count = map->count;
    free(map->slots);
    *map = grown;
    return true;
}

uint32_t map_get(const struct map *map, uint64_t key)
{
    return map->count ? find(map, key)->value : NONE;
}

static struct map_slot *find_or_add(struct map *map, uint64_t key, uint32_t value,
                                    struct error *err)
{
    if (map->count >= room_in(map->capacity) && !map_reserve(map, map->count + 1, err))
        return NULL;
    struct map_slot *slot = find(map, key);
    if (slot->value == NONE) {
        *slot = (struct map_slot){(uint32_t)key, (uint32_t)(key >> 32), value};
        map->count++;
    }
    return slot;
}

bool map_set(struct map *map, uint64_t key, uint32_t value, struct error *err)
{
    struct map_slot *slot = find_or_add(map, key, value, err);
    if (slot)
        slot->value = value;
    return slot != NULL;
}

uint32_t map_get_or_add(struct map *map, uint64_t key, uint32_t value, struct error *err)
{
    const struct map_slot *slot = find_or_add(map, key, value, err);
    return slot ? slot->value : NONE;
}

uint64_t hash_bytes(const void *data, size_t size)
{
    const uint8_t *next = data;
    uint64_t hash = size;
    uint64_t word;
    for (; size >= sizeof word; size -= sizeof word, next += sizeof word) {
        memcpy(&word, next, sizeof word);
        hash = hash_mix(hash ^ word);
    }
    for (word = 0; size > 0; size--)
        word = word << 8 | *next++;
    return hash_mix(hash ^ word);
}
