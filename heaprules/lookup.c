#include "heaprules/lookup.h"

#include "base/bytes.h"
#include "heaprules/names.h"

enum { MAX_SUPERCLASSES = 256 }; /* ends a circle of them */

const char *lookup_class_name(const struct heapgraph *graph, uint32_t object)
{
    const struct heapgraph_object *found = &graph->objects.at[object];
    const char *name = found->size < 0 ? NULL : graph->classes.at[found->class].name;
    return name ? name : "";
}

const char *lookup_field_name(const struct heapgraph *graph, uint32_t field)
{
    const char *name = field == NONE ? NULL : graph->field_names.at[field].name;
    return name ? name : "";
}

bool lookup_has_class(const struct heapgraph *graph, const char *name)
{
    for (size_t i = 0; i < heapgraph_stand_in(graph); i++)
        if (graph->classes.at[i].name && strcmp(graph->classes.at[i].name, name) == 0)
            return true;
    return false;
}

uint32_t *lookup_families(const struct heapgraph *graph, const char *const *names, size_t count,
                          struct error *err)
{
    const struct heapgraph_class *classes = graph->classes.at;
    uint32_t *families = mem_new(graph->classes.count, sizeof *families, err);
    if (!families)
        return NULL;
    for (size_t class = 0; class < graph->classes.count; class ++) {
        const char *name = class < heapgraph_stand_in(graph) ? classes[class].name : NULL;
        families[class] = NONE;
        for (uint32_t i = 0; name && i < count && families[class] == NONE; i++)
            if (name[0] == names[i][0] && strcmp(name, names[i]) == 0)
                families[class] = i;
    }
    for (size_t class = 0; class < heapgraph_stand_in(graph); class ++) {
        uint32_t above = classes[class].superclass;
        for (int i = 0; i < MAX_SUPERCLASSES && above != NONE && families[class] == NONE; i++) {
            families[class] = families[above];
            above = classes[above].superclass;
        }
    }
    return families;
}

uint32_t lookup_reference(const struct heapgraph *graph, uint32_t object, const char *fields)
{
    if (object == NONE)
        return NONE;
    const struct heapgraph_object *owner = &graph->objects.at[object];
    for (struct bytes rest = bytes_of_text(fields); rest.size;) {
        struct bytes wanted = bytes_cut(&rest, '|');
        for (uint32_t i = 0; i < owner->reference_count; i++) {
            const char *name =
                lookup_field_name(graph, graph->fields.at[owner->first_reference + i]);
            if (strncmp(name, (const char *)wanted.data, wanted.size) == 0 && !name[wanted.size])
                return owner->first_reference + i;
        }
    }
    return NONE;
}

uint32_t lookup_target(const struct heapgraph *graph, uint32_t object, const char *fields)
{
    uint32_t reference = lookup_reference(graph, object, fields);
    return reference == NONE ? NONE : graph->targets.at[reference];
}

uint32_t lookup_static(const struct heapgraph *graph, const char *field)
{
    struct bytes owner = field_class(field);
    for (uint32_t class = 0; class < heapgraph_stand_in(graph); class ++) {
        const char *name = graph->classes.at[class].name;
        if (!name || !bytes_equal(class_of_statics(name), owner))
            continue;
        for (uint32_t object = 0; object < graph->objects.count; object++) {
            bool is_its = graph->objects.at[object].class == class;
            uint32_t target = is_its ? lookup_target(graph, object, field) : NONE;
            if (target != NONE) /* another loader's copy of the class may not be initialized */
                return target;
        }
    }
    return NONE;
}
