/* Summaries that depend on what classes and fields are called, and so come from heaprules/.
 *
 * They are written while each graph is in memory. An R8 map is known only at the end of a trace:
 * if one renames anything, they are written again, from the packed graphs. So a writer may use only
 * what heapgraph_load() gives back, and it stores names as texts. */
#pragma once

#include "base/intern.h"
#include "heapgraph/packed.h"
#include "ingest/store/rows.h"

/* What a writer is given. It may run on either thread, and so writes through rows.h alone. */
struct conclusions {
    struct store *store;
    const struct heapgraph *graph; /* measured; a name may be NULL */
    const struct heapgraph_ids *ids;
    struct intern *texts; /* keeps the texts of cells for as long as they are needed */
};

bool conclusions_write(struct store *store, const struct heapgraph *graph,
                       const struct heapgraph_ids *ids, struct intern *texts, struct error *err);
/* For a database that is to keep no objects: sends the packed graphs to temporary tables. Call it
 * before the first row. */
bool conclusions_borrow_graphs(struct store *store, struct error *err);
/* Call it once the names are resolved. */
bool conclusions_revise(struct store *store, struct error *err);
