/* What is big in one process at one moment: the owners of each of its heaps, and the waste. */
#pragma once

#include "analysis/owners/owner_list.h"
#include "analysis/selection.h"
#include "heapgraph/load.h"
#include "heaprules/waste.h"

struct top_query {
    struct heap_query heaps;
    const char *dump; /* as span_of_dump() takes it */
    enum grouping group;
};

struct top {
    VEC(struct heap_at_dump) dumps; /* one of each heap; never empty */
    bool had_other_processes;
    struct owner_list owners;
    waste_vec waste;
    bool knows_copies; /* the Java dump has values */

    struct loaded_graph loaded; /* the waste borrows from these two */
    struct owners by_object;
};

/* Call top_destroy() after a failure too. */
bool top_find(struct top *top, sqlite3 *db, const struct catalog *catalog,
              const struct top_query *query, struct error *err);
/* Adds the waste, if the Java dump's objects were kept. */
bool top_find_waste(struct top *top, struct error *err);
void top_destroy(struct top *top);
