/* One limit, from the text that a user gave. */
#pragma once

#include "base/intern.h"

enum budget_kind {
    BUDGET_NO_LEAKS,
    BUDGET_MAX,       /* "native=64MiB" */
    BUDGET_GROWTH,    /* "native=1MiB/min", "java=10KiB/MARK" */
    BUDGET_INSTANCES, /* "com.example.*Activity=1" */
    BUDGET_STACK,     /* "Decoder::decode=8MiB" */
};

/* What a size is taken of. */
enum gauge { GAUGE_HEAP, GAUGE_RSS, GAUGE_ANON_SWAP };

struct budget {
    enum budget_kind kind;
    const char *name; /* as it was typed, with its option */
    enum gauge gauge;
    const char *subject; /* a heap's name, "rss", "anon+swap", or a pattern */
    int64_t limit;       /* bytes or instances */
    int64_t period;      /* of growth, in nanoseconds; 0 if it is per repetition */
    const char *per;     /* of growth: the period as typed, or the mark */
};

/* The option's name: "no-leaks", "max", "max-growth", "max-instances" or "max-stack". */
const char *budget_kind_name(enum budget_kind kind);

/* `mark` is what "/repetition" stands for, or NULL. Texts go into `texts`. Fails with ERROR_USAGE.
 */
bool budget_parse(struct budget *budget, enum budget_kind kind, const char *text, const char *mark,
                  struct intern *texts, struct error *err);
/* "5%" is 0.05. */
bool percentage_parse(const char *text, double *share, struct error *err);
