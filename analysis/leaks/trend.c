/* A series is judged by what it keeps: at each point, the least that it ever is from there on.
 * Spikes and churn leave no mark on that. What is left is growth if it passes three tests:
 *
 *  - It rose at least three times, and reaches the floor without any rise that is far larger than
 *    the third largest. A one-off load fails here.
 *  - It is more than the usual ups and downs: large beside the series' own falls, and beside the
 *    error that sampling gives to memory that is freed and replaced. Pools fail here.
 *  - It was still going at the end of the app's busy time. A cache that filled fails here.
 *
 * The constants are checked by the simulation in tests/simulation. */
#include "analysis/leaks/trend.h"

#include "analysis/leaks/sustained_growth.h"
#include "base/mem.h"

#include <math.h>

enum { CHURN_TURNS = 4 }; /* churn frees more than this many times its peak */

static const double least_length = 0.18; /* of growth; anything shorter is a load */
static const double late_start = 0.7;
static const double late_share = 0.06; /* what is left after 0.7 of growth that ends at 0.745 */

/* A load can take a while. The sooner it ends, the longer growth must have lasted to be more. */
static bool is_brief(const struct slices *slices, const struct sustained_growth *growth)
{
    double end = sustained_time(growth, slices, 0.95);
    return end - sustained_time(growth, slices, 0.05) < least_length + 0.25 * (1 - end);
}

static bool is_beyond_chance(const struct slices *slices, const struct sustained_growth *growth,
                             size_t from)
{
    /* The fewer the points, the less of their noise they show. */
    double falls_needed = fmax(3, 200 / pow((double)slices->count, 1.5));
    return growth->total >= falls_needed * slices_largest_fall(slices, 0) &&
           (growth->total >= 4.5 * slices_chance_since(slices, slices->at[from]) ||
            slices_only_rises(slices, from));
}

static bool awaits_next_step(const struct slices *slices, const struct sustained_growth *growth)
{
    return 1 - growth->last_step_at < growth->due && growth->last_step >= 0.15 * growth->total &&
           growth->last_step >= 8 * slices_largest_fall(slices, 0) &&
           (slices->is_exact ||
            growth->last_step >=
                4 * slices_chance_since(slices, growth->last_step_at - growth->due));
}

/* Whether the growth went on into the last fifth. */
static bool reaches_last_fifth(const struct slices *slices, const struct sustained_growth *growth,
                               size_t from)
{
    double total = growth->total;
    double fifth =
        0.1 * total / (sustained_time(growth, slices, 0.6) - sustained_time(growth, slices, 0.1));
    if (sustained_since(growth, slices, late_start) < late_share * total ||
        sustained_since(growth, slices, 0.45) < 0.25 * total)
        return false;
    /* Any curve that flattens has a tail, so what follows a steep start must not flatten at all. */
    if (from > 0 || (growth->had_load && slices->count < MANY_POINTS))
        return sustained_since(growth, slices, 0.8) >= 0.6 * fifth;
    /* Growth that ends at 0.8 has a whole fifth's rise still to come at 0.6. */
    return sustained_since(growth, slices, 0.6) >= 0.55 * fifth ||
           sustained_since(growth, slices, 0.8) >= late_share * total;
}

static bool is_still_growing(const struct slices *slices, const struct sustained_growth *growth,
                             size_t from)
{
    if (sustained_ends_in_load(growth, slices))
        return false;
    if (from == 0 && !growth->had_load && awaits_next_step(slices, growth))
        return true;
    if (!reaches_last_fifth(slices, growth, from))
        return false;

    double late = sustained_since(growth, slices, late_start);
    size_t middle = 0;
    while (slices->at[middle + 1] <= 0.5)
        middle++;
    double fall = slices_largest_fall(slices, middle);
    if (late >= 4 * slices_chance_since(slices, late_start))
        return late >= 1.5 * fall;
    if (slices_only_rises(slices, middle))
        return true;
    /* Amid churn the frees overstate chance, since what leaks is never sampled anew. The falls are
     * then the better measure. */
    return from == 0 && slices_always_freed(slices) &&
           (fall == 0 || (slices_shows_chance(slices) && late >= 1.5 * fall));
}

/* How much came and stayed after point `from`, and between which points. A long wait before or
 * after, in which no more than `slack` of it came, is left out. */
static struct trend find_rise(const struct trend_series *series, size_t from, double slack)
{
    const int64_t *live = series->live;
    size_t last = series->count - 1, lowest = last;
    for (size_t i = last; i-- > from;)
        if (live[i] < live[lowest])
            lowest = i;
    struct trend trend = {.growth = live[last] - live[lowest], .from = lowest, .to = last};

    int64_t little = (int64_t)(slack * (double)trend.growth);
    size_t start = last, end = last;
    while (live[start] > live[lowest] + little)
        start--;
    while (end > start + 1 && live[end - 1] >= live[last] - little)
        end--;
    double wait = 2 * slack * (series->at[last] - series->at[lowest]);
    if (series->at[start] - series->at[lowest] > wait)
        trend.from = start;
    if (series->at[last] - series->at[end] > wait)
        trend.to = end;
    while (trend.to > trend.from + 1 && series->at[trend.to - 1] == series->at[trend.to] &&
           live[trend.to - 1] >= live[trend.to] - little)
        trend.to--;
    double time = series->at[trend.to] - series->at[trend.from];
    trend.rate = time > 0 ? (double)(live[trend.to] - live[trend.from]) / time : 0;
    return trend;
}

static bool judge_from(const struct trend_series *series, const struct slices *slices, size_t from,
                       struct trend *trend)
{
    struct sustained_growth growth = sustained_measure(slices, from);
    if (growth.total < (double)MAX_OF(series->floor, 1) || is_brief(slices, &growth) ||
        !is_beyond_chance(slices, &growth, from) || !is_still_growing(slices, &growth, from))
        return false;

    double length = series->at[series->count - 1] - series->at[0];
    size_t point = 0;
    while (series->at[point] - series->at[0] < (slices->at[from] - 1e-9) * length)
        point++;
    *trend = find_rise(series, point, growth.had_load ? 0 : 0.01);
    double loads = slices->kept[slices->count - 1] - slices->kept[from] - growth.total;
    double share = fmax(0, 1 - loads / fmax(1, (double)trend->growth));
    trend->growth = llround(share * (double)trend->growth);
    trend->rate *= share;
    /* The first and last steps stand for the waits around them too. */
    if (growth.due > 0)
        trend->rate = (double)trend->growth / (length * (1 - slices->at[from]));
    trend->behaviour = BEHAVIOUR_GROWING;
    return true;
}

/* Slow growth can hide behind a cache that fills first, so later parts are tried alone too. */
static bool judge_growth(const struct trend_series *series, bool turns_over, struct trend *trend)
{
    struct slices slices;
    downsample(&slices, series, turns_over);
    if (series->count < TREND_MIN_POINTS || slices.count <= MIN_RISES ||
        slices.at[slices.count - 1] <= 0)
        return false;

    for (size_t from = 0; from == 0 || slices.count - from >= MANY_POINTS; from++)
        if (slices.at[from] <= 0.6 && judge_from(series, &slices, from, trend))
            return true;
    return false;
}

/* Growth that ended only because the app went idle has not stopped, so idle time is left out. It
 * counts for a series that grows then too. */
static bool judge_on_either_axis(const struct trend_series *series, bool turns_over,
                                 struct trend *trend)
{
    struct trend_series busy = *series;
    busy.at = series->busy_at ? series->busy_at : series->at;
    int64_t idle_growth = 0;
    for (size_t i = 1; i < series->count; i++)
        if (busy.at[i] - busy.at[i - 1] < (series->at[i] - series->at[i - 1]) / 2)
            idle_growth += series->live[i] - series->live[i - 1];
    return (idle_growth > trend->growth / 10 && judge_growth(series, turns_over, trend)) ||
           judge_growth(&busy, turns_over, trend);
}

struct trend trend_judge(const struct trend_series *series)
{
    if (series->count == 0)
        return (struct trend){0};
    size_t last = series->count - 1;
    int64_t peak = series->live[0], fall = 0;
    for (size_t i = 1; i <= last; i++) {
        peak = MAX_OF(peak, series->live[i]);
        fall = MAX_OF(fall, peak - series->live[i]);
    }
    struct trend trend = find_rise(series, 0, 0.05);
    int64_t freed = series->freed ? series->freed[last] - series->freed[0] : 0;
    bool turns_over = freed / CHURN_TURNS > peak;
    if (trend.growth >= series->floor && judge_on_either_axis(series, turns_over, &trend))
        return trend;

    int64_t swing = peak - (series->live[last] - trend.growth);
    if (trend.growth >= series->floor && trend.growth > 2 * fall)
        trend.behaviour = BEHAVIOUR_LEVELLED;
    else if (turns_over && freed >= series->floor)
        trend.behaviour = BEHAVIOUR_CHURN;
    else if (swing >= series->floor && swing > peak / 2)
        trend.behaviour = BEHAVIOUR_SPIKE;
    return trend;
}

static int compare_doubles(const void *a, const void *b)
{
    double x = *(const double *)a, y = *(const double *)b;
    return (x > y) - (x < y);
}

double trend_slope(const struct trend_series *series)
{
    enum { MAX_POINTS = 48 };
    double slopes[MAX_POINTS * MAX_POINTS / 2];
    size_t count = 0, stride = series->count / MAX_POINTS + 1;
    for (size_t i = 0; i < series->count; i += stride)
        for (size_t j = i + stride; j < series->count; j += stride)
            if (series->at[j] > series->at[i])
                slopes[count++] = ((double)series->live[j] - (double)series->live[i]) /
                                  (series->at[j] - series->at[i]);
    if (count == 0)
        return 0;
    qsort(slopes, count, sizeof *slopes, compare_doubles);
    return (slopes[(count - 1) / 2] + slopes[count / 2]) / 2;
}
