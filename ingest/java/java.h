/* Java heap dumps: their packets, and the way of each graph to the worker. */
#pragma once

#include "heapgraph/omissions.h"
#include "ingest/core/dumps.h"
#include "ingest/core/processes.h"
#include "ingest/java/perfetto_reader.h"
#include "ingest/java/summary.h"
#include "ingest/options/options.h"
#include "ingest/stacks/stacks.h"

/* A dump whose packets are still coming. */
struct open_graph {
    uint64_t writer;
    uint32_t dump;
    struct perfetto_reader reader;
};

/* A row of _java_dump. */
struct graph_record {
    uint32_t dump; /* NONE until its graph has come */
    uint32_t upid;
    int64_t ts, heap_size;
    const char *reason;
    int64_t first_object, end_object;
    bool truncated, has_rows;
};

struct java {
    struct context *context;
    struct processes *processes;
    struct dumps *dumps;
    struct stacks *stacks;

    enum ingest_objects objects;
    VEC(struct open_graph) open;
    VEC(struct graph_record) records;
    struct map last_by_upid; /* with INGEST_OBJECTS_LAST, the record that is to have rows */
    struct heapgraph_ids next_ids;
    struct heapgraph_class first_class;
    struct heapgraph_omissions omissions;
    struct rows errors, error_stacks;

    /* What the last dump leaves to the next. */
    struct heapgraph_builder spare_builder;
    size_t last_object_count, last_reference_count;

    struct java_catalog catalog; /* belongs to the thread that summarizes */
};

/* What its reader knows of a graph. */
struct graph_state {
    bool is_whole, is_truncated;
    int64_t heap_size; /* or CELL_NULL */
};

void java_start(struct java *java);
void java_read_graph(struct java *java, const struct packet *packet);
/* For a dump from any reader. It takes the graph and the bitmaps over, even after a failure. */
void java_add_graph(struct java *java, uint32_t dump, struct heapgraph *graph, bitmap_vec *bitmaps,
                    struct graph_state state);
/* What ART says of the process beside a dump, and of an OutOfMemoryError. */
void java_read_metadata(struct java *java, const struct packet *packet);
/* The record for that moment, made if it is new. NULL after a failure. */
struct graph_record *java_find_record(struct java *java, uint32_t upid, int64_t ts);
void java_finish(struct java *java);
