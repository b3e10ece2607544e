/* Growth that no one function or class accounts for, as when each dump has another holder that
 * rose just once. It is what remains of a heap without its suspects and its few largest loads. */
#include "analysis/leaks/search.h"

#define WHOLE_HEAP_FLOOR MIB

static void subtract(const struct suspect *part, int64_t *sizes)
{
    for (size_t i = 0; i < part->sizes.count; i++)
        sizes[i] -= part->sizes.at[i];
}

/* Takes out what levelled off and stands out from the rest of the growth: a cache and two loads
 * that happen to follow one another are no leak. */
static void subtract_large_loads(const struct search *search, int64_t *sizes)
{
    const suspect_vec *levelled = &search->findings->levelled;
    size_t last = search->window->dumps.count - 1;
    for (int64_t above = INT64_MAX, limit; (limit = (sizes[last] - sizes[0]) / 7 * 2) < above;
         above = limit)
        for (size_t i = search->first_levelled; i < levelled->count; i++)
            if (levelled->at[i].growth > limit && levelled->at[i].growth <= above)
                subtract(&levelled->at[i], sizes);
}

bool search_whole_heap(const struct search *search, int64_t *sizes, struct error *err)
{
    suspect_vec *suspects = &search->findings->suspects;
    for (size_t i = search->first_suspect; i < suspects->count; i++)
        subtract(&suspects->at[i], sizes);
    struct trend_series series =
        window_series(search->window, sizes, MAX_OF(WHOLE_HEAP_FLOOR, search->floor));
    if (trend_judge(&series).behaviour != BEHAVIOUR_GROWING)
        return true;
    size_t last = series.count - 1;
    int64_t size =
        size_within_reason(window_dump(search->window, 0)->size) + sizes[last] - sizes[0];
    subtract_large_loads(search, sizes);
    struct trend trend = trend_judge(&series);
    if (trend.behaviour != BEHAVIOUR_GROWING || trend.growth <= (size - trend.growth) / 10)
        return true;
    struct suspect *suspect = search_add(search, suspects, sizes, &trend, err);
    if (suspect)
        suspect->name = "[spread over the heap]";
    return suspect != NULL;
}
