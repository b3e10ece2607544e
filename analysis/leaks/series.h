/* The size of something at each dump. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { TREND_MIN_POINTS = 5 };

struct trend_series {
    size_t count;
    const double *at;      /* seconds or repetitions; never falls */
    const int64_t *live;   /* bytes or objects */
    const int64_t *freed;  /* the running total, or NULL if the heap does not tell */
    int64_t interval;      /* of sampling; 0 if the sizes are exact */
    int64_t block;         /* the mean size of a sample, or 0 */
    int64_t floor;         /* less growth than this is not worth a word */
    const double *busy_at; /* `at` without the time in which the app sat idle, or NULL */
};
