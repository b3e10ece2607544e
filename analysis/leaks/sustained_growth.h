/* How a series rose, once its one-off loads are taken out. */
#pragma once

#include "analysis/leaks/downsample.h"

/* The sustained part of a sketch's growth from some point on. */
struct climb {
    double height[MAX_SLICES + 1]; /* so far, at each point */
    double total;
    bool had_load;
    double last_step, last_step_at;
    double due; /* how long a wait after that step the steps so far suggest */
};

/* The total is zero unless the sketch rose in three separate stretches after point `from`. */
struct climb climb_measure(const struct sketch *sketch, size_t from);

/* The first moment at which the climb has reached a share of its total. */
double climb_time(const struct climb *climb, const struct sketch *sketch, double share);
/* How much it rose after a moment. */
double climb_since(const struct climb *climb, const struct sketch *sketch, double at);
/* Whether its last rise is a single one, after a wait far longer than any before. */
bool climb_ends_in_load(const struct climb *climb, const struct sketch *sketch);
