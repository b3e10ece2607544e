/* Makes a graph of one HPROF dump, with the objects and sizes that a Perfetto graph of the same
 * heap would have, and with values. Time and memory are linear in the file. */
#pragma once

#include "ingest/core/context.h"
#include "ingest/hprof/records.h"

struct hprof_dump {
    struct heapgraph graph; /* not yet measured */
    uint64_t time_ms;       /* since 1970 */
    struct hprof_damage damage;
    uint64_t missing_names;
    bool is_cut;
    bool is_stripped; /* of the contents of its arrays, and so of its strings */
    bool has_another; /* dump after it, which was not read */
};

/* Takes the file over: the graph's values end up in its memory. A damaged dump gives the objects
 * that could be read, and it is a failure only if there are none. Failures are in the context.
 * Destroy the graph whatever the result. */
bool hprof_read(struct hprof_dump *dump, struct buf *file, const char *name,
                struct context *context);
