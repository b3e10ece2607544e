/* A series in brief, and what it shows of its own noise. */
#pragma once

#include "analysis/leaks/trend.h"

enum {
    MAX_SLICES = 25,
    MIN_RISES = 3,
    MANY_POINTS = 9, /* enough for a series to show its own noise */
};

/* At most MAX_SLICES + 1 points on an axis from 0 to 1, so that the tests mean the same however
 * many dumps there are. Each is the lowest of its slice, or of the dumps at one moment. */
struct sketch {
    size_t count;
    double at[MAX_SLICES + 1], live[MAX_SLICES + 1], freed[MAX_SLICES + 1];
    double kept[MAX_SLICES + 1]; /* the least that it ever is from there on */
    double grain;                /* the size in which chance comes */
    bool is_exact;               /* its blocks are too large to be sampled */
};

/* If the series `turns_over`, which blocks are live at a dump is itself a matter of chance. */
void sketch_draw(struct sketch *sketch, const struct trend_series *series, bool turns_over);
/* One of the sketch's series, between its points. */
double sketch_value(const struct sketch *sketch, const double *values, double at);
/* The most that the series gave back after point `from`, leaving out one spike. */
double sketch_largest_fall(const struct sketch *sketch, size_t from);
/* The standard deviation of the change from `at` to the end, had nothing grown. Only memory that is
 * freed and replaced is sampled anew, so a series with no frees has none. */
double sketch_chance_since(const struct sketch *sketch, double at);
/* Chance does not rise this many times and never fall, however large it could have been. */
bool sketch_only_rises(const struct sketch *sketch, size_t from);
/* A cache starts to free when it is full. What has freed as fast all along is no cache. */
bool sketch_always_freed(const struct sketch *sketch);
/* Whether chance would show in the falls: there are many points, and between any two the series
 * frees about all that it holds, so that no luck carries over. */
bool sketch_shows_chance(const struct sketch *sketch);
