/* Memory that could be saved without holding less: equal copies, and collections that are mostly
 * empty. Copies need values, and so an HPROF dump. The zygote's and the boot image's objects, which
 * an app cannot change, are left out. */
#pragma once

#include "heaprules/owners.h"

enum waste_kind { WASTE_COPIES, WASTE_EMPTY_ROOM };

/* What the objects of one class waste under one owner. */
struct waste {
    enum waste_kind kind;
    const char *class, *owner; /* borrowed from the graph and from the owners */
    int64_t count;             /* of the objects that have a twin, or of the collections */
    int64_t bytes;             /* of all copies but the first, or of the room that is empty */
};

typedef VEC(struct waste) waste_vec;

/* Fills an empty list, largest first. */
bool waste_find(waste_vec *list, const struct heapgraph *graph, const struct owners *owners,
                struct error *err);
