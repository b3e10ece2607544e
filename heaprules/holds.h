/* Everything that holds some objects of a graph, the targets.
 *
 * A holder is the last field of the app's on a way to a target, past collections, wrappers and
 * lambdas. Where the platform keeps the target with no such field, it is the platform's last
 * field, or the root. Clearing all of a target's holders frees it.
 *
 * Each holder's name flows on from its field to the targets. An object passes on at most
 * MAX_HOLDERS, so time is linear in the graph. */
#pragma once

#include "base/intern.h"
#include "heaprules/strongest_paths.h"

enum { MAX_HOLDERS = 32 };

/* One holder of one target. */
struct hold {
    uint32_t target;
    const char *holder; /* equal names are equal pointers */
    enum strength strength;
    uint32_t arrival;
};

/* A holder's name, come as far as an object. */
struct hold_arrival {
    uint32_t object, name;
    uint32_t owner;     /* of the holder's field; NONE if the holder is a root */
    uint32_t previous;  /* NONE at the holder itself */
    uint32_t reference; /* that led here, or NONE */
    enum strength strength;
};

struct holds {
    VEC(struct hold) all; /* by target, and then the firmest and the app's first */
    struct strongest_paths paths;

    struct strengths rules;
    bool *is_target;
    uint32_t *owners; /* by reference */
    VEC(struct hold_arrival) arrivals;
    struct intern names;
};

/* It leaves out holders that are weaker than `weakest`. The graph is measured. */
bool holds_find(struct holds *holds, const struct heapgraph *graph, const u32_vec *targets,
                enum strength weakest, struct error *err);
/* Call it after a failure too, or on a zeroed one. */
void holds_destroy(struct holds *holds);

/* Sets `references` to those from a root to the target, by way of the holder. Returns the root, or
 * NONE when memory runs out. */
uint32_t holds_trace(const struct holds *holds, const struct hold *hold, u32_vec *references,
                     struct error *err);

/* Orders holds as `all` has those of one target. */
int hold_compare(const struct hold *a, const struct hold *b);
