/* Samples whose weights may have fractions. Weights are whole numbers, so if any has a fraction,
 * all are stored as millionths. That is known only at the end, and so they wait here. A zeroed one
 * is empty. */
#pragma once

#include "ingest/foreign/profile.h"

struct fractional {
    int64_t whole;
    double fraction; /* with the same sign */
};

struct waiting_sample {
    uint32_t thread, callsite;
    struct fractional weight;
};

typedef VEC(struct waiting_sample) waiting_samples;

struct fractional fractional_of(double value);
/* Whether all of the word is a number, such as "-12", "0.25" or "1e-05". */
bool fractional_parse(struct bytes word, struct fractional *value);

/* Adds them to the metric "samples", and frees them. */
void fractions_add(struct profile *profile, waiting_samples *samples);
