/* The dead objects of one graph that something still holds.
 *
 * A dead object that only another dead one holds is part of that one's leak. So is a View, a window
 * or a context of a dead Activity, and what holds it counts as a holder of the Activity. Objects of
 * one class with the same holders are one leak. A graph with no dead object costs two passes over
 * its objects, and any other a few more over its references. */
#pragma once

#include "heaprules/marked_path.h"
#include "heaprules/signature.h"

struct dead_leak {
    const char *class, *reason;
    struct signature signature; /* of the class and its firmest holders */
    enum strength strength;     /* of those */
    int64_t count;
    /* What the leak alone keeps. What several leaks share is counted with the nearest. */
    int64_t bytes, native_bytes;
    marked_path_vec paths; /* one for each holder, the firmest first; never empty */
};

struct dead_leaks {
    bool is_android;           /* if not, nothing could be told */
    VEC(struct dead_leak) all; /* the app's first, and then the largest */
};

/* The graph is measured. Texts go into `texts`. */
bool dead_leaks_find(struct dead_leaks *leaks, const struct heapgraph *graph, struct intern *texts,
                     struct error *err);
/* Call it after a failure too. */
void dead_leaks_destroy(struct dead_leaks *leaks);

/* "app" or "framework". */
static inline const char *dead_leak_blame(const struct dead_leak *leak)
{
    return strength_blames_app(leak->strength) ? "app" : "framework";
}

/* Whether a holder is among the firmest, of which the signature is made. */
static inline bool dead_leak_rests_on(const struct dead_leak *leak, const struct marked_path *path)
{
    return strength_lasts(path->strength) == strength_lasts(leak->strength);
}

int dead_leak_compare(const void *a, const void *b);
