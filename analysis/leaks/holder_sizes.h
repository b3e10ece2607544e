/* How many objects and bytes the places of a Java heap have, over a window. Only the paths that
 * change are read, so what stands still counts as nothing. */
#pragma once

#include "analysis/leaks/places.h"
#include "analysis/leaks/search.h"

/* What a place's own objects did at one point. Those of a place form a list. */
struct place_delta {
    uint32_t point, next;
    int64_t count, bytes;
};

/* Growth is from the window's first point to its last. */
struct place_total {
    uint32_t first_delta;
    uint32_t node;                    /* of the path nodes in this place, the one that grew most */
    int64_t count_growth, own_growth; /* of its own objects, and their bytes */
    int64_t growth;                   /* in bytes, with the places under it */
    int64_t risen;                    /* the same, had nothing ever been freed */
};

struct holder_sizes {
    struct places places;
    size_t point_count;
    VEC(struct place_delta) deltas;
    VEC(struct place_total) totals; /* by place */
    i64_vec class_growth;           /* by class: in bytes, over the whole heap */
};

bool holder_sizes_read(struct holder_sizes *holders, sqlite3 *db, const struct window *window,
                       struct error *err);
/* Call it after a failure too. */
void holder_sizes_destroy(struct holder_sizes *holders);

/* These add to a series that has a value for each point. */
void holder_add_count(const struct holder_sizes *holders, uint32_t place, int64_t *series);
void holder_add_own_bytes(const struct holder_sizes *holders, uint32_t place, int64_t *series);
/* With the places under it. */
void holder_add_bytes(const struct holder_sizes *holders, uint32_t place, int64_t *series);
