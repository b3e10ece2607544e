/* Mappings, frames and callsites, each stored once. Their ids are NONE after a failure.
 * Texts must come from import_text(). */
#pragma once

#include "base/intern.h"
#include "ingest/store/rows.h"

struct import;

struct mapping {
    const char *name, *build_id;
    int64_t start, end, exact_offset, start_offset, load_bias;
};

struct frame {
    uint32_t mapping;
    int64_t rel_pc;
    const char *name, *kind; /* or NULL */
    bool has_source;         /* it gets a symbol, made of its name and these two */
    const char *source_file; /* or NULL */
    int64_t line;            /* or CELL_NULL */
};

struct stacks {
    struct rows mappings, owners, frames, symbols, callsites;
    struct intern mapping_keys, frame_keys;

    /* A callsite's key is (parent, frame). Most come right after their parent and are found there,
     * which keeps the map of the others small enough for the cache. */
    u64_vec keys;
    struct map branches;
};

void stacks_start(struct import *import);
/* Mappings with equal contents are one if their `scope` is equal too. `upid` may be NONE. */
uint32_t stacks_add_mapping(struct import *import, const struct mapping *mapping, uint64_t scope,
                            uint32_t upid);
/* A mapping that is only a name, for frames that have no address. `upid` may be NONE. */
uint32_t stacks_add_named_mapping(struct import *import, const char *name, uint32_t upid);
uint32_t stacks_add_frame(struct import *import, const struct frame *frame);
/* `frame`, called from `parent`. The outermost has no parent, and a depth of 0. */
uint32_t stacks_add_callsite(struct import *import, uint32_t parent, uint32_t frame,
                             uint32_t depth);
/* Returns the callsites' keys, for the caller to free. */
u64_vec stacks_finish(struct import *import);
