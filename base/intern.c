#include "base/intern.h"

enum { BLOCK_SIZE = 64 * 1024 };

void intern_destroy(struct intern *pool)
{
    for (size_t i = 0; i < pool->blocks.count; i++)
        free(pool->blocks.at[i]);
    vec_free(&pool->blocks);
    vec_free(&pool->entries);
    map_destroy(&pool->by_hash);
    *pool = (struct intern){0};
}

/* Entries whose hashes collide take the keys that follow. Leaves `key` at the match, or at the
 * first key that is free. */
static uint32_t find(const struct intern *pool, struct bytes bytes, uint64_t *key)
{
    for (*key = hash_bytes(bytes.data, bytes.size);; ++*key) {
        uint32_t index = map_get(&pool->by_hash, *key);
        if (index == NONE || bytes_equal(pool->entries.at[index], bytes))
            return index;
    }
}

static char *store(struct intern *pool, struct bytes bytes, struct error *err)
{
    if (pool->free_size <= bytes.size) {
        size_t size = MAX_OF(bytes.size + 1, (size_t)BLOCK_SIZE);
        char *block = mem_new(size, 1, err);
        if (!block || !vec_push(&pool->blocks, block, err)) {
            free(block);
            return NULL;
        }
        pool->free_space = block;
        pool->free_size = size;
    }
    char *copy = pool->free_space;
    if (bytes.size)
        memcpy(copy, bytes.data, bytes.size);
    pool->free_space += bytes.size + 1;
    pool->free_size -= bytes.size + 1;
    return copy;
}

uint32_t intern_add(struct intern *pool, struct bytes bytes, struct error *err)
{
    uint64_t key;
    uint32_t index = find(pool, bytes, &key);
    if (index != NONE)
        return index;

    index = intern_count(pool);
    const char *copy = store(pool, bytes, err);
    if (!copy || !vec_reserve(&pool->entries, 1, err) || !map_set(&pool->by_hash, key, index, err))
        return NONE;
    pool->entries.at[pool->entries.count++] = bytes_of(copy, bytes.size);
    return index;
}

uint32_t intern_add_text(struct intern *pool, const char *text, struct error *err)
{
    return intern_add(pool, bytes_of_text(text), err);
}

uint32_t intern_find(const struct intern *pool, struct bytes bytes)
{
    uint64_t key;
    return find(pool, bytes, &key);
}

const char *intern_keep(struct intern *pool, const char *text, struct error *err)
{
    uint32_t index = intern_add_text(pool, text, err);
    return index == NONE ? "" : intern_text(pool, index);
}
