/* One Java heap in memory, as flat arrays, whoever wrote it. An object is its index: its place in
 * the order of first mention, which is also Perfetto's, and so breaks ties as Perfetto does.
 *
 * A reader makes the first half with builder.h, and measure.h adds the second. load.h
 * gives both from a database. A graph borrows its texts. Nothing that walks one recurses. */
#pragma once

#include "base/map.h"
#include "base/vec.h"

/* These three have Perfetto's numbers. */
enum class_kind {
    KIND_UNKNOWN = 0,
    KIND_NORMAL = 1,
    KIND_NO_REFERENCES = 2,
    KIND_STRING = 3,
    KIND_ARRAY = 4,
    KIND_CLASS = 5,
    KIND_CLASS_LOADER = 6,
    KIND_DEX_CACHE = 7,
    KIND_SOFT_REFERENCE = 8,
    KIND_WEAK_REFERENCE = 9,
    KIND_FINALIZER_REFERENCE = 10,
    KIND_PHANTOM_REFERENCE = 11,
    CLASS_KINDS = 12,
};

enum root_type {
    ROOT_UNKNOWN = 0,
    ROOT_JNI_GLOBAL = 1,
    ROOT_JNI_LOCAL = 2,
    ROOT_JAVA_FRAME = 3,
    ROOT_NATIVE_STACK = 4,
    ROOT_STICKY_CLASS = 5,
    ROOT_THREAD_BLOCK = 6,
    ROOT_MONITOR_USED = 7,
    ROOT_THREAD_OBJECT = 8,
    ROOT_INTERNED_STRING = 9,
    ROOT_FINALIZING = 10,
    ROOT_DEBUGGER = 11,
    ROOT_REFERENCE_CLEANUP = 12,
    ROOT_VM_INTERNAL = 13,
    ROOT_JNI_MONITOR = 14,
    NOT_A_ROOT = 15,
};

enum heap_type {
    HEAP_TYPE_UNKNOWN,
    HEAP_TYPE_APP,
    HEAP_TYPE_ZYGOTE,
    HEAP_TYPE_BOOT_IMAGE,
    HEAP_TYPES,
};

/* These have HPROF's numbers. */
enum value_type {
    VALUE_NONE,
    VALUE_BOOLEAN = 4,
    VALUE_CHAR,
    VALUE_FLOAT,
    VALUE_DOUBLE,
    VALUE_BYTE,
    VALUE_SHORT,
    VALUE_INT,
    VALUE_LONG,
    VALUE_TYPES,
};

/* Perfetto's names. NULL for NOT_A_ROOT and HEAP_TYPE_UNKNOWN. */
extern const char *const class_kind_names[CLASS_KINDS];
extern const char *const root_type_names[NOT_A_ROOT + 1];
extern const char *const heap_type_names[HEAP_TYPES];

#define REFERENT_FIELD "java.lang.ref.Reference.referent"
#define STRING_VALUE_FIELD "java.lang.String.value"

struct heapgraph_object {
    int64_t size; /* -1 if it was mentioned but never defined */
    uint32_t class;
    uint32_t first_reference, reference_count;
    uint8_t root_type, heap_type;
};

/* Statics are the fields of an object of the class "java.lang.Class<NAME>". */
struct heapgraph_class {
    const char *name, *location; /* NULL if it was never defined */
    enum class_kind kind;
    uint32_t superclass, loader;      /* a class and an object, or NONE */
    uint32_t class_object_superclass; /* by the class objects alone, as Perfetto reports it */
};

struct heapgraph_field {
    const char *name, *type; /* "a.B.next" and "a.B"; NULL if never defined */
};

/* What a set of objects adds up to. */
struct heapgraph_size {
    int64_t count, bytes, native_bytes;
};

/* A primitive field, and where it is in the run of each instance of one class. */
struct value_field {
    uint32_t field, offset;
    enum value_type type;
};

/* Some bytes of `data`, or some of `fields`. */
struct value_range {
    uint64_t first;
    uint32_t count;
};

/* Read these with values.h. An object's run is its primitive fields, big-endian. In an array, and
 * in a string that holds its own characters, a value_type and the elements follow. */
struct heapgraph_values {
    uint8_t *data;
    size_t size;
    struct value_range *runs;    /* by object; NULL if the dump has no values */
    struct value_range *layouts; /* by class */
    VEC(struct value_field) fields;
    struct map thread_by_root;
};

struct heapgraph {
    VEC(struct heapgraph_object) objects;
    u32_vec targets, fields; /* of each reference; NONE for null, and for no field */
    VEC(struct heapgraph_field) field_names;
    VEC(struct heapgraph_class) classes; /* the last stands in for objects never defined */
    int64_t *native_bytes;               /* by object, or NULL if none has any */
    struct heapgraph_values values;

    /* The reachable objects in two orders, each with parents before children. */
    uint32_t reachable_count;
    uint32_t *by_distance;  /* breadth first */
    uint32_t *by_dominator; /* depth first: an object is followed by all that it dominates */

    /* By object. An unreachable one has NONE in the first four, and 0 in the others. */
    uint32_t *distance;        /* from the nearest root */
    uint32_t *holder;          /* its parent on a shortest path; NONE for a root */
    uint32_t *holder_field;    /* the field that it is held through there */
    uint32_t *dominator;       /* NONE if nothing dominates it */
    uint32_t *dominated_count; /* these three include the object */
    int64_t *dominated_bytes;
    int64_t *dominated_native_bytes; /* or NULL, as above */
};

void heapgraph_destroy(struct heapgraph *graph);
/* Frees the second half. */
void heapgraph_forget_measures(struct heapgraph *graph);

/* What an object's field points at, or NONE. The object may be NONE too, so calls can nest. */
uint32_t heapgraph_get(const struct heapgraph *graph, uint32_t object, const char *field_name);

/* For a graph from a file: whether each object's references exist, and are as many as all. */
bool heapgraph_references_add_up(const struct heapgraph *graph);

/* Arrays to free: each reference's owner, and each object's depth in the dominator tree, which is
 * 1 at the top and 0 if it is unreachable. */
uint32_t *heapgraph_owners(const struct heapgraph *graph, struct error *err);
uint32_t *heapgraph_depths(const struct heapgraph *graph, struct error *err);

static inline uint32_t heapgraph_stand_in(const struct heapgraph *graph)
{
    return (uint32_t)graph->classes.count - 1;
}

/* Whether it is a root only while a thread is at work on it. */
static inline bool heapgraph_is_on_stack(const struct heapgraph *graph, uint32_t object)
{
    enum root_type type = graph->objects.at[object].root_type;
    return type == ROOT_JNI_LOCAL || type == ROOT_JAVA_FRAME || type == ROOT_NATIVE_STACK ||
           type == ROOT_THREAD_BLOCK || type == ROOT_MONITOR_USED || type == ROOT_JNI_MONITOR;
}

static inline int64_t heapgraph_native_bytes(const struct heapgraph *graph, uint32_t object)
{
    return graph->native_bytes ? graph->native_bytes[object] : 0;
}

static inline struct heapgraph_size heapgraph_dominated(const struct heapgraph *graph,
                                                        uint32_t object)
{
    return (struct heapgraph_size){graph->dominated_count[object], graph->dominated_bytes[object],
                                   graph->native_bytes ? graph->dominated_native_bytes[object] : 0};
}

static inline void heapgraph_size_add(struct heapgraph_size *to, struct heapgraph_size more)
{
    to->count += more.count;
    to->bytes += more.bytes;
    to->native_bytes += more.native_bytes;
}

/* Adds up what a group of objects dominates, counting nothing twice. Start from zero, and add the
 * objects by their places in `by_dominator`, in that order. */
struct heapgraph_retained {
    struct heapgraph_size size;
    uint32_t covered_until; /* the end of the last subtree counted */
};

static inline void heapgraph_retained_add(struct heapgraph_retained *retained,
                                          const struct heapgraph *graph, uint32_t place)
{
    uint32_t object = graph->by_dominator[place];
    if (place >= retained->covered_until) {
        heapgraph_size_add(&retained->size, heapgraph_dominated(graph, object));
        retained->covered_until = place + graph->dominated_count[object];
    }
}

/* Whether an object's referent is not kept alive by it. As in Perfetto, a soft reference is strong.
 */
static inline bool heapgraph_is_weak(const struct heapgraph *graph,
                                     const struct heapgraph_object *owner)
{
    return graph->classes.at[owner->class].kind >= KIND_WEAK_REFERENCE;
}

bool heapgraph_field_is(const struct heapgraph *graph, uint32_t field, const char *name);

/* What a reference keeps alive: its target, or NONE if it is null or a weak owner's referent. */
static inline uint32_t heapgraph_follow(const struct heapgraph *graph, uint32_t reference,
                                        bool owner_is_weak)
{
    bool is_weak =
        owner_is_weak && heapgraph_field_is(graph, graph->fields.at[reference], REFERENT_FIELD);
    return is_weak ? NONE : graph->targets.at[reference];
}

/* For a loop over one of the two orders: starts to fetch an object that comes soon, and its entry
 * in `parents`. */
PREFETCHER heapgraph_prefetch(const struct heapgraph *graph, const uint32_t *order, uint32_t place,
                              const uint32_t *parents)
{
    enum { AHEAD = 12 };
    if (place + AHEAD < graph->reachable_count) {
        __builtin_prefetch(&graph->objects.at[order[place + AHEAD]]);
        __builtin_prefetch(&parents[order[place + AHEAD]]);
    }
}
