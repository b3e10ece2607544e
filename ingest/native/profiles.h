/* heapprofd's packets. */
#pragma once

#include "ingest/core/clocks.h"
#include "ingest/core/dumps.h"
#include "ingest/core/processes.h"
#include "ingest/native/samples.h"
#include "ingest/stacks/interned.h"
#include "ingest/stacks/stacks.h"

/* A run of waiting samples that belong to one dump. */
struct profile_section {
    uint32_t dump, tracker;
    size_t end; /* in the writer's samples */
};

/* Samples come before the stacks that they name, so they wait for the packet that ends the dump. */
struct profile_writer {
    sample_vec samples;
    VEC(struct profile_section) sections;
    struct dictionary inline_dictionary;
    uint64_t next_index;
};

/* The stretch of time that a header covers, in MONOTONIC_COARSE. It is converted at the end, since
 * the snapshot for it may come later in the file. */
struct profile_window {
    uint32_t dump; /* or NONE */
    uint32_t upid, part;
    const char *heap; /* as the trace has it, or NULL */
    int64_t start, end;
    bool dates_dump; /* the packet had no time of its own */
};

struct cost_totals {
    int64_t samples, unwinding_errors, unwinding_us, blocked_us;
};

struct profiles {
    struct context *context;
    struct clocks *clocks;
    struct processes *processes;
    struct dumps *dumps;
    struct stacks *stacks;
    struct interned *interned;

    VEC(struct profile_writer) writers;
    VEC(struct heap_tracker) trackers;
    VEC(struct profile_window) windows;
    VEC(struct cost_totals) costs; /* by upid */
    struct map by_writer;
    struct intern tracker_keys;
    struct tracker_tables tables;
};

void profiles_start(struct profiles *profiles);
void profiles_read(struct profiles *profiles, const struct packet *packet);
void profiles_finish(struct profiles *profiles);
