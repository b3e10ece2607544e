/* A plain row for each object and each reference, for readers of SQLite other than ourselves. */
#pragma once

#include "heapgraph/packed.h"
#include "ingest/store/rows.h"

/* Dumps must come in the order of their ids. `field_ids` is as for heapgraph_pack(). */
bool objects_write(struct store *store, const struct heapgraph *graph,
                   const struct heapgraph_ids *ids, const uint32_t *field_ids, struct error *err);
