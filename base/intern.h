/* Gives each distinct run of bytes a dense index, counting from 0 in order of first sight, and
 * keeps a copy that never moves. It serves for names, and for keys too wide for a `struct map`.
 * A zeroed one is empty. */
#pragma once

#include "base/bytes.h"
#include "base/map.h"
#include "base/vec.h"

struct intern {
    VEC(struct bytes) entries;
    struct map by_hash;
    VEC(char *) blocks;
    char *free_space;
    size_t free_size;
};

void intern_destroy(struct intern *pool);

/* The index, or NONE when memory runs out. */
uint32_t intern_add(struct intern *pool, struct bytes bytes, struct error *err);
uint32_t intern_add_text(struct intern *pool, const char *text, struct error *err);
/* The pool's copy of the text; or "", with `err` set, when memory runs out. */
const char *intern_keep(struct intern *pool, const char *text, struct error *err);
/* The index, or NONE if these bytes were never added. */
uint32_t intern_find(const struct intern *pool, struct bytes bytes);

static inline uint32_t intern_count(const struct intern *pool)
{
    return (uint32_t)pool->entries.count;
}

static inline struct bytes intern_bytes(const struct intern *pool, uint32_t index)
{
    return pool->entries.at[index];
}

/* Each copy is followed by a NUL. */
static inline const char *intern_text(const struct intern *pool, uint32_t index)
{
    return (const char *)pool->entries.at[index].data;
}
