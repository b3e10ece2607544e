#include "analysis/leaks/downsample.h"

#include "base/mem.h"

#include <math.h>

void sketch_draw(struct sketch *sketch, const struct trend_series *series, bool turns_over)
{
    double start = series->at[0], length = series->at[series->count - 1] - start;
    size_t count = 0, last_slice = 0, moments = 1;
    for (size_t i = 1; i < series->count; i++)
        moments += series->at[i] > series->at[i - 1];
    double at = 0;
    for (size_t i = 0; i < series->count; i++) {
        at = length > 0 ? fmin(1, fmax(at, (series->at[i] - start) / length)) : 0;
        size_t slice = moments > MAX_SLICES + 1
                           ? (size_t)(at * MAX_SLICES)
                           : last_slice + (i > 0 && series->at[i] > series->at[i - 1]);
        double live = (double)series->live[i];
        if (i == 0 || slice != last_slice) {
            sketch->at[count] = at;
            sketch->freed[count] = series->freed ? (double)series->freed[i] : 0;
            sketch->live[count++] = live;
        }
        sketch->live[count - 1] = fmin(sketch->live[count - 1], live);
        last_slice = slice;
    }
    sketch->count = count;
    sketch->grain = (double)MAX_OF(series->interval, turns_over ? series->block : 0);
    sketch->is_exact = series->block / 2 >= series->interval && !turns_over;
    for (size_t i = count; i-- > 0;)
        sketch->kept[i] = fmin(sketch->live[i], i + 1 < count ? sketch->kept[i + 1] : INFINITY);
}

double sketch_value(const struct sketch *sketch, const double *values, double at)
{
    size_t i = 1;
    while (i + 1 < sketch->count && sketch->at[i] < at)
        i++;
    double width = sketch->at[i] - sketch->at[i - 1];
    double share = width > 0 ? fmax(0, fmin(1, (at - sketch->at[i - 1]) / width)) : 1;
    return values[i - 1] + share * (values[i] - values[i - 1]);
}

/* Whether the excursion over points [first, end) is a spike that growth ran through, or one at the
 * very start. The last emptying of a pool is neither. */
static bool is_spike(const struct sketch *sketch, size_t first, size_t end, double fall)
{
    double before = sketch->kept[end] - sketch->kept[0];
    double all = sketch->kept[sketch->count - 1] - sketch->kept[0];
    /* Among few points, only what dwarfs the growth can be told from noise. */
    if (sketch->count < MANY_POINTS && (sketch->count <= TREND_MIN_POINTS || fall < 2 * all))
        return false;
    return sketch->at[end] <= 0.21 || (first > 0 && sketch->at[end] - sketch->at[first] < 0.35 &&
                                       before >= sketch->at[end] * all / 2);
}

double sketch_largest_fall(const struct sketch *sketch, size_t from)
{
    double largest = 0, spike = 0;
    for (size_t first = 0, end; first + 1 < sketch->count; first = end + 1) {
        double fall = 0;
        for (end = first; sketch->live[end] > sketch->kept[end]; end++)
            if (end >= from)
                fall = fmax(fall, sketch->live[end] - sketch->kept[end]);
        if (fall > spike && is_spike(sketch, first, end, fall)) {
            largest = fmax(largest, spike);
            spike = fall;
        } else {
            largest = fmax(largest, fall);
        }
    }
    /* A fall like the others is one of them. */
    return spike < 3 * largest ? fmax(spike, largest) : largest;
}

double sketch_chance_since(const struct sketch *sketch, double at)
{
    size_t last = sketch->count - 1;
    double freed = sketch->freed[last] - sketch_value(sketch, sketch->freed, at);
    double held = sketch->kept[last] + sketch_value(sketch, sketch->kept, at);
    return sqrt(sketch->grain * fmax(0, fmin(held, 2 * freed)));
}

bool sketch_only_rises(const struct sketch *sketch, size_t from)
{
    size_t rises = 0;
    for (size_t i = from + 1; i < sketch->count; i++) {
        if (sketch->live[i] < sketch->live[i - 1])
            return false;
        rises += sketch->live[i] > sketch->live[i - 1];
    }
    return rises >= MANY_POINTS;
}

bool sketch_always_freed(const struct sketch *sketch)
{
    double early = sketch_value(sketch, sketch->freed, 0.3) - sketch->freed[0];
    double late = sketch->freed[sketch->count - 1] - sketch_value(sketch, sketch->freed, 0.7);
    return early >= 0.6 * late;
}

bool sketch_shows_chance(const struct sketch *sketch)
{
    size_t last = sketch->count - 1;
    return sketch->count >= MANY_POINTS &&
           sketch->freed[last] - sketch->freed[0] >= (double)last * sketch->kept[last];
}
