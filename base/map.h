/* A hash map from 64-bit keys to 32-bit values, which are usually indexes into an array.
 * A zeroed one is empty. */
#pragma once

#include "base/mem.h"

#include <stdint.h>

/* No such index. It is also the one value that a map cannot hold. */
#define NONE UINT32_MAX

struct map_slot {
    uint32_t key_low, key_high; /* halves, so that a slot takes 12 bytes */
    uint32_t value;
};

struct map {
    struct map_slot *slots;
    size_t count, capacity;
};

void map_destroy(struct map *map);
void map_clear(struct map *map);

/* The value, or NONE. */
uint32_t map_get(const struct map *map, uint64_t key);
bool map_set(struct map *map, uint64_t key, uint32_t value, struct error *err);
/* The value that the key has, or else `value`, which it is given. NONE when memory runs out. */
uint32_t map_get_or_add(struct map *map, uint64_t key, uint32_t value, struct error *err);

/* One key from two indexes. */
static inline uint64_t map_pair(uint32_t a, uint32_t b)
{
    return (uint64_t)a << 32 | b;
}

/* Spreads every bit of `x` over the result. */
static inline uint64_t hash_mix(uint64_t x)
{
    x = (x ^ (x >> 32)) * 0x9e3779b97f4a7c15U;
    x = (x ^ (x >> 29)) * 0xbf58476d1ce4e5b9U;
    return x ^ (x >> 32);
}

/* Starts to fetch the key's slot, for a look-up that comes soon. */
PREFETCHER map_prefetch(const struct map *map, uint64_t key)
{
    if (map->slots)
        __builtin_prefetch(&map->slots[hash_mix(key) & (map->capacity - 1)]);
}

/* The same for the same bytes on every run. Not for security. */
uint64_t hash_bytes(const void *data, size_t size);
