/* What would be freed if some fields were null. */
#pragma once

#include "heapgraph/graph.h"

struct cut {
    text_vec fields; /* in full, as the graph has them */
    struct heapgraph_size freed;
};

/* Clears the fields in every object, and measures the graph again. A pattern is as class_matches()
 * takes it: "Bus.listeners". One that matches no field is ERROR_NO_DATA. */
bool cut_fields(struct cut *cut, struct heapgraph *graph, const text_vec *patterns,
                struct error *err);
/* Call it after a failure too, or on a zeroed one. */
void cut_destroy(struct cut *cut);
