/* A series cut down to a few points, and what it shows of its own noise. */
#pragma once

#include "analysis/leaks/series.h"

enum {
    MAX_SLICES = 25,
    MIN_RISES = 3,
    MANY_POINTS = 9, /* enough for a series to show its own noise */
};

/* At most MAX_SLICES + 1 points on an axis from 0 to 1, so that the tests mean the same however
 * many dumps there are. Each is the lowest of its slice, or of the dumps at one moment. */
struct slices {
    size_t count;
    double at[MAX_SLICES + 1], live[MAX_SLICES + 1], freed[MAX_SLICES + 1];
    double kept[MAX_SLICES + 1]; /* the least that it ever is from there on */
    double noise_unit;           /* the size of one sample or block */
    bool is_exact;               /* its blocks are too large to be sampled */
};

/* If the series `turns_over`, which blocks are live at a dump is itself a matter of chance. */
void downsample(struct slices *slices, const struct trend_series *series, bool turns_over);
/* One of the arrays, between its points. */
double slices_value(const struct slices *slices, const double *values, double at);
/* The most that the series gave back after point `from`, leaving out one spike. */
double slices_largest_fall(const struct slices *slices, size_t from);
/* The standard deviation of the change from `at` to the end, had nothing grown. Only memory that is
 * freed and replaced is sampled anew, so a series with no frees has none. */
double slices_chance_since(const struct slices *slices, double at);
/* Chance does not rise this many times and never fall, however large it could have been. */
bool slices_only_rises(const struct slices *slices, size_t from);
/* A cache starts to free when it is full. What has freed as fast all along is no cache. */
bool slices_always_freed(const struct slices *slices);
/* Whether chance would show in the falls: there are many points, and between any two the series
 * frees about all that it holds, so that no luck carries over. */
bool slices_shows_chance(const struct slices *slices);
