/* The list of dumps, native and Java, and the verdict on them. A dump's id is its index in the
 * audit. */
#pragma once

#include "ingest/core/processes.h"
#include "trace/audit.h"

enum dump_kind { DUMP_STACKS, DUMP_GRAPH, DUMP_PEAK, DUMP_ALLOCATIONS };

struct dump_row {
    bool is_known;
    bool is_closed; /* a graph that takes no more packets */
    enum dump_kind kind;
    uint32_t upid;
    uint64_t writer;
    int64_t ts;

    /* For heapprofd's dumps. A graph's totals are derived from its classes. */
    uint32_t number;
    int64_t live_bytes, live_count, allocated_bytes, allocated_count;
    int64_t sampling_interval;
    bool from_startup;
};

struct dumps {
    struct context *context;
    struct processes *processes;
    struct audit *audit;

    VEC(struct dump_row) list;
};

/* The id of the dump that the packet adds to (see audit_current_dump), or NONE. A new one gets its
 * kind, process and time. */
uint32_t dumps_find(struct dumps *dumps, const struct packet *packet, size_t position,
                    enum dump_kind kind);
/* The id of a new Java dump that came in no packets, or NONE. If it is not whole, add a problem
 * that says why. */
uint32_t dumps_add_graph(struct dumps *dumps, uint32_t upid, int64_t ts, bool is_whole);
/* Marks a dump as partial. NONE is allowed. */
void dumps_damage(struct dumps *dumps, uint32_t id, enum dump_damage damage);
void dumps_finish(struct dumps *dumps);
