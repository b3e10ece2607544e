/* Which parts of a process's memory keep growing, by the rules for heaps. */
#pragma once

#include "analysis/breakdown/readings.h"
#include "analysis/leaks/window.h"

/* The readings of one part that a scope takes in. */
struct part_series {
    const struct process_memory *process;
    enum memory_part part;
    i64_vec values;
    VEC(double) at;  /* seconds, or repetitions: then each has the first reading after its mark */
    bool is_lacking; /* some reading there has other figures, but not this one */
};

/* Call part_series_destroy() after a failure too. A process that the scope leaves out gives none.
 */
bool part_series_init(struct part_series *series, const struct process_memory *process,
                      enum memory_part part, const struct catalog *catalog,
                      const struct scope *scope, struct error *err);
void part_series_destroy(struct part_series *series);
struct trend_series part_series_for_trend(const struct part_series *series);

struct growing_part {
    struct part_series series;
    struct trend trend;
};

/* A zeroed one is empty. */
struct growing_parts {
    struct memory_breakdown breakdown;
    VEC(struct growing_part) all; /* by process */
};

/* None if the scope names a heap. Call growing_parts_destroy() after a failure too. */
bool growing_parts_search(struct growing_parts *parts, sqlite3 *db, const struct catalog *catalog,
                          const struct scope *scope, struct error *err);
void growing_parts_destroy(struct growing_parts *parts);

/* Threads and descriptors never grow for good reason. Bytes may, as code does while it is paged in.
 */
static inline bool growing_part_is_suspect(const struct growing_part *part)
{
    return memory_part_is_count(part->series.part);
}

/* Appends "graphics: +24.0 MiB at 12.0 MiB/min in com.example.app (pid 42)". `per` is a mark or
 * NULL. */
void growing_part_add_title(struct buf *out, const struct growing_part *part, const char *per);
/* Where to look next, in whole sentences. */
const char *memory_part_advice(enum memory_part part);
