/* What the writer of a graph left out. That depends on ART, which is updated apart from Android, so
 * only the graph can tell. */
#pragma once

#include "heapgraph/graph.h"

/* Each is set only if the graph has objects to which it would make a difference. */
struct heapgraph_omissions {
    bool soft_referents; /* so what is only softly held passes for garbage */
    bool native_sizes;
};

/* Sets those that this graph shows, and clears none. It need not be measured. */
bool heapgraph_find_omissions(const struct heapgraph *graph, struct heapgraph_omissions *omissions,
                              struct error *err);
