/* One Java dump, with the indexes that let someone walk about in it. Opening it takes a few passes
 * over the graph; a question then takes at most one over its objects. */
#pragma once

#include "heapgraph/field_paths.h"
#include "heapgraph/index.h"
#include "heapgraph/load.h"
#include "heaprules/bitmaps.h"
#include "heaprules/lifecycle.h"
#include "heaprules/owners.h"

/* Some reachable objects of one class. */
struct object_group {
    uint32_t class, first;
    int64_t count, own_bytes, retained_bytes; /* both with native bytes */
};

typedef VEC(struct object_group) object_group_vec;

/* It must not move. */
struct object_browser {
    struct loaded_graph loaded;
    struct heapgraph_index referrers;
    uint32_t *reference_owners;
    uint32_t *places; /* by object: in `by_dominator` */
    struct field_paths paths;
    struct lifecycles lifecycles;
    struct pictures pictures;
    struct owners owners;
    object_group_vec classes; /* by what they retain */
};

/* `dump` is heap_dump.id. The database is not needed afterwards. */
bool object_browser_open(struct object_browser *browser, sqlite3 *db, uint32_t dump,
                         struct error *err);
/* Call it after a failed open too, or on a zeroed one. */
void object_browser_close(struct object_browser *browser);

/* With native bytes; 0 for garbage. */
int64_t object_retained(const struct object_browser *browser, uint32_t object);

/* Follows an object down for as long as one object under it has nearly all that it retains, as a
 * list's array does. It stops above a leaf, and above one of the app's, which are worth seeing. */
uint32_t object_browser_skip_chain(const struct object_browser *browser, uint32_t object);

/* These fill an empty list, with what retains most first. */

/* A group of one for each reachable instance. */
bool object_browser_list_instances(const struct object_browser *browser, uint32_t class,
                                   object_group_vec *list, struct error *err);
/* What an object dominates directly, or for NONE what nothing does: by class, or else each of one
 * `class`. */
bool object_browser_list_dominated(const struct object_browser *browser, uint32_t object,
                                   uint32_t class, object_group_vec *list, struct error *err);
