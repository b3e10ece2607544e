/* One dump's graph from a database of any version, measured and named.
 *
 *     struct loaded_graph loaded;
 *     if (heapgraph_load(&loaded, db, dump_id, err))
 *         use(&loaded.graph);
 *     loaded_graph_destroy(&loaded);
 */
#pragma once

#include "base/intern.h"
#include "heapgraph/packed.h"

/* Names are deobfuscated, and never NULL; a location or a field's type may be. A field's index is
 * its id in java_field. */
struct loaded_graph {
    struct heapgraph graph;
    struct heapgraph_ids ids;
    struct intern texts;
};

/* Whether the database has a packed graph for every Java dump. */
bool heapgraph_are_packed(sqlite3 *db, struct error *err);

/* `dump` is heap_dump.id. Fails with ERROR_NO_DATA if its objects were not kept, and with
 * ERROR_INPUT if they are damaged. Every index in a loaded graph is in range, and both trees are
 * trees. */
bool heapgraph_load(struct loaded_graph *loaded, sqlite3 *db, uint32_t dump, struct error *err);
/* Call it after a failed load too. */
void loaded_graph_destroy(struct loaded_graph *loaded);
