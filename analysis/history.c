#include "analysis/history.h"

void history_destroy(struct history *history)
{
    vec_free(&history->nodes);
    vec_free(&history->changes);
    vec_free(&history->dump_ends);
    vec_free(&history->times);
    vec_free(&history->threads);
}

/* How many samples were taken before `ts`. */
static size_t count_before(const i64_vec *times, int64_t ts)
{
    size_t low = 0, high = times->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (times->at[middle] < ts)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

void history_weigh(const struct history *history, struct span span, struct measure measure,
                   int64_t *weights)
{
    size_t first = 0, end = history->changes.count;
    if (history->heap) {
        first = history->dump_ends.at[span.from];
        end = history->dump_ends.at[span.to];
    } else if (span.is_range) {
        first = count_before(&history->times, span.from_ts);
        end = count_before(&history->times, span.to_ts);
    }

    memset(weights, 0, history->nodes.count * sizeof *weights);
    for (size_t i = first; i < end; i++)
        weights[history->changes.at[i].node] += change_weight(&history->changes.at[i], measure);
}
