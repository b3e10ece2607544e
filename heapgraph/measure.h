/* Shortest paths and dominators: the second half of a graph. */
#pragma once

#include "heapgraph/graph.h"

/* Replaces any earlier measures, in time linear in the references. */
bool heapgraph_find_paths(struct heapgraph *graph, struct error *err);
/* Comes after the paths, and takes O(m log n) time for m references. */
bool heapgraph_find_dominators(struct heapgraph *graph, struct error *err);

/* To learn what a reference or a root keeps alive, clear it and measure again. */
static inline bool heapgraph_measure(struct heapgraph *graph, struct error *err)
{
    return heapgraph_find_paths(graph, err) && heapgraph_find_dominators(graph, err);
}

/* From `dominator`, fills in what each object dominates, and `by_dominator`. `order` lists the
 * reachable objects, each after its dominator. */
bool heapgraph_complete_dominators(struct heapgraph *graph, const uint32_t *order,
                                   struct error *err);
