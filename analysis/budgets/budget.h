/* One limit, from the text that a user gave. */
#pragma once

#include "analysis/coverage/coverage.h"

struct budget;
struct judge;

/* What follows a budget's option. */
enum budget_form {
    FORM_NONE,
    FORM_GAUGE_SIZE,    /* "native=64MiB" */
    FORM_GAUGE_RATE,    /* "native=1MiB/min", "java=10KiB/MARK" */
    FORM_PATTERN_COUNT, /* "com.example.*Activity=1" */
    FORM_PATTERN_SIZE,  /* "Decoder::decode=8MiB" */
    FORM_SHARE,         /* "15%" */
};

/* To add a budget, define one of these beside its judge, and give it an option in
 * cli/budgets/budgets.c. */
struct budget_kind {
    const char *name, *example; /* of its option */
    enum budget_form form;
    bool is_about_growth; /* it goes by a series of dumps, which --dump does not narrow */
    /* What must have been observed throughout for it to pass. */
    struct measured (*measures)(const struct judge *judge, const struct budget *budget);
    void (*judge)(struct judge *judge, const struct budget *budget);
    bool needs_heap; /* and takes no other gauge */
};

/* What a size is taken of. */
enum gauge { GAUGE_HEAP, GAUGE_RSS, GAUGE_ANON_SWAP, GAUGE_PART };

struct budget {
    const struct budget_kind *kind;
    const char *name; /* as it was typed, with its option */
    enum gauge gauge;
    enum memory_part part; /* of the breakdown, for GAUGE_PART */
    const char *subject;   /* a heap's name, "rss", "anon+swap", or a pattern */
    int64_t limit;         /* bytes or instances */
    int64_t period;        /* of growth, in nanoseconds; 0 if it is per repetition */
    const char *per;       /* of growth: the period as typed, or the mark */
    double share;
};

/* `mark` is what "/repetition" stands for, or NULL. Texts go into `texts`. Fails with ERROR_USAGE.
 */
bool budget_parse(struct budget *budget, const struct budget_kind *kind, const char *text,
                  const char *mark, struct intern *texts, struct error *err);
/* "5%" is 0.05. */
bool percentage_parse(const char *text, double *share, struct error *err);
