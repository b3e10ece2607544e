/* Finds a node's child by a key, in a tree that is being built. Most nodes of a call tree have one
 * child, so the first is kept beside its parent and only the others are hashed. That keeps the hash
 * table small enough for the processor's cache. A zeroed one is empty. */
#pragma once

#include "base/map.h"
#include "base/vec.h"

struct first_child {
    uint32_t key;
    uint32_t node; /* 0, which is the root, if there is none */
};

struct children {
    VEC(struct first_child) firsts; /* by parent */
    struct map others;              /* by parent and key */
};

/* The child that has this key, or else `next`, which is given it. NONE when memory runs out. */
static inline uint32_t children_get_or_add(struct children *children, uint32_t parent, uint32_t key,
                                           uint32_t next, struct error *err)
{
    if (parent >= children->firsts.count &&
        !vec_resize(&children->firsts, 2 * (size_t)parent + 1, err))
        return NONE;
    struct first_child *first = &children->firsts.at[parent];
    if (first->node == 0)
        *first = (struct first_child){key, next};
    return first->key == key ? first->node
                             : map_get_or_add(&children->others, map_pair(parent, key), next, err);
}

static inline void children_destroy(struct children *children)
{
    vec_free(&children->firsts);
    map_destroy(&children->others);
}
