/* From a measured graph to rows. They are made on one thread, a dump at a time. */
#pragma once

#include "base/intern.h"
#include "heapgraph/packed.h"
#include "ingest/java/bitmap.h"
#include "ingest/store/rows.h"

/* A dump has totals only for the nodes that it reaches, since the catalog also has those of every
 * other process. A node's `slot` is its index among them, if the totals there name it. */

/* A node of Perfetto's class trees. */
struct tree_row {
    uint32_t parent, type;
    uint32_t native_child; /* or NONE */
    uint8_t root_type, heap_type;
    uint32_t slot;
};

/* A node of the path tree. A step is a field and a type. */
struct path_row {
    uint32_t parent, type, step;
    uint32_t slot;
};

/* What lasts from dump to dump, so that a type, a field or a node has one id in all of them. */
struct java_catalog {
    struct intern types, fields;
    struct intern names;  /* (upid, name): classes from two loaders share their nodes */
    u32_vec type_of_name; /* the first type with each name */
    VEC(struct tree_row) tree_nodes;
    struct map tree_children[2]; /* by shortest path, and by dominator */
    VEC(struct path_row) path_nodes;
    struct map steps, path_children;
    struct intern texts; /* for rows that are on their way */
};

void java_catalog_destroy(struct java_catalog *catalog);

/* One dump on its way into the database. */
struct summary {
    struct store *store;
    struct java_catalog *catalog;
    struct heapgraph graph;
    bitmap_vec bitmaps;
    struct heapgraph_ids ids;
    uint32_t upid;

    /* Catalog ids: by class, a type and the first type of its name; by field, a field or NONE. */
    uint32_t *types, *named_types, *fields;
};

/* Enters the dump's types and fields in the catalog. It comes before the others. */
bool summary_write_names(struct summary *summary, struct error *err);
bool summary_write_classes(const struct summary *summary, struct error *err);
bool summary_write_bitmaps(const struct summary *summary, struct error *err);
bool summary_write_tree(const struct summary *summary, bool by_dominator, struct error *err);
bool summary_write_paths(const struct summary *summary, struct error *err);
void summary_destroy(struct summary *summary);

/* Packs the graph beside those, which only read it. Whatever is not NULL must be finished. */
struct packing *packing_start(const struct summary *summary, struct error *err);
bool packing_finish(struct packing *packing, struct error *err);

static inline uint32_t summary_field(const struct summary *summary, uint32_t field)
{
    return field == NONE ? NONE : summary->fields[field];
}
