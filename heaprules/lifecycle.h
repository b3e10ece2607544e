/* Which objects of a measured graph are known to be alive, and which to be dead, by the tables of
 * lifecycle_rules.h. Dead means that Android is done with it, whether or not anything holds it. */
#pragma once

#include "heapgraph/graph.h"
#include "heaprules/lifecycle_rules.h"

struct lifecycles {
    const struct heapgraph *graph;
    bool is_android; /* it has an ActivityThread. If not, the rest is empty and nothing is dead */
    uint32_t *first_rule; /* by class, or NONE */
    uint32_t *constants;  /* by rule: the object that its test compares with, or NONE */
    bool is_list_read[LIFECYCLE_LISTS];
    struct map listed;  /* objects, to the list that has them */
    struct map watched; /* objects that LeakCanary expected to be gone by now */
};

struct fate {
    enum liveness liveness;
    uint32_t subject;   /* if dead: the Activity or Service that it belongs to, or else itself */
    const char *reason; /* why the subject is dead */
};

bool lifecycles_init(struct lifecycles *lifecycles, const struct heapgraph *graph,
                     struct error *err);
/* Call it after a failed init too. */
void lifecycles_destroy(struct lifecycles *lifecycles);

struct fate lifecycles_judge(const struct lifecycles *lifecycles, uint32_t object);
/* Appends the dead objects that are reachable, in order. */
bool lifecycles_list_dead(const struct lifecycles *lifecycles, u32_vec *dead, struct error *err);
/* Appends the references that lead from a dead object to its subject. */
bool lifecycles_trace_subject(const struct lifecycles *lifecycles, uint32_t object,
                              u32_vec *references, struct error *err);
