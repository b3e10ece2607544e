/* One heap of one process over time. heapprofd reports running totals for each callstack id; the
 * tracker turns them into changes for each callsite.
 *
 * For each dump: heap_tracker_begin(), heap_tracker_add() for each sample, heap_tracker_end(). */
#pragma once

#include "ingest/core/dumps.h"
#include "ingest/store/rows.h"

struct amounts {
    int64_t allocated_bytes, allocated_count, freed_bytes, freed_count;
};

struct sample {
    uint64_t callstack_id;
    struct amounts totals; /* in a peak dump, the peak stands as allocated */
};

/* What was last reported under one callstack id. */
struct tracker_entry {
    struct amounts totals;
    uint32_t stack;
    uint32_t dump_number;
};

struct tracker_stack {
    uint32_t callsite;
    uint32_t live_since;            /* the dump from which it has held this much */
    int64_t live_bytes, live_count; /* before the current dump */
    uint32_t change;                /* in the current dump, or NONE */
};

struct tracker_change {
    uint32_t callsite, stack;
    struct amounts amounts;
};

/* Where all trackers write. */
struct tracker_tables {
    struct rows allocations, changes, spans;
    struct error *err;
};

struct heap_tracker {
    uint32_t id;         /* that of its first dump */
    uint32_t dump_count; /* numbers given out, which may be ahead of the dumps entered */
    uint32_t source;     /* the serial of the dictionary whose ids the entries have */
    struct amounts sum;

    VEC(struct tracker_entry) entries;
    VEC(struct tracker_stack) stacks;
    VEC(struct tracker_change) changes;
    struct map entry_by_id, stack_by_callsite;

    struct tracker_tables *tables;
    bool is_open; /* between heap_tracker_begin() and heap_tracker_end() */
    uint32_t dump_id, dump_number;
    enum dump_kind kind;
};

/* A new `source` means that profiling began again, and knows nothing of earlier allocations. */
void heap_tracker_begin(struct heap_tracker *tracker, uint32_t dump_id, const struct dump_row *dump,
                        uint32_t source);
/* False if the totals fell while something was live, which they never should. */
bool heap_tracker_add(struct heap_tracker *tracker, const struct sample *sample, uint32_t callsite);
/* After a loss, the dump that freed a stack may be gone. This frees those that were not listed. */
void heap_tracker_free_unlisted(struct heap_tracker *tracker);
/* Gives the dump its totals. */
void heap_tracker_end(struct heap_tracker *tracker, struct dump_row *dump);
/* Writes what is still live, and frees the tracker's arrays. */
void heap_tracker_finish(struct heap_tracker *tracker);
