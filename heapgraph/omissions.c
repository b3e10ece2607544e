#include "heapgraph/omissions.h"

#include "base/mem.h"

#include <string.h>

enum class_role { ROLE_NONE, ROLE_SOFT_REFERENCE, ROLE_REGISTRY };

/* Android 11 gives no kinds. */
static enum class_role role_of(const struct heapgraph_class *class)
{
    const char *name = class->name ? class->name : "";
    if (class->kind == KIND_SOFT_REFERENCE || strcmp(name, "java.lang.ref.SoftReference") == 0)
        return ROLE_SOFT_REFERENCE;
    return strcmp(name, "libcore.util.NativeAllocationRegistry") == 0 ? ROLE_REGISTRY : ROLE_NONE;
}

/* A referent that is null was still written. */
static bool lists_referent(const struct heapgraph *graph, const struct heapgraph_object *object)
{
    for (uint32_t i = 0; i < object->reference_count; i++)
        if (heapgraph_field_is(graph, graph->fields.at[object->first_reference + i],
                               REFERENT_FIELD))
            return true;
    return false;
}

bool heapgraph_find_omissions(const struct heapgraph *graph, struct heapgraph_omissions *omissions,
                              struct error *err)
{
    enum class_role *roles = mem_new(graph->classes.count, sizeof *roles, err);
    if (!roles)
        return false;
    for (size_t i = 0; i < graph->classes.count; i++)
        roles[i] = role_of(&graph->classes.at[i]);

    bool has_soft = false, has_referent = false, has_registry = false;
    for (size_t i = 0; i < graph->objects.count; i++) {
        const struct heapgraph_object *object = &graph->objects.at[i];
        bool is_soft = roles[object->class] == ROLE_SOFT_REFERENCE;
        has_soft |= is_soft;
        has_referent = has_referent || (is_soft && lists_referent(graph, object));
        has_registry |= roles[object->class] == ROLE_REGISTRY;
    }
    omissions->soft_referents |= has_soft && !has_referent;
    omissions->native_sizes |= has_registry && !graph->native_bytes;
    free(roles);
    return true;
}
