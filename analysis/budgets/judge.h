/* What the judges of the different budgets share. Errors are sticky: a judge goes on after one, to
 * no effect, and verdict_reach() checks once. */
#pragma once

#include "analysis/budgets/result.h"
#include "analysis/coverage/coverage.h"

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
    struct buf text;            /* for putting a text together */
    struct dead_findings dead;  /* empty unless a budget is about them */
    struct growing_parts parts; /* likewise */
    double share_for_dead;      /* of the running time, as coverage.h counts it */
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
/* For a budget kind that goes by the Java dumps alone. */
struct measured judge_measures_java(const struct judge *judge, const struct budget *budget);
