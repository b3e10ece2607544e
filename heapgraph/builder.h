/* Makes a graph of objects, classes and fields that name each other by 64-bit ids, in any order.
 *
 *     struct heapgraph_builder builder = {err};
 *     for each object:
 *         uint32_t object = heapgraph_builder_object(&builder, id);
 *         for each reference:
 *             heapgraph_builder_add_reference(&builder, target_id, field);
 *         heapgraph_builder_define(&builder, object, class, size, heap_type);
 *     heapgraph_builder_finish(&builder, &graph);
 *     heapgraph_builder_destroy(&builder);
 *
 * Describe classes and fields by writing to the arrays of `builder.graph`, at any time before the
 * end. Failures are sticky in `err`. */
#pragma once

#include "heapgraph/graph.h"

/* 1 TiB, which keeps sums from overflowing. Readers cap sizes at it. */
#define MAX_OBJECT_SIZE (UINT64_C(1) << 40)

/* The field through which ART holds what no Java field does. */
#define RUNTIME_FIELD_NAME "runtimeInternalObjects"

struct heapgraph_root {
    uint64_t id;
    enum root_type type;
};

struct heapgraph_builder {
    struct error *err;
    struct heapgraph graph; /* until the end, an undefined object's class is NONE */
    struct map object_by_id, class_by_id, field_by_id;
    uint32_t first_reference; /* of the object to be defined next */
    VEC(struct heapgraph_root) roots;
    struct map registry_by_object; /* index into `registry_sizes` */
    i64_vec registry_sizes;
    bool collects_zygote; /* as Dalvik does. To ART, each object there is a root */
};

/* The index for an id, which is added at first mention. NONE after a failure. */
uint32_t heapgraph_builder_object(struct heapgraph_builder *builder, uint64_t id);
uint32_t heapgraph_builder_class(struct heapgraph_builder *builder, uint64_t id);
uint32_t heapgraph_builder_field(struct heapgraph_builder *builder, uint64_t id);

/* The object for an id that was mentioned, or NONE. */
static inline uint32_t heapgraph_builder_find(const struct heapgraph_builder *builder, uint64_t id)
{
    return map_get(&builder->object_by_id, id);
}

/* Optional: makes room for this many more references. */
bool heapgraph_builder_reserve(struct heapgraph_builder *builder, size_t count);

/* A target of 0 is null. `field` is NONE for an element of an array. */
static inline void heapgraph_builder_add_reference(struct heapgraph_builder *builder,
                                                   uint64_t target, uint32_t field)
{
    struct heapgraph *graph = &builder->graph;
    if (graph->fields.count == graph->fields.capacity && !heapgraph_builder_reserve(builder, 1))
        return;
    graph->targets.at[graph->targets.count++] =
        target ? heapgraph_builder_object(builder, target) : NONE;
    graph->fields.at[graph->fields.count++] = field;
}

/* Gives an object the references added since the last was defined. Define each at most once. */
void heapgraph_builder_define(struct heapgraph_builder *builder, uint32_t object, uint32_t class,
                              int64_t size, enum heap_type heap_type);
/* A root that nothing else mentions is dropped. */
void heapgraph_builder_add_root(struct heapgraph_builder *builder, uint64_t id,
                                enum root_type type);
/* The field `size` of a NativeAllocationRegistry, from which objects get their native bytes. */
void heapgraph_builder_add_registry(struct heapgraph_builder *builder, uint32_t object,
                                    uint64_t size);

/* Moves the graph out, not yet measured. The builder is then ready for another. */
bool heapgraph_builder_finish(struct heapgraph_builder *builder, struct heapgraph *graph);
void heapgraph_builder_destroy(struct heapgraph_builder *builder);
