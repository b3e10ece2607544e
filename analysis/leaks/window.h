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
};

struct window {
    const struct heap *heap;
    u32_vec dumps;       /* their numbers. All are whole */
    VEC(double) at;      /* for each: seconds awake, or repetitions */
    VEC(double) busy_at; /* the same without idle time, once activity_place() has set it */
};

/* With `per`, each repetition has one dump: the first after its mark. A heap that has no dump in
 * the scope gets an empty window. A mark that the recording lacks is ERROR_NO_DATA. */
bool window_init(struct window *window, sqlite3 *db, const struct catalog *catalog,
                 const struct heap *heap, const struct scope *scope, struct error *err);
/* Dumps are no series across a dropped link, a restart of the profiler or a join of recordings.
 * This leaves the window its first stretch, and moves the other dumps, if any, to `rest`. */
bool window_split(struct window *window, struct window *rest, sqlite3 *db, struct error *err);
/* Call it after a failed init or split too. */
void window_destroy(struct window *window);

/* The times that a scope's dump or range asks about. Dumps are numbered by heap, so each has its
 * own: none if the scope does not fit it. `heap` may be NULL. */
void scope_times(const struct scope *scope, const struct catalog *catalog, const struct heap *heap,
                 int64_t *from_ts, int64_t *to_ts);
/* When a scope's warm-up is over for a lifetime; 0 if that cannot be told. `heap` may be NULL. */
int64_t warmup_end(const struct catalog *catalog, const struct heap *heap, int64_t born_ts,
                   const char *warmup);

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
