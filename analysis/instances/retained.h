/* What some classes and fields retain together: all that would be freed without their instances,
 * their statics and those references. It takes one walk over the graph. */
#pragma once

#include "heapgraph/graph.h"

struct retained_set {
    bool is_known; /* the dump has such a class, field or package */
    struct heapgraph_size size;
    bool *stays; /* by object: it would still be reachable; to free() */
};

/* The name is that of a class, which stands for its subclasses too, or of a field, as
 * class_matches() takes them; or that of a package, with those below it. */
bool retained_set_find(struct retained_set *set, const struct heapgraph *graph, const char *name,
                       struct error *err);
