/* What each process's memory consisted of over time, from the table memory_breakdown. */
#pragma once

#include "analysis/catalog.h"
#include "base/units.h"

enum memory_part {
    MEMORY_JAVA,
    MEMORY_NATIVE,
    MEMORY_GRAPHICS,
    MEMORY_CODE,
    MEMORY_STACK,
    MEMORY_OTHER,
    MEMORY_SYSTEM,
    MEMORY_PSS, /* the sum of those above */
    MEMORY_SWAP,
    MEMORY_THREADS, /* from here on they are counts, and no bytes */
    MEMORY_DESCRIPTORS,
    MEMORY_PART_COUNT,
};

struct memory_part_names {
    const char *word; /* in options and in JSON */
    const char *column;
    const char *title; /* as a sentence has it */
};

extern const struct memory_part_names memory_parts[MEMORY_PART_COUNT];

static inline bool memory_part_is_count(enum memory_part part)
{
    return part >= MEMORY_THREADS;
}

/* "33.6 MiB" or "1,200"; with a sign for a change. */
struct label memory_part_label(enum memory_part part, int64_t value);
struct label memory_change_label(enum memory_part part, int64_t change);

struct memory_reading {
    int64_t ts;
    struct amount parts[MEMORY_PART_COUNT];
};

/* One lifetime of a process. */
struct process_memory {
    uint32_t upid;
    int64_t pid;
    const char *name;
    VEC(struct memory_reading) readings; /* by time; never empty */
};

/* A zeroed one is empty, as is that of a recording without readings. */
struct memory_breakdown {
    VEC(struct process_memory) processes; /* by upid */
    struct intern texts;
};

/* Call breakdown_destroy() after a failure too. */
bool breakdown_load(struct memory_breakdown *breakdown, sqlite3 *db, struct error *err);
void breakdown_destroy(struct memory_breakdown *breakdown);
/* NULL if it has no readings. */
const struct process_memory *breakdown_find(const struct memory_breakdown *breakdown,
                                            uint32_t upid);

/* A heap's last whole dump that has a reading near it, set against that reading's part. */
struct explained_part {
    enum memory_part part;
    int64_t ts, heap_size, part_size;
};

/* `part` is MEMORY_JAVA or MEMORY_NATIVE. False if there is no such pair. */
bool memory_find_explained(const struct process_memory *process, const struct catalog *catalog,
                           enum memory_part part, struct explained_part *explained);
/* Appends "The native profile explains 33.6 MiB of the 80.0 MiB of native heap (42%)." */
void explained_add_text(struct buf *out, const struct explained_part *explained);
