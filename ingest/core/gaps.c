#include "ingest/core/gaps.h"

void gaps_add(gap_vec *gaps, struct gap_row gap, struct error *err)
{
    if (gap.start >= 0 && gap.start < gap.end)
        (void)vec_push(gaps, gap, err);
}

static int compare_starts(const void *a, const void *b)
{
    return COMPARE(((const struct gap_row *)a)->start, ((const struct gap_row *)b)->start);
}

static bool is_restart(const struct gap_row *gap)
{
    return strcmp(gap->reason, "restart") == 0;
}

/* heapprofd starts again for each heap at every dropped link and every join. That is no news. */
static void drop_explained_restarts(gap_vec *gaps)
{
    struct gap_row *last = NULL;
    for (size_t i = 0; i < gaps->count; i++) {
        struct gap_row *gap = &gaps->at[i];
        if (strcmp(gap->reason, "suspend") == 0)
            continue;
        bool overlaps = last && gap->start < last->end;
        if (overlaps && is_restart(gap)) {
            gap->reason = NULL;
            continue;
        }
        if (overlaps && is_restart(last))
            last->reason = NULL;
        last = gap;
    }
}

void gaps_write(gap_vec *gaps, struct rows *rows)
{
    vec_sort(gaps, compare_starts);
    drop_explained_restarts(gaps);
    for (size_t i = 0; i < gaps->count; i++) {
        const struct gap_row *gap = &gaps->at[i];
        if (gap->reason)
            ROWS_ADD(rows, gap->start, gap->end - gap->start, cell_text(gap->reason));
    }
    vec_free(gaps);
}
