/* Which dumps of a heap are judged, and the axis that they stand on. */
#pragma once

#include "analysis/leaks/trend.h"
#include "analysis/selection.h"

/* As users type it. A text that is NULL means the default. */
struct scope {
    struct heap_query heaps;
    const char *range;
    const char *dump;   /* in place of a range: this one alone */
    const char *warmup; /* left out at the start: a time, a number of points, or up to a mark */
    const char *per;    /* a mark: the axis counts its repetitions, and not seconds */
    bool spans_gaps;    /* keep the dumps on both sides of a dropped link: they are no series */
};

struct window {
    const struct heap *heap;
    u32_vec dumps;       /* their numbers. All are whole */
    VEC(double) at;      /* for each: seconds awake, or repetitions */
    VEC(double) busy_at; /* the same without idle time, once activity_place() has set it */
};

/* Of the runs of dumps between dropped links, it takes the longest.
 * With `per`, each repetition has one dump: the first after its mark. A heap that has no dump in
 * the scope gets an empty window. A mark that the recording lacks is ERROR_NO_DATA. */
bool window_init(struct window *window, sqlite3 *db, const struct catalog *catalog,
                 const struct heap *heap, const struct scope *scope, struct error *err);
/* Call it after a failed init too. */
void window_destroy(struct window *window);

/* Adds to `values` what a counter of the process, such as "mem.rss", was at each dump. Sets
 * `*found` if there is such a counter. */
bool window_read_counter(const struct window *window, sqlite3 *db, const char *name,
                         int64_t *values, bool *found, struct error *err);

static inline const struct dump *window_dump(const struct window *window, size_t point)
{
    return &window->heap->dumps.at[window->dumps.at[point] - 1];
}

/* A series of exact sizes, one for each of the window's dumps. */
static inline struct trend_series window_series(const struct window *window, const int64_t *live,
                                                int64_t floor)
{
    return (struct trend_series){.count = window->dumps.count,
                                 .at = window->at.at,
                                 .busy_at = window->busy_at.at,
                                 .live = live,
                                 .floor = floor};
}
