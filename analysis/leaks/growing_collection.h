/* A place in a Java heap where objects accumulate, and what its developer would call it. */
#pragma once

#include "analysis/leaks/holder_sizes.h"

struct growing_collection {
    uint32_t top;   /* the collection, or the place itself if a field or a root holds it */
    uint32_t item;  /* the place of the objects that accumulate: `top`, or its largest element */
    uint32_t named; /* the place whose class gives the name */
    int64_t item_growth, instance_growth; /* in objects, of those two */
    bool has_payload;                     /* it keeps more than its own links and keys */
    int64_t *sizes;                       /* by point */
    struct trend trend;
    u32_vec others; /* the tops of collections that turned out to be the same cause */
};

/* The place of the outer instances that the objects of `place` keep, if those accumulate too. */
uint32_t collection_find_outer(const struct holder_sizes *holders, uint32_t place);
/* The first class of the app's, from `item` down, that carries the growth. Failing that, `item`. */
uint32_t collection_find_named(const struct holder_sizes *holders, uint32_t item);

/* Whether a place has the small strings or numbers that a map is keyed by. A set's elements are
 * keys too, and anything else among them is there for its own sake. */
bool collection_is_plain_key(const struct holder_sizes *holders, uint32_t place);

/* Whether `minor` grows because `major` does, so that one fix ends both. */
bool collection_follows(const struct holder_sizes *holders, const struct growing_collection *minor,
                        const struct growing_collection *major);

/* Adds it to one of the findings' lists. */
bool collection_report(const struct holder_sizes *holders,
                       const struct growing_collection *collection, const struct search *search,
                       suspect_vec *list, struct error *err);
