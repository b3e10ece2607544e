#include "analysis/leaks/search.h"

#include <math.h>

struct suspect *search_add(const struct search *search, suspect_vec *list, const int64_t *sizes,
                           const struct trend *trend, struct error *err)
{
    const struct window *window = search->window;
    struct suspect blank = {
        .heap = window->heap,
        .name = "",
        .holder = "",
        .root = "",
        .growth = trend->growth,
        .from = trend->from,
        .to = trend->to,
        .bytes_per_second = trend->rate,
    };
    if (search->findings->per) {
        int64_t time = window_dump(window, trend->to)->ts - window_dump(window, trend->from)->ts;
        blank.bytes_per_repetition = trend->rate;
        blank.bytes_per_second =
            time > 0 ? (double)trend->growth * (double)SECOND / (double)time : 0;
    }
    if (!vec_push(list, blank, err))
        return NULL;
    struct suspect *suspect = &vec_last(list);
    for (size_t i = 0; i < window->dumps.count; i++)
        if (!vec_push(&suspect->dumps, window->dumps.at[i], err) ||
            !vec_push(&suspect->sizes, sizes[i], err))
            return NULL;
    return suspect;
}

bool series_move_together(const int64_t *a, const int64_t *b, size_t count, double tolerance)
{
    double a_growth = (double)(a[count - 1] - a[0]), b_growth = (double)(b[count - 1] - b[0]);
    if (a_growth <= 0 || b_growth <= 0)
        return false;
    for (size_t i = 1; i < count; i++)
        if (fabs((double)(a[i] - a[0]) / a_growth - (double)(b[i] - b[0]) / b_growth) > tolerance)
            return false;
    return true;
}
