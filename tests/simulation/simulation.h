/* Recordings of imaginary apps whose leaks are known, to measure how often the search is right. */
#pragma once

#include "base/sql.h"
#include "base/units.h"

enum shape {
    SHAPE_STEADY,
    SHAPE_SLOW,
    SHAPE_STEPS,
    SHAPE_LATE,
    SHAPE_STOPS,
    SHAPE_DOUBLING,
    SHAPE_AMID_CHURN,
    SHAPE_MANY_CALLERS,
    SHAPE_MANY_CALLEES,
    SHAPE_HELPER,
    LEAK_SHAPES,

    SHAPE_CACHE = LEAK_SHAPES,
    SHAPE_LEVEL_CACHE, /* once full it changes no more, while the app goes on working */
    SHAPE_SLOWING_CACHE,
    SHAPE_FULL_CACHE,
    SHAPE_EARLY_LOAD,
    SHAPE_LATE_LOAD,
    SHAPE_SPIKE,
    SHAPE_POOL,
    SHAPE_CHURN,
    ALL_SHAPES,
};

extern const char *const shape_names[];

/* Seeded, and the same on every machine. */
double random_between(uint64_t *seed, double low, double high);
double random_scale(uint64_t *seed, double low, double high); /* as likely to double anywhere */
int64_t random_poisson(uint64_t *seed, double mean);
int64_t random_binomial(uint64_t *seed, int64_t count, double chance);

/* What one part of an app really holds, over a recording that runs from 0 to 1. */
struct course {
    enum shape shape;
    double size;
    double start, length; /* what these mean depends on the shape */
    double turnover;      /* how often its contents are replaced in the recording */
    double churn;         /* what it allocates and frees at once, as a multiple of `size` */
};

struct course course_draw(uint64_t *seed, enum shape shape, double size, int dump_count);
double course_size_at(const struct course *course, double time, uint64_t *seed);

/* How a recording ends, after the dumps in which the app was busy. */
enum tail { TAIL_NONE, TAIL_STILL, TAIL_NEARLY_STILL, ALL_TAILS };

extern const char *const tail_names[];

struct scene {
    bool is_java;
    int dump_count;  /* before the tail */
    enum shape leak; /* LEAK_SHAPES for none */
    enum tail tail;
};

/* The least growth that the published rates are for. */
int64_t promised_growth(bool is_java, int64_t sampling_interval);

/* Fills an empty database with every harmless shape, and the leak. Its cause is named LEAK_NAME;
 * each other part is named for its shape. */
bool scene_record(const struct scene *scene, uint64_t *seed, sqlite3 *db, struct error *err);

#define LEAK_NAME "app.Leak"
