/* How firmly each reference and root of a graph holds, and whose doing that is. */
#pragma once

#include "heapgraph/graph.h"

/* A path is as strong as its weakest part, and the later here is the weaker. */
enum strength {
    STRENGTH_PLATFORM, /* it lasts, with no field of the app's */
    STRENGTH_APP,      /* it lasts, through a field of the app's */
    STRENGTH_QUEUE,    /* work that waits for the main thread */
    STRENGTH_STACK,    /* a local variable */
    STRENGTH_BINDER,   /* a Binder stub, which lives until another process lets go of it */
    STRENGTH_KNOWN,    /* a known leak of the framework's */
    STRENGTH_TESTS,    /* the test runner */
    STRENGTH_INSIDE,   /* another of the objects that are asked about */
    STRENGTH_LOOSE,    /* a soft reference, or a finalizer */
    STRENGTH_NONE,
};

/* As the database and JSON have them: the first two are both "lasting". */
extern const char *const strength_names[STRENGTH_NONE];
/* STRENGTH_NONE if there is no such name. */
enum strength strength_named(const char *name);

static inline bool strength_lasts(enum strength strength)
{
    return strength <= STRENGTH_APP;
}

/* Whether a dead object that is held so is the app's leak. */
static inline bool strength_blames_app(enum strength strength)
{
    return strength <= STRENGTH_STACK;
}

struct reference_traits {
    uint8_t strength;
    /* No developer would name it as the holder: it is inside a collection or a wrapper, or is how
     * a lambda or an inner class keeps what it captured. */
    bool is_passage;
};

struct strengths {
    const struct heapgraph *graph;
    struct strength_class {
        uint8_t strength; /* at best, of what its objects hold */
        uint8_t family;
        bool is_statics;
        bool is_binder; /* which exists to lead to its Service, so what keeps it is the holder */
    } * classes;
    struct reference_traits *fields;
    uint32_t main_queue; /* or NONE, and then any queue may be the main thread's */
};

bool strengths_init(struct strengths *strengths, const struct heapgraph *graph, struct error *err);
/* Call it after a failed init too. */
void strengths_destroy(struct strengths *strengths);

/* STRENGTH_NONE unless it is a root. A reachable class counts as one, whatever loaded it. */
enum strength strength_of_root(const struct strengths *strengths, uint32_t object);
/* The most that an object's references can have. */
enum strength strength_of_owner(const struct strengths *strengths, uint32_t owner);

static inline struct reference_traits strength_of_reference(const struct strengths *strengths,
                                                            uint32_t owner, uint32_t reference)
{
    const struct heapgraph *graph = strengths->graph;
    uint32_t field = graph->fields.at[reference];
    struct reference_traits traits = {STRENGTH_PLATFORM, true};
    if (field != NONE) {
        traits = strengths->fields[field];
        struct strength_class class = strengths->classes[graph->objects.at[owner].class];
        traits.is_passage = (traits.is_passage || class.is_binder) && !class.is_statics;
    }
    return traits;
}

/* "a local variable", "a JNI global reference" and so on. */
const char *root_in_words(const struct strengths *strengths, uint32_t object);
