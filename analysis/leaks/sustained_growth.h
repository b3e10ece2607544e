/* How a series rose, once its one-off loads are taken out. */
#pragma once

#include "analysis/leaks/downsample.h"

/* The sustained part of a series' growth from some point on. */
struct sustained_growth {
    double risen[MAX_SLICES + 1]; /* so far, at each point */
    double total;
    bool had_load;
    double last_step, last_step_at;
    double due; /* how long a wait after that step the steps so far suggest */
};

/* The total is zero unless the series rose in three separate stretches after point `from`. */
struct sustained_growth sustained_measure(const struct slices *slices, size_t from);

/* The first moment at which the growth has reached a share of its total. */
double sustained_time(const struct sustained_growth *growth, const struct slices *slices,
                      double share);
/* How much it rose after a moment. */
double sustained_since(const struct sustained_growth *growth, const struct slices *slices,
                       double at);
/* Whether its last rise is a single one, after a wait far longer than any before. */
bool sustained_ends_in_load(const struct sustained_growth *growth, const struct slices *slices);
