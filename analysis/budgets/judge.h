/* What the judges of the different budgets share. Errors are sticky: a judge goes on after one, to
 * no effect, and verdict_reach() checks once. */
#pragma once

#include "analysis/budgets/verdict.h"
#include "analysis/coverage/coverage.h"
#include "analysis/history.h"

struct judge {
    struct verdict *verdict;
    const struct check_query *query;
    sqlite3 *db;
    const struct catalog *catalog;
    struct error *err;

    /* Of the scope for sizes, and for growth, which no --dump narrows. */
    struct coverage size_coverage, growth_coverage;

    struct result *result;           /* the one being worked on */
    const struct coverage *coverage; /* of those two, the one that it is judged by */
    struct measured measured;
    struct buf text; /* for putting a text together */
    struct findings findings;
    bool has_findings;
    const char *searched_heap; /* the one that the findings are limited to, or NULL */
};

/* Starts a result, which passes until it is told otherwise. */
bool judge_begin(struct judge *judge, const char *kind, const char *name);
/* Empties `text`, and returns a copy that lasts. */
const char *judge_take_text(struct judge *judge);
/* These three append to `text` and then take it. A pass becomes inconclusive if what the budget
 * measures was not observed over the whole run. */
void judge_conclude(struct judge *judge, enum outcome outcome, const char *format, ...)
    PRINTF_LIKE(3);
void judge_add_cause(struct judge *judge, const char *format, ...) PRINTF_LIKE(2);
void judge_add_note(struct judge *judge, const char *format, ...) PRINTF_LIKE(2);

/* Sets the result's figures, and returns what they come to. */
enum outcome judge_measure(struct judge *judge, const char *unit, double measured, double limit);
/* Says that the result's heap misses what was allocated before profiling began, if it does. */
void judge_note_undercount(struct judge *judge);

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
/* Concludes that a heap has no size to measure, and why. */
void judge_unmeasured(struct judge *judge, const char *heap);
/* Whether the heap of this name records no frees. */
bool judge_has_allocations(const struct judge *judge, const char *heap);

/* For each node of a history, whether its stack matches a pattern; free() it. Sets `*any` if one
 * does. NULL when memory runs out. */
bool *history_match(const struct history *history, const char *text, bool *any, struct error *err);

/* As causes: what is largest in a heap at its peak, or, given a base, what grew most since. */
void judge_add_largest(struct judge *judge, struct peak peak, sqlite3 *base_db,
                       const struct peak *base);

void judge_max(struct judge *judge, const struct budget *budget);
void judge_instances(struct judge *judge, const struct budget *budget);
void judge_stack(struct judge *judge, const struct budget *budget);
void judge_no_leaks(struct judge *judge);
void judge_growth(struct judge *judge, const struct budget *budget);
/* Begins a result for each heap. */
void judge_baseline(struct judge *judge);
