/* Growth that no one function or class accounts for, as when each dump has another holder that
 * rose just once. It is what remains of a heap without its suspects. */
#include "analysis/leaks/whole_heap.h"

#include "analysis/leaks/downsample.h"

#define WHOLE_HEAP_FLOOR MIB

static void subtract(const struct suspect *part, int64_t *sizes)
{
    for (size_t i = 0; i < part->sizes.count; i++)
        sizes[i] -= part->sizes.at[i];
}

/* Whether each quarter of the busy time added at least two thirds of its share. */
static bool rises_throughout(struct trend_series series)
{
    struct slices slices;
    series.at = series.busy_at ? series.busy_at : series.at;
    downsample(&slices, &series, false);
    double least = (slices.kept[slices.count - 1] - slices.kept[0]) / 6;
    for (int quarter = 0; slices.count > 1 && quarter < 4; quarter++)
        if (slices_value(&slices, slices.kept, (quarter + 1) / 4.0) -
                slices_value(&slices, slices.kept, quarter / 4.0) <
            least)
            return false;
    return slices.count > 1;
}

/* How much a part gained, unless it has not really stopped: one object that keeps swelling is
 * listed with what levelled off, since no count of objects grows. */
static int64_t load_size(const struct search *search, const struct suspect *part)
{
    struct trend_series series = window_series(search->window, part->sizes.at, search->floor);
    return trend_judge(&series).behaviour == BEHAVIOUR_GROWING ? 0 : part->growth;
}

/* Takes out each load that is over a share of the loads that are left: a cache and a few loads that
 * happen to follow one another are no leak. */
static void subtract_large_loads(const struct search *search, double share, int64_t *sizes)
{
    const suspect_vec *levelled = &search->findings->levelled;
    int64_t left = 0;
    for (size_t i = search->first_levelled; i < levelled->count; i++)
        left += load_size(search, &levelled->at[i]);
    for (int64_t above = INT64_MAX, limit; (limit = (int64_t)(share * (double)left)) < above;
         above = limit) {
        for (size_t i = search->first_levelled; i < levelled->count; i++) {
            int64_t size = load_size(search, &levelled->at[i]);
            if (size > limit && size <= above) {
                subtract(&levelled->at[i], sizes);
                left -= size;
            }
        }
    }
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
    int64_t size = dump_full_size(window_dump(search->window, 0)) + sizes[last] - sizes[0];
    subtract_large_loads(search, rises_throughout(series) ? 0.34 : 0.18, sizes);
    struct trend trend = trend_judge(&series);
    if (trend.behaviour != BEHAVIOUR_GROWING || trend.growth <= (size - trend.growth) / 10)
        return true;
    struct suspect *suspect = search_add(search, suspects, sizes, &trend, err);
    if (suspect)
        suspect->name = "[spread over the heap]";
    return suspect != NULL;
}
