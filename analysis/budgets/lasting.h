/* The lasting size of a heap: the most that it held throughout some stretch of time. A peak depends
 * on whether a dump happened to catch a spike, so two runs of one build differ in it. */
#pragma once

#include "analysis/leaks/window.h"

/* How many seconds a size must last, for two runs whose longest lifetimes are these: a quarter of
 * the shorter, or three dump intervals if that is more, as far as both have the dumps for it. */
double lasting_seconds(const struct window *a, const struct window *b);

struct lasting {
    int64_t size, native_size; /* as dump_full_size(), and the registered native part of that */
    size_t point;              /* the smallest dump of the stretch */
};

/* The window must not be empty. With fewer than three dumps or no seconds, it is the last dump. */
struct lasting lasting_find(const struct window *window, double seconds, struct error *err);
