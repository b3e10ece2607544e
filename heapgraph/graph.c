#include "heapgraph/graph.h"

#include <string.h>

const char *const class_kind_names[CLASS_KINDS] = {
    "KIND_UNKNOWN",
    "KIND_NORMAL",
    "KIND_NOREFERENCES",
    "KIND_STRING",
    "KIND_ARRAY",
    "KIND_CLASS",
    "KIND_CLASSLOADER",
    "KIND_DEXCACHE",
    "KIND_SOFT_REFERENCE",
    "KIND_WEAK_REFERENCE",
    "KIND_FINALIZER_REFERENCE",
    "KIND_PHANTOM_REFERENCE",
};

const char *const root_type_names[NOT_A_ROOT + 1] = {
    "ROOT_UNKNOWN",           "ROOT_JNI_GLOBAL",      "ROOT_JNI_LOCAL",    "ROOT_JAVA_FRAME",
    "ROOT_NATIVE_STACK",      "ROOT_STICKY_CLASS",    "ROOT_THREAD_BLOCK", "ROOT_MONITOR_USED",
    "ROOT_THREAD_OBJECT",     "ROOT_INTERNED_STRING", "ROOT_FINALIZING",   "ROOT_DEBUGGER",
    "ROOT_REFERENCE_CLEANUP", "ROOT_VM_INTERNAL",     "ROOT_JNI_MONITOR",
};

const char *const heap_type_names[HEAP_TYPES] = {NULL, "HEAP_TYPE_APP", "HEAP_TYPE_ZYGOTE",
                                                 "HEAP_TYPE_BOOT_IMAGE"};

void heapgraph_forget_measures(struct heapgraph *graph)
{
    free(graph->by_distance);
    free(graph->by_dominator);
    free(graph->distance);
    free(graph->holder);
    free(graph->holder_field);
    free(graph->dominator);
    free(graph->dominated_count);
    free(graph->dominated_bytes);
    free(graph->dominated_native_bytes);
    memset(&graph->reachable_count, 0, sizeof *graph - offsetof(struct heapgraph, reachable_count));
}

void heapgraph_destroy(struct heapgraph *graph)
{
    heapgraph_forget_measures(graph);
    vec_free(&graph->objects);
    vec_free(&graph->targets);
    vec_free(&graph->fields);
    vec_free(&graph->field_names);
    vec_free(&graph->classes);
    free(graph->native_bytes);
    graph->native_bytes = NULL;

    struct heapgraph_values *values = &graph->values;
    free(values->data);
    free(values->runs);
    free(values->layouts);
    vec_free(&values->fields);
    map_destroy(&values->thread_by_root);
    *values = (struct heapgraph_values){0};
}

bool heapgraph_field_is(const struct heapgraph *graph, uint32_t field, const char *name)
{
    const char *own = field == NONE ? NULL : graph->field_names.at[field].name;
    return own && strcmp(own, name) == 0;
}

uint32_t heapgraph_get(const struct heapgraph *graph, uint32_t object, const char *field_name)
{
    const struct heapgraph_object *owner = object == NONE ? NULL : &graph->objects.at[object];
    for (uint32_t i = 0; owner && i < owner->reference_count; i++)
        if (heapgraph_field_is(graph, graph->fields.at[owner->first_reference + i], field_name))
            return graph->targets.at[owner->first_reference + i];
    return NONE;
}

uint32_t *heapgraph_owners(const struct heapgraph *graph, struct error *err)
{
    uint32_t *owners = mem_new(graph->targets.count, sizeof *owners, err);
    for (uint32_t i = 0; owners && i < graph->objects.count; i++) {
        const struct heapgraph_object object = graph->objects.at[i];
        for (uint32_t k = 0; k < object.reference_count; k++)
            owners[object.first_reference + k] = i;
    }
    return owners;
}

uint32_t *heapgraph_depths(const struct heapgraph *graph, struct error *err)
{
    uint32_t *depths = mem_new(graph->objects.count, sizeof *depths, err);
    for (uint32_t place = 0; depths && place < graph->reachable_count; place++) {
        uint32_t object = graph->by_dominator[place], above = graph->dominator[object];
        depths[object] = above == NONE ? 1 : depths[above] + 1;
    }
    return depths;
}

bool heapgraph_references_add_up(const struct heapgraph *graph)
{
    uint64_t total = 0;
    for (size_t i = 0; i < graph->objects.count; i++) {
        const struct heapgraph_object *object = &graph->objects.at[i];
        total += object->reference_count;
        if ((uint64_t)object->first_reference + object->reference_count > graph->targets.count)
            return false;
    }
    return total == graph->targets.count;
}
