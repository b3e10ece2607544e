/* The strings, mappings, frames and callstacks that a writer defines once and then names by id.
 * Definitions are kept undecoded, and become rows when a sample first uses them. */
#pragma once

#include "ingest/stacks/stacks.h"

enum definition_kind {
    DEFINE_NAME,
    DEFINE_PATH,
    DEFINE_BUILD_ID,
    DEFINE_SOURCE,
    DEFINE_MAPPING,
    DEFINE_FRAME,
    DEFINE_CALLSTACK,
    DEFINITION_KINDS,
};

struct definition {
    size_t offset; /* in the dictionary's storage */
    uint32_t size;
    enum definition_kind kind;
    uint32_t upid, row; /* the row that it became for the first process to use it, or NONE */
};

struct dictionary {
    /* Android 10's, which sit inside the profile packets: one table for all strings, and mappings
     * that processes share. */
    bool is_inline;
    uint32_t serial; /* differs from that of every other dictionary, and after each clearing */
    struct buf storage;
    VEC(struct definition) definitions;
    struct map by_id[DEFINITION_KINDS];
    struct map other_rows; /* (upid, definition) to row, for the other processes */
};

struct interned {
    struct context *context;

    VEC(struct dictionary *) dictionaries;
    struct map by_writer;
    uint32_t serial;
};

/* For every packet: clears its writer's dictionary if it says so, and adds its definitions. */
void interned_read(struct interned *interned, const struct packet *packet);
/* The dictionary of the packet's writer, or NULL after a failure. */
struct dictionary *interned_find(struct interned *interned, const struct packet *packet);
void interned_finish(struct interned *interned);

/* The first definition of an id stays. */
void dictionary_define(struct dictionary *dictionary, enum definition_kind kind,
                       struct bytes message, struct error *err);
void dictionary_clear(struct dictionary *dictionary);

static inline bool dictionary_has_callstack(const struct dictionary *dictionary, uint64_t id)
{
    return map_get(&dictionary->by_id[DEFINE_CALLSTACK], id) != NONE;
}

/* The callsite of a callstack's innermost frame. NONE, and a count in `stats`, if the callstack or
 * a part of it was never defined. */
uint32_t dictionary_resolve(struct stacks *stacks, struct dictionary *dictionary, uint32_t upid,
                            uint64_t callstack_id);
/* Makes rows of the frames that no sample used, as Perfetto does for inline dictionaries. */
void dictionary_resolve_frames(struct stacks *stacks, struct dictionary *dictionary);
