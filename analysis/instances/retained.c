#include "analysis/instances/retained.h"

#include "analysis/instances/holders.h"
#include "base/text.h"
#include "heaprules/lookup.h"
#include "heaprules/names.h"

#include <stdio.h>

enum { MAX_SUPERCLASSES = 256 };

static bool names_class(const char *name, const char *class)
{
    char own[512];
    struct bytes statics = class_of_statics(class);
    snprintf(own, sizeof own, "%.*s", (int)statics.size, (const char *)statics.data);
    class = statics.size ? own : class;
    return class_matches(name, class) ||
           (text_starts_with(class, name) && class[strlen(name)] == '.');
}

static bool choose_classes(bool *is_gone, const struct heapgraph *graph, const char *name)
{
    const struct heapgraph_class *classes = graph->classes.at;
    bool any = false;
    for (uint32_t i = 0; i < heapgraph_stand_in(graph); i++)
        any |= is_gone[i] = names_class(name, classes[i].name);
    for (uint32_t i = 0; !strchr(name, '*') && i < heapgraph_stand_in(graph); i++) {
        uint32_t above = classes[i].superclass;
        for (int depth = 0; depth < MAX_SUPERCLASSES && above != NONE && !is_gone[i];
             depth++, above = classes[above].superclass)
            is_gone[i] = is_gone[above] && class_matches(name, classes[above].name);
    }
    return any;
}

struct remaining_walk {
    const struct heapgraph *graph;
    bool *is_class_gone, *is_field_cut, *stays;
    uint32_t *queue, count;
};

static void reach(struct remaining_walk *walk, uint32_t object)
{
    if (object != NONE && !walk->stays[object] &&
        !walk->is_class_gone[walk->graph->objects.at[object].class]) {
        walk->stays[object] = true;
        walk->queue[walk->count++] = object;
    }
}

static void walk_what_remains(struct remaining_walk *walk)
{
    const struct heapgraph *graph = walk->graph;
    for (uint32_t object = 0; object < graph->objects.count; object++)
        if (graph->distance[object] == 0)
            reach(walk, object);
    for (uint32_t done = 0; done < walk->count; done++) {
        const struct heapgraph_object *owner = &graph->objects.at[walk->queue[done]];
        bool is_weak = heapgraph_is_weak(graph, owner);
        for (uint32_t i = 0; i < owner->reference_count; i++) {
            uint32_t reference = owner->first_reference + i, field = graph->fields.at[reference];
            if (field == NONE || !walk->is_field_cut[field])
                reach(walk, heapgraph_follow(graph, reference, is_weak));
        }
    }
}

bool retained_set_find(struct retained_set *set, const struct heapgraph *graph, const char *name,
                       struct error *err)
{
    *set = (struct retained_set){.stays = mem_new(graph->objects.count, sizeof(bool), err)};
    struct remaining_walk walk = {graph, mem_new(graph->classes.count, sizeof(bool), err),
                                  mem_new(graph->field_names.count, sizeof(bool), err), set->stays,
                                  mem_new(graph->objects.count, sizeof(uint32_t), err)};
    if (!error_is_set(err)) {
        bool is_class = set->is_known = choose_classes(walk.is_class_gone, graph, name);
        for (uint32_t i = 0; !is_class && i < graph->field_names.count; i++)
            set->is_known |= walk.is_field_cut[i] =
                class_matches(name, lookup_field_name(graph, i));
        walk_what_remains(&walk);
        for (uint32_t i = 0; i < graph->objects.count; i++)
            if (graph->distance[i] != NONE && !set->stays[i])
                heapgraph_size_add(&set->size,
                                   (struct heapgraph_size){1, MAX_OF(graph->objects.at[i].size, 0),
                                                           heapgraph_native_bytes(graph, i)});
    }
    free(walk.is_class_gone);
    free(walk.is_field_cut);
    free(walk.queue);
    return !error_is_set(err);
}
