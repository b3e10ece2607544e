/* The peaks of heaps and counters. */
#pragma once

#include "analysis/budgets/judge.h"

/* The dumps of a heap whose sizes count. */
bool size_window_init(struct window *window, sqlite3 *db, const struct catalog *catalog,
                      const struct heap *heap, const struct scope *scope, struct error *err);
/* Whether the scope takes in this heap, and it is the one named. */
bool scope_has_heap(const struct scope *scope, const struct heap *heap, const char *name);

/* The largest that something was, over all lifetimes. */
struct peak {
    bool found;
    int64_t value;
    const struct heap *heap; /* NULL for a counter */
    uint32_t dump;
    int64_t native;      /* of a Java heap: the part of `value` that is registered native bytes */
    const char *pattern; /* if it is only of the stacks that match this */
    const char *process; /* for a counter, with `pid` */
    int64_t pid;
};

struct peak heap_peak(sqlite3 *db, const struct catalog *catalog, const struct scope *scope,
                      const char *name, struct error *err);
/* Of the process that the scope names, or else of those that were profiled. With counters alone,
 * of the recorded app, or of the only process that has them. */
struct peak counter_peak(struct judge *judge, enum gauge gauge);
/* Appends a size, and its two parts if it has registered native bytes. */
void peak_add_size(struct buf *out, struct peak peak, const char *adjective);
