#include "analysis/leaks/downsample.h"

#include "base/mem.h"

#include <math.h>

void downsample(struct slices *slices, const struct trend_series *series, bool turns_over)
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
            slices->at[count] = at;
            slices->freed[count] = series->freed ? (double)series->freed[i] : 0;
            slices->live[count++] = live;
        }
        slices->live[count - 1] = fmin(slices->live[count - 1], live);
        last_slice = slice;
    }
    slices->count = count;
    slices->noise_unit = (double)MAX_OF(series->interval, turns_over ? series->block : 0);
    slices->is_exact = series->block / 2 >= series->interval && !turns_over;
    for (size_t i = count; i-- > 0;)
        slices->kept[i] = fmin(slices->live[i], i + 1 < count ? slices->kept[i + 1] : INFINITY);
}

double slices_value(const struct slices *slices, const double *values, double at)
{
    size_t i = 1;
    while (i + 1 < slices->count && slices->at[i] < at)
        i++;
    double width = slices->at[i] - slices->at[i - 1];
    double share = width > 0 ? fmax(0, fmin(1, (at - slices->at[i - 1]) / width)) : 1;
    return values[i - 1] + share * (values[i] - values[i - 1]);
}

/* Whether the excursion over points [first, end) is a spike that growth ran through, or one at the
 * very start. The last emptying of a pool is neither. */
static bool is_spike(const struct slices *slices, size_t first, size_t end, double fall)
{
    double before = slices->kept[end] - slices->kept[0];
    double all = slices->kept[slices->count - 1] - slices->kept[0];
    /* Among few points, only what is far larger than the growth can be told from noise. */
    if (slices->count < MANY_POINTS && (slices->count <= TREND_MIN_POINTS || fall < 2 * all))
        return false;
    return slices->at[end] <= 0.21 || (first > 0 && slices->at[end] - slices->at[first] < 0.35 &&
                                       before >= slices->at[end] * all / 2);
}

double slices_largest_fall(const struct slices *slices, size_t from)
{
    double largest = 0, spike = 0;
    for (size_t first = 0, end; first + 1 < slices->count; first = end + 1) {
        double fall = 0;
        for (end = first; slices->live[end] > slices->kept[end]; end++)
            if (end >= from)
                fall = fmax(fall, slices->live[end] - slices->kept[end]);
        if (fall > spike && is_spike(slices, first, end, fall)) {
            largest = fmax(largest, spike);
            spike = fall;
        } else {
            largest = fmax(largest, fall);
        }
    }
    /* A fall like the others is one of them. */
    return spike < 3 * largest ? fmax(spike, largest) : largest;
}

double slices_chance_since(const struct slices *slices, double at)
{
    size_t last = slices->count - 1;
    double freed = slices->freed[last] - slices_value(slices, slices->freed, at);
    double held = slices->kept[last] + slices_value(slices, slices->kept, at);
    return sqrt(slices->noise_unit * fmax(0, fmin(held, 2 * freed)));
}

bool slices_only_rises(const struct slices *slices, size_t from)
{
    size_t rises = 0;
    for (size_t i = from + 1; i < slices->count; i++) {
        if (slices->live[i] < slices->live[i - 1])
            return false;
        rises += slices->live[i] > slices->live[i - 1];
    }
    return rises >= MANY_POINTS;
}

bool slices_always_freed(const struct slices *slices)
{
    double early = slices_value(slices, slices->freed, 0.3) - slices->freed[0];
    double late = slices->freed[slices->count - 1] - slices_value(slices, slices->freed, 0.7);
    return early >= 0.6 * late;
}

bool slices_shows_chance(const struct slices *slices)
{
    size_t last = slices->count - 1;
    return slices->count >= MANY_POINTS &&
           slices->freed[last] - slices->freed[0] >= (double)last * slices->kept[last];
}
