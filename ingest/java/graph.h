/* One Java heap dump in memory, as flat arrays. An object is its index: its place in the order of
 * first mention, which is also Perfetto's, and so breaks ties as Perfetto does.
 *
 * The reader (reader.h) builds the first half, graph_measure() adds the second. Texts come from
 * context_text(), so equal texts are equal pointers. */
#pragma once

#include "base/map.h"
#include "base/vec.h"

enum class_kind {
    KIND_UNKNOWN = 0,
    KIND_NO_REFERENCES = 2,
    KIND_STRING = 3,
    KIND_ARRAY = 4,
    KIND_WEAK_REFERENCE = 9, /* the finalizer's and the phantom follow */
    CLASS_KINDS = 12,
};

enum root_type {
    ROOT_JNI_GLOBAL = 1,
    ROOT_JNI_LOCAL = 2,
    ROOT_STICKY_CLASS = 5,
    ROOT_VM_INTERNAL = 13,
    NOT_A_ROOT = 15,
};

enum heap_type { HEAP_UNKNOWN, HEAP_APP, HEAP_ZYGOTE, HEAP_BOOT_IMAGE, HEAP_TYPES };

/* Perfetto's names. NULL for NOT_A_ROOT and HEAP_UNKNOWN. */
extern const char *const class_kind_names[CLASS_KINDS];
extern const char *const root_type_names[NOT_A_ROOT + 1];
extern const char *const heap_type_names[HEAP_TYPES];

struct object {
    int64_t size; /* -1 if it was mentioned but never defined */
    uint32_t class;
    uint32_t first_reference, reference_count;
    uint8_t root_type, heap_type;
    bool names_its_fields;
};

struct graph_class {
    const char *name, *location, *kind_name; /* NULL if its type was never defined */
    enum class_kind kind;
    uint32_t superclass, loader; /* a class and an object, or NONE */
    uint32_t extends;            /* the superclass that its type declares, or NONE */
};

struct graph_field {
    const char *name, *type; /* NULL if never defined */
};

struct bitmap {
    uint32_t object;
    int64_t width, height, id, source_id; /* or CELL_NULL */
};

/* What a set of objects adds up to. */
struct weight {
    int64_t count, bytes, native_bytes;
};

struct graph {
    VEC(struct object) objects;
    u32_vec targets, fields; /* of each reference; NONE for null, and for no field */
    VEC(struct graph_field) field_names;
    VEC(struct bitmap) bitmaps;
    int64_t *native_bytes; /* by object, or NULL if none has any */

    /* The last class stands in for the objects that were never defined. Perfetto files those under
     * the trace's first class, so it has that one's name. */
    VEC(struct graph_class) classes;
    const char *referent; /* the field through which a weak reference points */

    /* The reachable objects in two orders, each with parents before children. */
    uint32_t reachable_count;
    uint32_t *by_distance;  /* breadth first */
    uint32_t *by_dominator; /* depth first in the dominator tree */

    /* By object. An unreachable one has no distance and no dominator, and its holder is unset. */
    uint32_t *distance;        /* from the nearest root, or NONE */
    uint32_t *holder;          /* its parent on a shortest path; NONE for a root */
    uint32_t *holder_field;    /* the field that it is held through there */
    uint32_t *dominator;       /* NONE if nothing dominates it */
    uint32_t *dominated_count; /* these three include the object */
    int64_t *dominated_bytes;
    int64_t *dominated_native_bytes; /* or NULL, as above */
};

void graph_destroy(struct graph *graph);

/* Fills in the second half. It takes O(m log n) time for m references, and never recurses. */
bool graph_measure(struct graph *graph, struct error *err);
/* Its two steps. */
bool graph_find_paths(struct graph *graph, struct error *err);
bool graph_find_dominators(struct graph *graph, struct error *err);

static inline uint32_t graph_stand_in(const struct graph *graph)
{
    return (uint32_t)graph->classes.count - 1;
}

static inline int64_t graph_native_bytes(const struct graph *graph, uint32_t object)
{
    return graph->native_bytes ? graph->native_bytes[object] : 0;
}

static inline struct weight graph_dominated(const struct graph *graph, uint32_t object)
{
    return (struct weight){graph->dominated_count[object], graph->dominated_bytes[object],
                           graph->native_bytes ? graph->dominated_native_bytes[object] : 0};
}

static inline void weight_add(struct weight *to, struct weight more)
{
    to->count += more.count;
    to->bytes += more.bytes;
    to->native_bytes += more.native_bytes;
}

/* The name of the field through which an object holds nothing alive, or NULL. Soft references are
 * strong. */
static inline const char *graph_weak_field(const struct graph *graph, const struct object *owner)
{
    enum class_kind kind = graph->classes.at[owner->class].kind;
    return kind >= KIND_WEAK_REFERENCE ? graph->referent : NULL;
}

/* What a reference keeps alive: its target, or NONE if it is null or weak. */
static inline uint32_t graph_follow(const struct graph *graph, uint32_t reference,
                                    const char *weak_field)
{
    uint32_t field = weak_field ? graph->fields.at[reference] : NONE;
    bool is_weak = field != NONE && graph->field_names.at[field].name == weak_field;
    return is_weak ? NONE : graph->targets.at[reference];
}

/* For a loop over one of the two orders: starts to fetch an object that comes soon, and its entry
 * in `parents`. */
PREFETCHER graph_prefetch(const struct graph *graph, const uint32_t *order, uint32_t place,
                          const uint32_t *parents)
{
    enum { AHEAD = 12 };
    if (place + AHEAD < graph->reachable_count) {
        __builtin_prefetch(&graph->objects.at[order[place + AHEAD]]);
        __builtin_prefetch(&parents[order[place + AHEAD]]);
    }
}
