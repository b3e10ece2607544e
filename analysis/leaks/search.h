/* What the searches of the different heaps share. */
#pragma once

#include "analysis/leaks/suspects.h"

/* The search of one heap. */
struct search {
    struct findings *findings;
    const struct window *window;
    int64_t floor;
    sqlite3 *db;
    size_t first_suspect, first_levelled; /* where its own begin in the findings' lists */
};

/* Files a growing or levelled series under `list`, and returns it for the caller to name and give
 * a path. The pointer holds until the next one is added. NULL when memory runs out. */
struct suspect *search_add(const struct search *search, suspect_vec *list, const int64_t *sizes,
                           const struct trend *trend, struct error *err);

/* Whether what stopped growing is large enough to list. */
static inline bool search_lists_levelled(const struct search *search, const struct trend *trend)
{
    return trend->behaviour == BEHAVIOUR_LEVELLED && trend->growth / 2 >= search->floor;
}

/* Whether two series that grow do so at the same times, as the parts of one leak would. */
bool series_move_together(const int64_t *a, const int64_t *b, size_t count, double tolerance);
