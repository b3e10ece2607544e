/* The unpacked blocks of a database's Java graphs, and indexes made from them. What was not used
 * lately is dropped to stay within a bound, so a pointer from here lasts only until the next call.
 */
#pragma once

#include "heapgraph/index.h"
#include "heapgraph/packed.h"

struct cached_piece {
    struct cached_piece **slot;
    size_t size;
    bool was_used;
    struct heapgraph_index index;
    int64_t values[]; /* of a block, which has no index */
};

/* Start with only `packed.ids`. It must not move once it is open. */
struct cached_dump {
    struct heapgraph_packed packed;
    struct cached_piece **blocks[HEAPGRAPH_COLUMNS], *indexes[HEAPGRAPH_COLUMNS];
};

/* Start with only `db`. */
struct column_cache {
    sqlite3 *db;
    struct block_codec *codec;
    VEC(struct cached_piece *) pieces;
    size_t size, limit;
    size_t next_to_drop;
};

/* Comes before the dumps are destroyed. */
void column_cache_destroy(struct column_cache *cache);
void cached_dump_destroy(struct cached_dump *dump);

/* Fills in the dump's counts. It comes before the others, and is quick the second time. */
bool column_cache_open(struct column_cache *cache, struct cached_dump *dump, struct error *err);

/* The rows by their value in a column of objects or of classes, or NULL. An object of no class is
 * listed under the first. */
const struct heapgraph_index *column_cache_index(struct column_cache *cache,
                                                 struct cached_dump *dump,
                                                 enum heapgraph_column column, struct error *err);

/* For column_cache_get() alone. */
void column_cache_fill(struct column_cache *cache, struct cached_dump *dump,
                       enum heapgraph_column column, uint32_t row, struct error *err);

/* The row must exist. -1 after a failure. */
static inline int64_t column_cache_get(struct column_cache *cache, struct cached_dump *dump,
                                       enum heapgraph_column column, uint32_t row,
                                       struct error *err)
{
    struct cached_piece **block = &dump->blocks[column][row / BLOCK_LENGTH];
    if (!*block)
        column_cache_fill(cache, dump, column, row, err);
    if (!*block)
        return -1;
    (*block)->was_used = true;
    return (*block)->values[row % BLOCK_LENGTH];
}
