#include "ingest/java/graph.h"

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

bool graph_measure(struct graph *graph, struct error *err)
{
    return graph_find_paths(graph, err) && graph_find_dominators(graph, err);
}

void graph_destroy(struct graph *graph)
{
    vec_free(&graph->objects);
    vec_free(&graph->targets);
    vec_free(&graph->fields);
    vec_free(&graph->field_names);
    vec_free(&graph->bitmaps);
    vec_free(&graph->classes);
    free(graph->native_bytes);
    free(graph->by_distance);
    free(graph->by_dominator);
    free(graph->distance);
    free(graph->holder);
    free(graph->holder_field);
    free(graph->dominator);
    free(graph->dominated_count);
    free(graph->dominated_bytes);
    free(graph->dominated_native_bytes);
    *graph = (struct graph){0};
}
