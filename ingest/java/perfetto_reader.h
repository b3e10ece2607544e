/* Feeds the packets of one dump to a builder. Start from a reader that has only its context and its
 * builder, give it each packet, and finish it. Failures are sticky in the context. */
#pragma once

#include "ingest/core/context.h"
#include "ingest/java/bitmap.h"
#include "ingest/java/perfetto_types.h"

struct perfetto_reader {
    struct context *context;
    struct heapgraph_builder builder;
    struct perfetto_types types;
    bitmap_vec bitmaps;

    /* Both carry over from one object to the next, across packets. */
    uint64_t last_id;
    enum heap_type heap_type;

    uint64_t next_index;
    bool has_heap_size;
    int64_t heap_size;

    bool has_ended;  /* its last packet has come */
    bool is_damaged; /* bytes or objects had to be skipped */
    int64_t missing_packets;
};

void perfetto_reader_add(struct perfetto_reader *reader, struct bytes packet);
bool perfetto_reader_finish(struct perfetto_reader *reader, struct heapgraph *graph);
void perfetto_reader_destroy(struct perfetto_reader *reader);
