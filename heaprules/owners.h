/* Charges each reachable byte of a graph once, to the nearest field or class of the app's or of a
 * library's that retains it. Collections, arrays, strings and all else of the platform's are passed
 * over. An object that is held in the names of several owners goes to what dominates it.
 *
 * It takes two passes over the references. */
#pragma once

#include "base/intern.h"
#include "heapgraph/graph.h"

/* No class or field has a name that starts with a bracket. */
#define OWNER_PLATFORM "[Android and the runtime]"
#define OWNER_SHARED "[shared by several owners]"
#define OWNER_LOCALS "[local variables]"

struct owners {
    struct intern names;
    VEC(struct heapgraph_size) sizes; /* by name; some are empty */
    uint32_t *by_object;              /* NONE for garbage */
};

/* The graph is measured. */
bool owners_find(struct owners *owners, const struct heapgraph *graph, struct error *err);
/* Call it after a failure too, or on a zeroed one. */
void owners_destroy(struct owners *owners);

/* The name under which a class's objects own what they hold; empty if they only pass it on. */
struct bytes owner_of_class(const char *name);
/* Whether a field, which is named with its class, owns what it holds. */
bool field_is_owner(const char *name);
