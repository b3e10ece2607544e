/* How to tell from a heap that Android is done with an object. lifecycle.h applies these tables. */
#pragma once

#include <stddef.h>

enum liveness { LIVENESS_UNKNOWN, LIVENESS_ALIVE, LIVENESS_DEAD, LIVENESS_KINDS };

/* "unknown", "alive" and "dead". */
extern const char *const liveness_names[LIVENESS_KINDS];

/* A test of a field fails where the field is missing: R8 removed it, a library's version has none,
 * or the dump has no values. */
enum lifecycle_test_kind {
    TEST_NONE,
    TEST_IS_NULL,
    TEST_IS_SET,
    TEST_IS_TRUE,
    TEST_IS_FALSE,
    TEST_IS_CONSTANT,
    TEST_IS_LISTED,
    TEST_IS_UNLISTED,     /* though the list of its kind could be read */
    TEST_CONTEXT_IS_DEAD, /* it is then part of that Activity's or Service's leak */
    TEST_IS_NOT_THE_APPS,
    TEST_HAS_LIVE_OWNER, /* its shortest path leads through a live object that is listed */
};

struct lifecycle_test {
    enum lifecycle_test_kind kind;
    const char *fields[4]; /* followed one after the other, each as lookup.h takes it */
    const char *constant;  /* the static field that holds an enum's constant */
};

/* Of the rules for an object's class, or else for its nearest superclass, the first whose tests
 * all hold decides. If none does, nothing is known. */
struct lifecycle_rule {
    const char *class;
    enum liveness liveness;
    struct lifecycle_test tests[2];
    const char *reason; /* why it is dead, as a sentence without its full stop */
};

/* A collection that has every live object of a class. */
struct lifecycle_list {
    const char *class;
    const char *keeper, *field; /* the class that has the collection, and where */
    const char *member;         /* the field of each element that leads to the object, or NULL */
};

extern const struct lifecycle_rule lifecycle_rules[];
extern const size_t lifecycle_rule_count;

/* Without the first, that of the Activities, the heap is no Android app's and nothing is dead. */
enum { LIFECYCLE_LISTS = 3 };
extern const struct lifecycle_list lifecycle_lists[LIFECYCLE_LISTS];

/* The fields that lead from a View, a window or a context towards its Activity, best first. */
extern const char lifecycle_context_fields[];
