/* A path from a root as people read it: without the insides of collections, and with each step
 * marked as alive, dead or unknown, so that the references in which a leak must lie stand out. */
#pragma once

#include "heaprules/holds.h"
#include "heaprules/lifecycle.h"

/* No text is NULL. */
struct marked_step {
    const char *field; /* that leads here; empty for the root, and for a collection's element */
    const char *class; /* "..." stands for steps that a very long path leaves out */
    /* The kind of root, or the place in the collection. It may have a thread's name, which is a
     * string from the heap: keep it out of what gets passed around. */
    const char *detail;
    enum liveness liveness;
    bool is_suspect; /* the reference that leads here lies between what is alive and what is dead */
};

struct marked_path {
    const char *holder;
    enum strength strength;
    VEC(struct marked_step) steps;
};

typedef VEC(struct marked_path) marked_path_vec;

/* Appends the path of a hold. With `to_subject` it goes on from a dead target to the Activity that
 * this belongs to. Texts go into `texts`. */
bool marked_paths_add(marked_path_vec *paths, const struct holds *holds, const struct hold *hold,
                      const struct lifecycles *lifecycles, bool to_subject, struct intern *texts,
                      struct error *err);
void marked_paths_destroy(marked_path_vec *paths);
