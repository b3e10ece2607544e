/* One heap of one process over time. heapprofd reports running totals for each callstack id; the
 * ledger turns them into changes for each callsite.
 *
 * For each dump: ledger_begin(), ledger_add() for each sample, ledger_end(). */
#pragma once

#include "ingest/dumps.h"
#include "ingest/store/rows.h"

struct amounts {
    int64_t allocated_bytes, allocated_count, freed_bytes, freed_count;
};

struct sample {
    uint64_t callstack_id;
    struct amounts totals; /* in a peak dump, the peak stands as allocated */
};

/* What was last reported under one callstack id. */
struct ledger_entry {
    struct amounts totals;
    uint32_t stack;
    uint32_t dump_number;
};

struct ledger_stack {
    uint32_t callsite;
    uint32_t live_since;            /* the dump from which it has held this much */
    int64_t live_bytes, live_count; /* before the current dump */
    uint32_t change;                /* in the current dump, or NONE */
};

struct ledger_change {
    uint32_t callsite, stack;
    struct amounts amounts;
};

/* Where all ledgers write. */
struct ledger_tables {
    struct rows allocations, changes, spans;
    struct error *err;
};

struct ledger {
    uint32_t id;         /* that of its first dump */
    uint32_t dump_count; /* numbers given out, which may be ahead of the dumps entered */
    uint32_t source;     /* the serial of the dictionary whose ids the entries have */
    struct amounts sum;

    VEC(struct ledger_entry) entries;
    VEC(struct ledger_stack) stacks;
    VEC(struct ledger_change) changes;
    struct map entry_by_id, stack_by_callsite;

    struct ledger_tables *tables;
    bool is_open; /* between ledger_begin() and ledger_end() */
    uint32_t dump_id, dump_number;
    enum dump_kind kind;
};

/* A new `source` means that profiling began again, and knows nothing of earlier allocations. */
void ledger_begin(struct ledger *ledger, uint32_t dump_id, const struct dump *dump,
                  uint32_t source);
/* False if the totals fell while something was live, which they never should. */
bool ledger_add(struct ledger *ledger, const struct sample *sample, uint32_t callsite);
/* After a loss, the dump that freed a stack may be gone. This frees those that were not listed. */
void ledger_free_unlisted(struct ledger *ledger);
/* Gives the dump its totals. */
void ledger_end(struct ledger *ledger, struct dump *dump);
/* Writes what is still live, and frees the ledger's arrays. */
void ledger_finish(struct ledger *ledger);
