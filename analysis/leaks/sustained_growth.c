#include "analysis/leaks/sustained_growth.h"

#include "base/mem.h"

#include <math.h>

enum { LOAD_FACTOR = 6 }; /* times the third largest stretch; a doubling array stays under it */

static const double stretch_length = 0.101; /* of the series */

double climb_time(const struct climb *climb, const struct sketch *sketch, double share)
{
    double level = share * climb->total;
    size_t i = 1;
    while (i + 1 < sketch->count && climb->height[i] < level)
        i++;
    double rise = climb->height[i] - climb->height[i - 1];
    double part = rise > 0 ? (level - climb->height[i - 1]) / rise : 0;
    return sketch->at[i - 1] + part * (sketch->at[i] - sketch->at[i - 1]);
}

double climb_since(const struct climb *climb, const struct sketch *sketch, double at)
{
    return climb->total - sketch_value(sketch, climb->height, at);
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
    for (size_t i = 1; i < sketch->count; i++) {
        double step = climb->height[i] - climb->height[i - 1], before = climb->last_step;
        if (step < 0.1 * climb->total)
            continue;
        bool paused = i > 1 && climb->height[i - 1] - climb->height[i - 2] < 0.1 * step;
        double gap = before > 0 ? sketch->at[i] - climb->last_step_at : 0;
        if (step >= (paused ? 1.4 : 1.9) * before)
            climb->due = 2.2 * gap;
        else
            climb->due = paused && step >= before / 2 ? 1.2 * gap : 0;
        climb->last_step = step;
        climb->last_step_at = sketch->at[i];
    }
}

struct climb climb_measure(const struct sketch *sketch, size_t from)
{
    double rises[MAX_SLICES + 1] = {0}, left[MAX_SLICES + 1] = {0}, sums[3];
    size_t first[3], last[3];
    for (size_t i = from + 1; i < sketch->count; i++)
        left[i] = rises[i] = sketch->kept[i] - sketch->kept[i - 1];
    for (size_t s = 0; s < 3; s++)
        sums[s] = take_stretch(sketch, left, &first[s], &last[s]);

    /* A stretch far above the third is a load. It keeps only the usual rise, which it came on. */
    struct climb climb = {0};
    double usual = sums[2];
    size_t others = sketch->count - 1 - from;
    for (size_t i = 1; i < sketch->count; i++)
        usual += left[i];
    for (size_t s = 0; s < 2; s++)
        others -= MIN_OF(last[s] + 1 - first[s], others - 1);
    for (size_t s = 0; s < 2 && sums[s] > LOAD_FACTOR * sums[2]; s++) {
        if (s == 1 && sketch->count < 7) /* too little is left to judge */
            return (struct climb){0};
        climb.had_load = true;
        for (size_t i = first[s]; i <= last[s]; i++)
            rises[i] = fmin(rises[i], usual / (double)others);
    }

    for (size_t i = 1; i < sketch->count; i++)
        climb.height[i] = climb.total += rises[i];
    climb_time_steps(&climb, sketch);
    return climb;
}

bool climb_ends_in_load(const struct climb *climb, const struct sketch *sketch)
{
    double wait = 0, usual_wait = 0, stretch_start = -1, last_rise = -1;
    for (size_t i = 1; i < sketch->count; i++) {
        if (climb->height[i] - climb->height[i - 1] <= 0.01 * climb->total)
            continue;
        if (sketch->at[i] - stretch_start > stretch_length) {
            usual_wait = fmax(usual_wait, wait);
            wait = last_rise < 0 ? 0 : sketch->at[i] - last_rise;
            stretch_start = sketch->at[i - 1];
        }
        last_rise = sketch->at[i];
    }
    /* An array that doubles waits twice as long, which dumps can make look like thrice. */
    bool doubles = fabs(2 * climb->last_step / sketch->kept[sketch->count - 1] - 1) < 0.05;
    return wait > 0.3 && wait > 2.5 * usual_wait && !doubles;
}
