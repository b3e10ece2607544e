/* Where a Java heap's objects are held, as their developer thinks of it.
 *
 * The database has the shortest path to every object. Those paths wander through the insides of
 * collections: the two ends of a linked list, each level of a tree, buckets with and without
 * collisions. Here a collection is one place with its elements right under it, so that objects held
 * alike stand together, and stay together from dump to dump. */
#pragma once

#include "analysis/leaks/suspects.h"

struct java_class {
    const char *name;
    bool is_container, is_platform; /* the second as far as its jar tells */
};

struct java_field {
    const char *name;
    bool is_internal; /* a collection declares it */
};

/* A node of the database's path tree. */
struct path_node {
    uint32_t parent, field, type; /* the first two may be NONE */
    uint32_t place;
    const char *root; /* or empty */
};

/* Place 0 stands above the roots. A parent comes before its children. */
struct place {
    uint32_t parent, first_child, next_sibling;
    uint32_t field; /* NONE for a root, and for a collection's element */
    uint32_t type;  /* for a collection, that of its first object */
    bool is_collection, is_key;
};

struct places {
    VEC(struct java_class) classes;
    VEC(struct java_field) fields;
    VEC(struct path_node) nodes;
    VEC(struct place) all;
    struct map class_by_id, field_by_id, node_by_id;
    struct intern texts;
    struct intern keys; /* of the places after the first */
    sqlite3_stmt *select_node, *select_class, *select_field;
};

bool places_init(struct places *places, sqlite3 *db, struct error *err);
/* Call it after a failed init too. */
void places_destroy(struct places *places);

/* The index of the node with this id in the database, or NONE on failure. Nodes are read when they
 * are first asked for, with those above them, since most of a heap is of no interest. */
uint32_t places_find_node(struct places *places, int64_t id, struct error *err);

/* The place after `place` in a depth-first walk of `top` and all under it, or NONE at the end.
 * Without `descend`, it passes over those under `place`. */
uint32_t places_next(const struct places *places, uint32_t top, uint32_t place, bool descend);

static inline const char *place_class(const struct places *places, uint32_t place)
{
    return places->classes.at[places->all.at[place].type].name;
}

/* Empty if it has none. */
static inline const char *place_field(const struct places *places, uint32_t place)
{
    uint32_t field = places->all.at[place].field;
    return field == NONE ? "" : places->fields.at[field].name;
}

/* Appends to `path` the steps from a root to a node, and sets `root`. Texts go into `frames`. */
bool places_trace(const struct places *places, uint32_t node, struct frame_table *frames,
                  step_vec *path, const char **root, struct error *err);
