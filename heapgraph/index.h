/* Finds rows by a small key: references by their target, or objects by class or by dominator.
 *
 *     heapgraph_index_init(&index, graph->targets.at, graph->targets.count, object_count, err);
 *     for (uint32_t i = index.starts[object]; i < index.starts[object + 1]; i++)
 *         use(index.rows[i]);
 */
#pragma once

#include "base/map.h"

struct heapgraph_index {
    uint32_t *starts; /* by key, and one more */
    uint32_t *rows;   /* by key, and then ascending */
};

/* Each row's key is below `key_count`, or is NONE to leave the row out. */
bool heapgraph_index_init(struct heapgraph_index *index, const uint32_t *keys, size_t row_count,
                          size_t key_count, struct error *err);
/* Call it after a failed init too. */
void heapgraph_index_destroy(struct heapgraph_index *index);
