/* What is asked of a recording, and what came of it. verdict.h gets from one to the other. */
#pragma once

#include "analysis/budgets/budget.h"
#include "analysis/leaks/findings.h"
#include "analysis/overview.h"

/* The later is the worse. */
enum outcome { OUTCOME_PASS, OUTCOME_INCONCLUSIVE, OUTCOME_FAIL };

struct result {
    const char *kind; /* a budget's, or "baseline", "recording" or "exit" */
    const char *name;
    enum outcome outcome;
    const char *summary; /* what was measured, or why nothing was */
    text_vec causes;     /* of a failure: what is largest, what grows, what holds it */
    text_vec notes;

    /* "bytes", "count", "percent", "bytes_per_second" or "bytes_per_repetition". NULL if the rest
     * is unset. */
    const char *unit;
    double measured, limit;
    bool has_native;         /* it is a Java size, or its growth */
    double native;           /* the part of `measured` that is registered native bytes */
    const struct heap *heap; /* where it was worst; may be NULL */
    uint32_t dump;           /* or 0 */
    double covered;          /* the share of the running time in which it was observed */
};

/* The peak of a heap or a counter, whether or not it has a budget. */
struct figure {
    const char *name;
    int64_t bytes;
    int64_t native;        /* of "java": the part that is registered native bytes */
    struct amount lasting; /* of a heap: as a baseline compares it */
};

struct verdict {
    enum outcome outcome;
    bool is_whole; /* nothing was lost, and every heap and counter was observed throughout */
    VEC(struct result) results;
    text_vec allowed; /* the suspects that were hidden, in words */
    VEC(struct figure) figures;
    struct overview overview;
    struct intern texts;
};

struct baseline {
    sqlite3 *db; /* NULL if there is none */
    double max_share;
    int64_t floor;
};

struct check_query {
    VEC(struct budget) budgets;
    struct leak_query leaks; /* its scope holds for all budgets, but `dump` only for sizes */
    text_vec allow;          /* patterns */
    struct baseline baseline;
    const char *history; /* its path, or NULL */
    bool wants_figures;
};
