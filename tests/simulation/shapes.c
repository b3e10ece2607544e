#include "simulation.h"

#include "base/map.h"

#include <math.h>

const char *const shape_names[] = {"steady",        "slow",           "steps",      "starts_late",
                                   "stops_late",    "doubling_array", "amid_churn", "100_callers",
                                   "100_callees",   "shared_helper",  "cache",      "level_cache",
                                   "slowing_cache", "full_cache",     "early_load", "late_load",
                                   "spike",         "pool",           "churn"};

const char *const tail_names[] = {"none", "still", "nearly_still"};

double random_between(uint64_t *seed, double low, double high)
{
    *seed += 0x9e3779b97f4a7c15U;
    return low + (high - low) * (double)(hash_mix(*seed) >> 11) * 0x1p-53;
}

double random_scale(uint64_t *seed, double low, double high)
{
    return exp(random_between(seed, log(low), log(high)));
}

static double random_normal(uint64_t *seed)
{
    double radius = sqrt(-2 * log(1 - random_between(seed, 0, 1)));
    return radius * cos(random_between(seed, 0, 2 * M_PI));
}

/* Exact while that is quick; beyond, the normal curve is as good. */
enum { EXACT_UP_TO = 400 };

int64_t random_poisson(uint64_t *seed, double mean)
{
    if (mean > EXACT_UP_TO)
        return llround(mean + sqrt(mean) * random_normal(seed));
    int64_t count = -1;
    double product = 1, limit = exp(-mean);
    do {
        product *= random_between(seed, 0, 1);
        count++;
    } while (product > limit);
    return count;
}

int64_t random_binomial(uint64_t *seed, int64_t count, double chance)
{
    double mean = (double)count * chance, variance = mean * (1 - chance);
    if (chance >= 1)
        return count;
    if (variance > EXACT_UP_TO / 4.0)
        return llround(mean + sqrt(variance) * random_normal(seed));
    int64_t hits = 0;
    for (int64_t i = 0; i < count; i++)
        hits += random_between(seed, 0, 1) < chance;
    return hits;
}

struct course course_draw(uint64_t *seed, enum shape shape, double size, int dump_count)
{
    struct course course = {shape, size, 0, 1};
    double step = 1.0 / (dump_count - 1);
    switch (shape) {
    case SHAPE_STEPS: /* four to ten of them */
        course.length = random_between(seed, 0.1, 0.25);
        course.start = random_between(seed, 0, course.length);
        break;
    case SHAPE_LATE: /* but with three dumps still to come */
        course.start = random_between(seed, 0.2, fmin(0.7, 1 - 2.5 * step));
        course.length = 1 - course.start;
        break;
    case SHAPE_STOPS:
        course.length = random_between(seed, 0.8, 1);
        break;
    case SHAPE_DOUBLING:
        course.length = random_between(seed, 0.5, 1); /* when it last doubles */
        break;
    case SHAPE_AMID_CHURN:
        course.churn = random_scale(seed, 2, 100);
        break;
    case SHAPE_CACHE:
        course.length = random_between(seed, 0.1, 0.65);
        course.turnover = 1 / course.length;
        break;
    case SHAPE_LEVEL_CACHE:
        course.length = random_between(seed, 0.1, 0.65);
        break;
    case SHAPE_SLOWING_CACHE:
        course.length = random_between(seed, 0.05, 0.2);
        break;
    case SHAPE_FULL_CACHE:
        course.turnover = random_scale(seed, 0.5, 50);
        break;
    case SHAPE_EARLY_LOAD:
    case SHAPE_LATE_LOAD:
        course.start = random_between(seed, 0, 0.45) + (shape == SHAPE_LATE_LOAD) * 0.5;
        course.length = random_scale(seed, 0.001, 0.1);
        break;
    case SHAPE_SPIKE:
        course.start = random_between(seed, 0, 0.95);
        course.length = random_between(seed, 0.02, 0.3);
        break;
    case SHAPE_POOL: /* no dumps can tell from growth what is emptied as often as they are taken */
        course.length = random_between(seed, fmax(0.1, 2 * step), fmax(0.45, 2.2 * step));
        course.start = random_between(seed, 0, course.length);
        course.turnover = 1 / course.length;
        break;
    case SHAPE_CHURN:
        course.turnover = 1e4;
        course.churn = 1e3;
        break;
    default:
        break;
    }
    return course;
}

static double share_at(const struct course *course, double time, uint64_t *seed)
{
    double progress = (time - course->start) / course->length;
    switch (course->shape) {
    case SHAPE_STEPS:
        return floor(progress + 1) / floor((1 - course->start) / course->length + 1);
    case SHAPE_DOUBLING:
        return time > 0 ? exp2(floor(log2(progress))) : 0;
    case SHAPE_SLOWING_CACHE:
        return 1 - exp(-progress);
    case SHAPE_FULL_CACHE:
        return 1;
    case SHAPE_SPIKE:
        return progress >= 0 && progress < 1;
    case SHAPE_POOL:
        return progress - floor(progress);
    case SHAPE_CHURN: /* a few pieces of work are under way */
        return (double)random_poisson(seed, 2) / 2;
    default:
        return fmax(0, fmin(1, progress));
    }
}

double course_size_at(const struct course *course, double time, uint64_t *seed)
{
    return course->size * share_at(course, time, seed);
}
