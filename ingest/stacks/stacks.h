/* Mappings, frames and callsites, each stored once. Their ids are NONE after a failure.
 * Texts must come from context_text(). */
#pragma once

#include "ingest/core/context.h"

struct mapping {
    const char *name, *build_id;
    int64_t start, end, exact_offset, start_offset, load_bias;
};

struct frame_row {
    uint32_t mapping;
    int64_t rel_pc;
    const char *name, *kind; /* or NULL */
    bool has_source;         /* it gets a symbol, made of its name and these two */
    const char *source_file; /* or NULL */
    int64_t line;            /* or CELL_NULL */
};

struct stacks {
    struct context *context;

    struct rows mappings, owners, frames, symbols, callsites;
    struct intern mapping_keys, frame_keys;

    /* A callsite's key is (parent, frame). Most come right after their parent and are found there,
     * which keeps the map of the others small enough for the cache. */
    u64_vec keys;
    struct map branches;
};

void stacks_start(struct stacks *stacks);
/* Mappings with equal contents are one if their `scope` is equal too. `upid` may be NONE. */
uint32_t stacks_add_mapping(struct stacks *stacks, const struct mapping *mapping, uint64_t scope,
                            uint32_t upid);
/* A mapping that is only a name, for frames that have no address. `upid` may be NONE. */
uint32_t stacks_add_named_mapping(struct stacks *stacks, const char *name, uint32_t upid);
uint32_t stacks_add_frame(struct stacks *stacks, const struct frame_row *frame);
/* `frame`, called from `parent`. The outermost has no parent, and a depth of 0. */
uint32_t stacks_add_callsite(struct stacks *stacks, uint32_t parent, uint32_t frame,
                             uint32_t depth);
/* Returns the callsites' keys, for the caller to free. */
u64_vec stacks_finish(struct stacks *stacks);
