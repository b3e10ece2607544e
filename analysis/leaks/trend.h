/* Whether one series of sizes keeps growing, or only looks as if it did. */
#pragma once

#include "analysis/leaks/series.h"

/* BEHAVIOURS in report/web/model/history.js has the same order. */
enum behaviour {
    BEHAVIOUR_STEADY,   /* none of the others */
    BEHAVIOUR_GROWING,  /* rose again and again, and had not stopped before the last fifth */
    BEHAVIOUR_LEVELLED, /* rose and stayed: a full cache, a one-off load */
    BEHAVIOUR_SPIKE,    /* rose and fell back, once or more: a burst, a pool */
    BEHAVIOUR_CHURN,    /* frees many times what it ever holds */
};

struct trend {
    enum behaviour behaviour;
    int64_t growth;  /* what came and stayed; of a growing series, without its one-off loads */
    double rate;     /* per unit of `at`, while it grew */
    size_t from, to; /* the points between which it grew */
};

/* With fewer than TREND_MIN_POINTS points nothing is growing. Takes linear time. */
struct trend trend_judge(const struct trend_series *series);

/* The median slope between points, which a spike or a one-off load does not tilt. It is for a
 * series that is measured and not judged. */
double trend_slope(const struct trend_series *series);
