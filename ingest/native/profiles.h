/* heapprofd's packets. */
#pragma once

#include "ingest/native/samples.h"
#include "ingest/stacks/interned.h"

/* A run of waiting samples that belong to one dump. */
struct profile_section {
    uint32_t dump, ledger;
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

struct profiler_cost {
    int64_t samples, unwinding_errors, unwinding_us, blocked_us;
};

struct profiles {
    VEC(struct profile_writer) writers;
    VEC(struct ledger) ledgers;
    VEC(struct profile_window) windows;
    VEC(struct profiler_cost) costs; /* by upid */
    struct map by_writer;
    struct intern ledger_keys;
    struct ledger_tables tables;
};

void profiles_start(struct import *import);
void profiles_read(struct import *import, const struct packet *packet);
void profiles_finish(struct import *import);
