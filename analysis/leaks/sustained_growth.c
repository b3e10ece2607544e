#include "analysis/leaks/sustained_growth.h"

#include "base/mem.h"

#include <math.h>

enum { LOAD_FACTOR = 6 }; /* times the third largest stretch; a doubling array stays under it */

static const double stretch_length = 0.101; /* of the series */

double sustained_time(const struct sustained_growth *growth, const struct slices *slices,
                      double share)
{
    double level = share * growth->total;
    size_t i = 1;
    while (i + 1 < slices->count && growth->risen[i] < level)
        i++;
    double rise = growth->risen[i] - growth->risen[i - 1];
    double part = rise > 0 ? (level - growth->risen[i - 1]) / rise : 0;
    return slices->at[i - 1] + part * (slices->at[i] - slices->at[i - 1]);
}

double sustained_since(const struct sustained_growth *growth, const struct slices *slices,
                       double at)
{
    return growth->total - slices_value(slices, growth->risen, at);
}

/* Finds the stretch that rose most, clears it in `rises`, and returns its sum. */
static double take_stretch(const struct slices *slices, double *rises, size_t *first, size_t *last)
{
    double best = 0;
    *first = *last = 0;
    for (size_t i = 1; i < slices->count; i++) {
        double sum = 0;
        for (size_t j = i; j < slices->count; j++) {
            if (j > i && slices->at[j] - slices->at[i - 1] > stretch_length)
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
static void sustained_time_steps(struct sustained_growth *growth, const struct slices *slices)
{
    for (size_t i = 1; i < slices->count; i++) {
        double step = growth->risen[i] - growth->risen[i - 1], before = growth->last_step;
        if (step < 0.1 * growth->total)
            continue;
        bool paused = i > 1 && growth->risen[i - 1] - growth->risen[i - 2] < 0.1 * step;
        double gap = before > 0 ? slices->at[i] - growth->last_step_at : 0;
        if (step >= (paused ? 1.4 : 1.9) * before)
            growth->due = 2.2 * gap;
        else
            growth->due = paused && step >= before / 2 ? 1.2 * gap : 0;
        growth->last_step = step;
        growth->last_step_at = slices->at[i];
    }
}

struct sustained_growth sustained_measure(const struct slices *slices, size_t from)
{
    double rises[MAX_SLICES + 1] = {0}, left[MAX_SLICES + 1] = {0}, sums[3];
    size_t first[3], last[3];
    for (size_t i = from + 1; i < slices->count; i++)
        left[i] = rises[i] = slices->kept[i] - slices->kept[i - 1];
    for (size_t s = 0; s < 3; s++)
        sums[s] = take_stretch(slices, left, &first[s], &last[s]);

    /* A stretch far above the third is a load. It keeps only the usual rise, which it came on. */
    struct sustained_growth growth = {0};
    double usual = sums[2];
    size_t others = slices->count - 1 - from;
    for (size_t i = 1; i < slices->count; i++)
        usual += left[i];
    for (size_t s = 0; s < 2; s++)
        others -= MIN_OF(last[s] + 1 - first[s], others - 1);
    for (size_t s = 0; s < 2 && sums[s] > LOAD_FACTOR * sums[2]; s++) {
        if (s == 1 && slices->count < 7) /* too little is left to judge */
            return (struct sustained_growth){0};
        growth.had_load = true;
        for (size_t i = first[s]; i <= last[s]; i++)
            rises[i] = fmin(rises[i], usual / (double)others);
    }

    for (size_t i = 1; i < slices->count; i++)
        growth.risen[i] = growth.total += rises[i];
    sustained_time_steps(&growth, slices);
    return growth;
}

bool sustained_ends_in_load(const struct sustained_growth *growth, const struct slices *slices)
{
    double wait = 0, usual_wait = 0, stretch_start = -1, last_rise = -1;
    for (size_t i = 1; i < slices->count; i++) {
        if (growth->risen[i] - growth->risen[i - 1] <= 0.01 * growth->total)
            continue;
        if (slices->at[i] - stretch_start > stretch_length) {
            usual_wait = fmax(usual_wait, wait);
            wait = last_rise < 0 ? 0 : slices->at[i] - last_rise;
            stretch_start = slices->at[i - 1];
        }
        last_rise = slices->at[i];
    }
    /* An array that doubles waits twice as long, which dumps can make look like thrice. */
    bool doubles = fabs(2 * growth->last_step / slices->kept[slices->count - 1] - 1) < 0.05;
    return wait > 0.3 && wait > 2.5 * usual_wait && !doubles;
}
