/* A dump's values as the database keeps them, beside its packed graph. They are read whole.
 *
 * There are two strings of bytes, each cut into pieces that are zstd frames in _java_block. One is
 * the values' `data`. The other is 32-bit little-endian numbers: the size of each object's run; for
 * each class a count, and then each primitive field's id and type; and for each root that has a
 * thread, those two objects. */
#pragma once

#include "heapgraph/packed.h"

/* Adds to the blocks of the same graph. `field_ids` is as for heapgraph_pack(). */
bool heapgraph_pack_values(const struct heapgraph *graph, const uint32_t *field_ids,
                           struct heapgraph_blocks *blocks, struct error *err);
/* Whether any dump of the database has values. */
bool heapgraph_values_are_packed(sqlite3 *db, struct error *err);
/* For a graph that is unpacked and has its field names. A dump without values is left as it is. */
bool heapgraph_unpack_values(const struct heapgraph_packed *packed, struct heapgraph *graph,
                             struct error *err);
