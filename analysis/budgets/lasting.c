#include "analysis/budgets/lasting.h"

#include <math.h>

enum { LEAST_POINTS = 3, INTERVALS = 3, PARTS_OF_RUN = 4 };

static double length_of(const struct window *window)
{
    return vec_last(&window->at) - window->at.at[0];
}

/* The longest stretch that can leave out the first dump, at which an app is still starting. */
static double reach_of(const struct window *window)
{
    return window->at.count < LEAST_POINTS ? 0 : vec_last(&window->at) - window->at.at[1];
}

static double interval_of(const struct window *window)
{
    return length_of(window) / (double)MAX_OF(window->at.count - 1, 1);
}

double lasting_seconds(const struct window *a, const struct window *b)
{
    double wanted = fmax(fmin(length_of(a), length_of(b)) / PARTS_OF_RUN,
                         INTERVALS * fmax(interval_of(a), interval_of(b)));
    return fmin(wanted, fmin(reach_of(a), reach_of(b)));
}

static struct lasting size_at(const struct window *window, size_t point)
{
    const struct dump *dump = window_dump(window, point);
    return (struct lasting){dump_full_size(dump), dump->native_size, point};
}

/* Between a point and the next. Without this, a heap that grows would measure more or less by how
 * its dumps fall. */
static struct lasting size_between(const struct window *window, size_t point, double time)
{
    struct lasting from = size_at(window, point), to = size_at(window, point + 1);
    double share =
        (time - window->at.at[point]) / (window->at.at[point + 1] - window->at.at[point]);
    from.size += llround(share * (double)(to.size - from.size));
    from.native_size += llround(share * (double)(to.native_size - from.native_size));
    return from;
}

struct lasting lasting_find(const struct window *window, double seconds, struct error *err)
{
    size_t count = window->dumps.count;
    /* The points of the stretch that no later one undercuts, from `head` up to `tail`. */
    size_t *lows = count < LEAST_POINTS || seconds <= 0 ? NULL : mem_new(count, sizeof *lows, err);
    if (!lows)
        return size_at(window, count - 1);
    const double *at = window->at.at;
    seconds = fmin(seconds, reach_of(window));

    struct lasting best = {-1};
    for (size_t first = 0, last = 0, head = 0, tail = 0; last < count; last++) {
        while (tail > head && size_at(window, lows[tail - 1]).size >= size_at(window, last).size)
            tail--;
        lows[tail++] = last;
        /* A stretch ends at a dump, and has at least one more. */
        double start = at[last] - seconds;
        while (first + 1 < last && at[first] < start)
            first++;
        while (lows[head] < first)
            head++;
        if (last == 0 || (start < at[0] && last + 1 < count))
            continue;
        struct lasting least = size_at(window, lows[head]);
        if (first > 0 && at[first - 1] < start && start < at[first]) {
            struct lasting edge = size_between(window, first - 1, start);
            edge.point = least.point;
            least = edge.size < least.size ? edge : least;
        }
        best = least.size > best.size ? least : best;
    }
    free(lows);
    return best;
}
