/* A measured graph as the database keeps it: columns of integers, cut into blocks (block.h), so
 * that a reader unpacks only the columns and the stretches that it needs.
 *
 * A row of _java_graph has a dump's counts. A block is the row of _java_block whose id is
 * dump << 32 | column << 24 | its number in the column. What is read from there is not trusted. */
#pragma once

#include "base/sql.h"
#include "heapgraph/block.h"
#include "heapgraph/graph.h"

/* Their numbers are part of the database's format. Objects, references and classes are indexes into
 * the dump, and fields are ids in _java_field. -1 is none. */
enum heapgraph_column {
    /* By object. */
    COLUMN_CLASS, /* none if it was never defined */
    COLUMN_SIZE,
    COLUMN_NATIVE_BYTES,
    COLUMN_ROOT_TYPE,
    COLUMN_HEAP_TYPE,
    COLUMN_FIRST_REFERENCE,
    COLUMN_REFERENCE_COUNT,
    COLUMN_DISTANCE,
    COLUMN_HOLDER,
    COLUMN_HOLDER_FIELD,
    COLUMN_DOMINATOR,
    COLUMN_DOMINATED_COUNT,
    COLUMN_DOMINATED_BYTES,
    COLUMN_DOMINATED_NATIVE_BYTES,
    COLUMN_DEPTH,
    /* By reference. */
    COLUMN_OWNER,
    COLUMN_TARGET,
    COLUMN_FIELD,
    HEAPGRAPH_COLUMNS,
};

/* A dump, and the ids in SQL from which its indexes count. */
struct heapgraph_ids {
    uint32_t dump;
    int64_t first_class, first_object, first_reference;
};

/* A row of _java_graph. */
struct heapgraph_packed {
    struct heapgraph_ids ids;
    uint32_t class_count, object_count, reference_count;
    sqlite3 *db;
};

/* How many values a column has, what each is below, and how its blocks are coded. */
uint32_t heapgraph_column_length(const struct heapgraph_packed *packed,
                                 enum heapgraph_column column);
int64_t heapgraph_column_limit(const struct heapgraph_packed *packed, enum heapgraph_column column);
enum block_coding heapgraph_column_coding(enum heapgraph_column column);

struct block_end {
    int64_t id;
    size_t offset;
};

/* A packed graph in memory. Packing takes the time, and needs no database. A zeroed one is empty.
 */
struct heapgraph_blocks {
    struct heapgraph_packed packed;
    struct buf data;
    VEC(struct block_end) ends;
};

static inline int64_t heapgraph_block_id(uint32_t dump, unsigned column, uint32_t number)
{
    return (int64_t)((uint64_t)dump << 32 | (uint64_t)column << 24 | number);
}

/* Makes a block of what was added to `data` since the last. */
bool heapgraph_blocks_end(struct heapgraph_blocks *blocks, unsigned column, uint32_t number,
                          struct error *err);

/* `field_ids` gives each field's id in _java_field, or NONE. If it is NULL, that is its index. */
bool heapgraph_pack(const struct heapgraph *graph, const struct heapgraph_ids *ids,
                    const uint32_t *field_ids, struct heapgraph_blocks *blocks, struct error *err);
bool heapgraph_blocks_save(const struct heapgraph_blocks *blocks, sqlite3 *db, struct error *err);
void heapgraph_blocks_destroy(struct heapgraph_blocks *blocks);

/* Reads a dump's row, and checks its counts against what is stored. False with `err` unset if it
 * has none. */
bool heapgraph_packed_find(struct heapgraph_packed *packed, sqlite3 *db, uint32_t dump,
                           struct error *err);
/* Puts the block that holds a column's value number `place` in `codec->values`, and returns how
 * many it has: none on failure. Each is in its column's range. */
uint32_t heapgraph_packed_read(const struct heapgraph_packed *packed, enum heapgraph_column column,
                               uint32_t place, struct block_codec *codec, struct error *err);
/* Fills a zeroed graph, but for its names: its classes are blank, and `field_names` is empty.
 * Destroy it whatever the result. */
bool heapgraph_unpack(const struct heapgraph_packed *packed, struct heapgraph *graph,
                      struct error *err);

#define HEAPGRAPH_DAMAGED "the objects of a Java dump are damaged"
/* Says that a dump's stored graph makes no sense, and returns false. */
bool heapgraph_fail_as_damaged(struct error *err);
/* What a virtual table over packed graphs tells SQLite, once a step has left `err` as it is. */
int heapgraph_table_status(sqlite3_vtab *table, const struct error *err);
