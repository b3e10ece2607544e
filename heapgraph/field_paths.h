/* Shortest paths that go through fields wherever there is such a way. A list that a thread happens
 * to be working on is a root, and Perfetto's path to it then names no field. */
#pragma once

#include "heapgraph/graph.h"

/* As `by_distance`, `holder` and `holder_field` of the graph. */
struct field_paths {
    uint32_t *order, *holder, *holder_field;
};

/* The graph has its paths. It takes one pass over the references. */
bool field_paths_find(struct field_paths *paths, const struct heapgraph *graph, struct error *err);
/* Call it after a failure too. */
void field_paths_destroy(struct field_paths *paths);
