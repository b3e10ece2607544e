/* When a process was busy. Time in which it did nothing is no evidence that its growth stopped. */
#pragma once

#include "analysis/leaks/window.h"

/* The time between two whole dumps of a heap. */
struct interval {
    int64_t from_ts, to_ts;
    double rate; /* bytes per second: allocated, or changed among Java objects and garbage */
};

struct heap_activity {
    const struct heap *heap;
    VEC(struct interval) intervals;
    double idle_rate; /* up to this, the heap counts as still */
};

struct activity {
    VEC(struct heap_activity) heaps; /* of one process */
};

/* Sets the window's `busy_at`. The activity starts out zeroed, and keeps what it read for further
 * windows of the same process. */
bool activity_place(struct activity *activity, struct window *window, sqlite3 *db,
                    const struct catalog *catalog, struct error *err);
void activity_destroy(struct activity *activity);
