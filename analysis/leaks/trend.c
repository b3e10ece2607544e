/* A series is judged by what it keeps: at each point, the least that it ever is from there on.
 * Spikes and churn leave no mark on that. What is left is growth if it passes three tests:
 *
 *  - It is sustained. It rose in three separate stretches, and reaches the floor even when no
 *    stretch may count for much more than the third largest. A one-off load fails here.
 *  - It is not chance. It is large beside the series' own falls, and beside the noise that sampling
 *    gives to memory that is freed and replaced. Pools and full caches fail here.
 *  - It has not stopped. A cache that filled fails here.
 *
 * The constants are checked by the simulation in tests/simulation. */
#include "analysis/leaks/trend.h"

#include "base/mem.h"

#include <math.h>

enum {
    MAX_SLICES = 25,
    MANY_POINTS = 9, /* enough for a series to show its own noise */
    STRETCH_CAP = 4, /* times the third largest; lets all of a doubling array count */
    CHURN_TURNS = 4, /* frees this many times its peak */
};

static const double stretch_length = 0.101; /* of the series */
static const double least_length = 0.18;    /* of growth; anything shorter is a load */
static const double late_start = 0.7;
static const double late_share = 0.06; /* what is left after 0.7 of growth that ends at 0.745 */

/* At most MAX_SLICES + 1 points on an axis from 0 to 1, so that the tests mean the same however
 * many dumps there are. Each is the lowest of its slice. */
struct sketch {
    size_t count;
    double at[MAX_SLICES + 1], live[MAX_SLICES + 1], freed[MAX_SLICES + 1];
    double kept[MAX_SLICES + 1];
    double grain; /* the size in which chance comes */
};

/* The sustained part of a sketch's growth from some point on. */
struct climb {
    double height[MAX_SLICES + 1]; /* so far, at each point */
    double total;
    double tail, due; /* since the last rise; and how long the steps so far suggest a wait can be */
};

const char *behaviour_name(enum behaviour behaviour)
{
    static const char *const names[] = {"steady", "growing", "levelled", "spike", "churn"};
    return names[behaviour];
}

static void sketch_draw(struct sketch *sketch, const struct trend_series *series)
{
    double start = series->at[0], length = series->at[series->count - 1] - start;
    size_t count = 0, last_slice = SIZE_MAX;
    for (size_t i = 0; i < series->count; i++) {
        double at = length > 0 ? (series->at[i] - start) / length : 0;
        size_t slice = series->count > MAX_SLICES + 1 ? (size_t)(at * MAX_SLICES) : i;
        double live = (double)series->live[i];
        if (slice != last_slice) {
            sketch->at[count] = at;
            sketch->freed[count] = series->freed ? (double)series->freed[i] : 0;
            sketch->live[count++] = live;
        }
        sketch->live[count - 1] = fmin(sketch->live[count - 1], live);
        last_slice = slice;
    }
    sketch->count = count;
    for (size_t i = count; i-- > 0;)
        sketch->kept[i] = fmin(sketch->live[i], i + 1 < count ? sketch->kept[i + 1] : INFINITY);
}

static double value_at(const struct sketch *sketch, const double *values, double at)
{
    size_t i = 1;
    while (i + 1 < sketch->count && sketch->at[i] < at)
        i++;
    double width = sketch->at[i] - sketch->at[i - 1];
    double share = width > 0 ? fmax(0, fmin(1, (at - sketch->at[i - 1]) / width)) : 1;
    return values[i - 1] + share * (values[i] - values[i - 1]);
}

/* The first moment at which the climb has reached a share of its total. */
static double climb_time(const struct climb *climb, const struct sketch *sketch, double share)
{
    double level = share * climb->total;
    size_t i = 1;
    while (i + 1 < sketch->count && climb->height[i] < level)
        i++;
    double rise = climb->height[i] - climb->height[i - 1];
    double part = rise > 0 ? (level - climb->height[i - 1]) / rise : 0;
    return sketch->at[i - 1] + part * (sketch->at[i] - sketch->at[i - 1]);
}

/* Finds the stretch that rose most, clears it in `rises`, and returns its sum. */
static double take_stretch(const struct sketch *sketch, double *rises, size_t *first, size_t *last)
{
    double best = 0;
    *first = *last = 0;
    for (size_t i = 1; i < sketch->count; i++) {
        double sum = 0;
        for (size_t j = i; j < sketch->count; j++) {
            if (j > i && sketch->at[j] - sketch->at[i - 1] > stretch_length)
                break;
            sum += rises[j];
            if (sum > best) {
                best = sum;
                *first = i;
                *last = j;
            }
        }
    }
    for (size_t i = *first; i <= *last; i++)
        rises[i] = 0;
    return best;
}

/* Growth in steps has not stopped while the next step is not yet due. An array that doubles waits
 * twice as long each time. */
static void climb_time_steps(struct climb *climb, const struct sketch *sketch)
{
    double last_at = NAN, last_rise = 0;
    for (size_t i = 1; i < sketch->count; i++) {
        double rise = climb->height[i] - climb->height[i - 1];
        if (rise < 0.1 * climb->total)
            continue;
        bool paused = i > 1 && climb->height[i - 1] - climb->height[i - 2] < 0.1 * rise;
        double gap = last_rise > 0 ? sketch->at[i] - last_at : 0;
        if (rise >= (paused ? 1.4 : 1.9) * last_rise)
            climb->due = 2.2 * gap;
        else
            climb->due = paused ? 1.2 * gap : 0;
        last_at = sketch->at[i];
        last_rise = rise;
    }
    climb->tail = 1 - last_at;
}

static struct climb climb_measure(const struct sketch *sketch, size_t from)
{
    double rises[MAX_SLICES + 1] = {0}, left[MAX_SLICES + 1] = {0}, sums[3];
    size_t first[3], last[3];
    for (size_t i = from + 1; i < sketch->count; i++)
        left[i] = rises[i] = sketch->kept[i] - sketch->kept[i - 1];
    for (size_t s = 0; s < 3; s++)
        sums[s] = take_stretch(sketch, left, &first[s], &last[s]);

    /* A load comes on top of the usual rise, so one far above the cap keeps only that much. */
    for (size_t s = 0; s < 2; s++)
        if (sums[s] > 1.5 * STRETCH_CAP * sums[2])
            for (size_t i = first[s]; i <= last[s]; i++)
                rises[i] *= sums[2] / sums[s];

    struct climb climb = {0};
    for (size_t i = 1; i < sketch->count; i++)
        climb.height[i] = climb.total += rises[i];
    climb_time_steps(&climb, sketch);
    return climb;
}

/* Whether the excursion over points [first, end) is a spike that growth ran through, or one at the
 * very start. The last emptying of a pool is neither. */
static bool is_spike(const struct sketch *sketch, size_t from, size_t first, size_t end)
{
    if (sketch->count < MANY_POINTS)
        return false;
    double before = sketch->kept[end] - sketch->kept[from];
    double all = sketch->kept[sketch->count - 1] - sketch->kept[from];
    double share = (sketch->at[end] - sketch->at[from]) / (1 - sketch->at[from]);
    return sketch->at[end] <= 0.21 || (first > from && sketch->at[end] - sketch->at[first] < 0.35 &&
                                       before >= share * all / 2);
}

/* The most that the series gave back after point `from`, leaving out one spike. */
static double largest_fall(const struct sketch *sketch, size_t from)
{
    double largest = 0, spike = 0;
    for (size_t first = from, end; first + 1 < sketch->count; first = end + 1) {
        double fall = 0;
        for (end = first; sketch->live[end] > sketch->kept[end]; end++)
            fall = fmax(fall, sketch->live[end] - sketch->kept[end]);
        if (fall > spike && is_spike(sketch, from, first, end)) {
            largest = fmax(largest, spike);
            spike = fall;
        } else {
            largest = fmax(largest, fall);
        }
    }
    /* A fall like the others is one of them. */
    return spike < 3 * largest ? fmax(spike, largest) : largest;
}

/* The standard deviation of the change from `at` to the end, had nothing grown. Only memory that is
 * freed and replaced is sampled anew, so a series with no frees has none. */
static double chance_since(const struct sketch *sketch, double at)
{
    size_t last = sketch->count - 1;
    double freed = sketch->freed[last] - value_at(sketch, sketch->freed, at);
    double held = sketch->kept[last] + value_at(sketch, sketch->kept, at);
    return sqrt(sketch->grain * fmax(0, fmin(held, 2 * freed)));
}

/* Chance does not rise this many times and never fall, however large it could have been. */
static bool only_rises(const struct sketch *sketch, size_t from)
{
    size_t rises = 0;
    for (size_t i = from + 1; i < sketch->count; i++) {
        if (sketch->live[i] < sketch->live[i - 1])
            return false;
        rises += sketch->live[i] > sketch->live[i - 1];
    }
    return rises >= MANY_POINTS;
}

static bool is_beyond_chance(const struct sketch *sketch, const struct climb *climb, size_t from)
{
    return climb->total >= (sketch->count >= MANY_POINTS ? 3 : 10) * largest_fall(sketch, 0) &&
           (climb->total >= 4.5 * chance_since(sketch, sketch->at[from]) ||
            only_rises(sketch, from));
}

/* A cache starts to free when it is full. What has freed as fast all along is no cache. */
static bool always_freed(const struct sketch *sketch)
{
    double early = value_at(sketch, sketch->freed, 0.3) - sketch->freed[0];
    double late = sketch->freed[sketch->count - 1] - value_at(sketch, sketch->freed, 0.7);
    return early >= 0.6 * late;
}

static bool is_still_growing(const struct sketch *sketch, const struct climb *climb, size_t from)
{
    if (from == 0 && climb->tail < climb->due)
        return true;
    double total = climb->total;
    double pace = 0.5 * total / (climb_time(climb, sketch, 0.6) - climb_time(climb, sketch, 0.1));
    double late = total - value_at(sketch, climb->height, late_start);
    /* Growth that ends with the fourth fifth has all of that fifth's share still to come at 0.6. */
    bool lasted = total - value_at(sketch, climb->height, 0.6) >= 0.55 * pace / 5;
    bool goes_on = total - value_at(sketch, climb->height, 0.8) >= late_share * total;
    bool keeps_pace = late >= 0.6 * pace * (1 - late_start);
    /* Any curve that flattens has a tail, so a part of a series must not flatten at all. */
    if (late < late_share * total || !(from > 0 ? keeps_pace : lasted || goes_on))
        return false;

    size_t middle = 0;
    while (sketch->at[middle + 1] <= 0.5)
        middle++;
    double fall = largest_fall(sketch, middle);
    if (late >= 4 * chance_since(sketch, late_start))
        return late >= 1.5 * fall;
    return only_rises(sketch, middle) || (from == 0 && lasted && always_freed(sketch) && fall == 0);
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
    double time = series->at[trend.to] - series->at[trend.from];
    trend.rate = time > 0 ? (double)(live[trend.to] - live[trend.from]) / time : 0;
    return trend;
}

static bool judge_from(const struct trend_series *series, const struct sketch *sketch, size_t from,
                       struct trend *trend)
{
    struct climb climb = climb_measure(sketch, from);
    if (climb.total < (double)MAX_OF(series->floor, 1) ||
        climb_time(&climb, sketch, 0.95) - climb_time(&climb, sketch, 0.05) < least_length ||
        !is_beyond_chance(sketch, &climb, from) || !is_still_growing(sketch, &climb, from))
        return false;

    double length = series->at[series->count - 1] - series->at[0];
    size_t point = 0;
    while (series->at[point] - series->at[0] < (sketch->at[from] - 1e-9) * length)
        point++;
    *trend = find_rise(series, point, 0.01);
    double loads = sketch->kept[sketch->count - 1] - sketch->kept[from] - climb.total;
    double share = fmax(0, 1 - loads / fmax(1, (double)trend->growth));
    trend->growth = llround(share * (double)trend->growth);
    trend->rate *= share;
    /* The first and last steps stand for the waits around them too. */
    if (climb.due > 0)
        trend->rate = (double)trend->growth / (length * (1 - sketch->at[from]));
    trend->behaviour = BEHAVIOUR_GROWING;
    return true;
}

/* Slow growth can hide behind a cache that fills first, so later parts are tried alone too. */
static bool judge_growth(const struct trend_series *series, int64_t peak, struct trend *trend)
{
    struct sketch sketch;
    sketch_draw(&sketch, series);
    if (sketch.count < TREND_MIN_POINTS || sketch.at[sketch.count - 1] <= 0)
        return false;
    bool turns_over = sketch.freed[sketch.count - 1] - sketch.freed[0] > CHURN_TURNS * (double)peak;
    sketch.grain = (double)MAX_OF(series->interval, turns_over ? series->block : 0);

    for (size_t from = 0; from == 0 || sketch.count - from >= MANY_POINTS; from++)
        if (sketch.at[from] <= 0.6 && judge_from(series, &sketch, from, trend))
            return true;
    return false;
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
    if (trend.growth >= series->floor && judge_growth(series, peak, &trend))
        return trend;

    int64_t swing = peak - (series->live[last] - trend.growth);
    int64_t freed = series->freed ? series->freed[last] : 0;
    if (trend.growth >= series->floor && trend.growth > 2 * fall)
        trend.behaviour = BEHAVIOUR_LEVELLED;
    else if (freed >= series->floor && freed / CHURN_TURNS > peak)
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
