#include "heaprules/owners.h"

#include "heapgraph/field_paths.h"
#include "heaprules/lookup.h"
#include "heaprules/names.h"

#include <stdio.h>

/* The first indexes among the names. */
enum { BY_PLATFORM, BY_SEVERAL, BY_LOCALS, FIRST_NAMED };

struct charging {
    struct owners *owners;
    const struct heapgraph *graph;
    struct field_paths paths;
    uint32_t *by_class, *by_field; /* the owner that each stands for, or NONE */
    uint32_t *places;              /* by object: in `by_dominator` */
    bool *is_contested;            /* by object */
};

struct bytes owner_of_class(const char *name)
{
    bool passes_on = class_author(name) == AUTHOR_PLATFORM || class_is_container(name) ||
                     class_is_wrapper(name) || class_is_anonymous(name);
    if (passes_on)
        return bytes_of_text("");
    return class_is_statics(name) ? class_of_statics(name) : bytes_of_text(name);
}

bool field_is_owner(const char *name)
{
    char class[256];
    snprintf(class, sizeof class, "%.*s", (int)field_class(name).size, name);
    return owner_of_class(class).size && !field_is_outer(name);
}

static bool name_owners(struct charging *charging, struct error *err)
{
    const struct heapgraph *graph = charging->graph;
    struct intern *names = &charging->owners->names;
    intern_add_text(names, OWNER_PLATFORM, err);
    intern_add_text(names, OWNER_SHARED, err);
    intern_add_text(names, OWNER_LOCALS, err);
    for (uint32_t i = 0; i < graph->classes.count; i++) {
        const char *class = i < heapgraph_stand_in(graph) ? graph->classes.at[i].name : NULL;
        struct bytes name = owner_of_class(class ? class : "");
        charging->by_class[i] = name.size ? intern_add(names, name, err) : NONE;
    }
    for (uint32_t i = 0; i < graph->field_names.count; i++) {
        const char *name = lookup_field_name(graph, i);
        charging->by_field[i] = field_is_owner(name) ? intern_add_text(names, name, err) : NONE;
    }
    return !error_is_set(err) && vec_resize(&charging->owners->sizes, intern_count(names), err);
}

/* In whose name an object holds what no field of an owner's leads to. */
static inline uint32_t owner_inside(const struct charging *charging, uint32_t object)
{
    uint32_t owner = charging->by_class[charging->graph->objects.at[object].class];
    return owner != NONE ? owner : charging->owners->by_object[object];
}

static inline uint32_t owner_through(const struct charging *charging, uint32_t holder,
                                     uint32_t field)
{
    uint32_t owner = field == NONE ? NONE : charging->by_field[field];
    return owner != NONE ? owner : owner_inside(charging, holder);
}

static uint32_t owner_by_path(const struct charging *charging, uint32_t object)
{
    uint32_t holder = charging->paths.holder[object];
    if (holder != NONE)
        return owner_through(charging, holder, charging->paths.holder_field[object]);
    return heapgraph_is_on_stack(charging->graph, object) ? BY_LOCALS : BY_PLATFORM;
}

/* A reference back up to what dominates its owner keeps nothing, and a local variable soon ends. */
static void find_contested(struct charging *charging)
{
    const struct heapgraph *graph = charging->graph;
    const uint32_t *by_object = charging->owners->by_object, *places = charging->places;
    for (uint32_t holder = 0; holder < graph->objects.count; holder++) {
        const struct heapgraph_object *object = &graph->objects.at[holder];
        if (by_object[holder] == NONE)
            continue;
        bool is_weak = heapgraph_is_weak(graph, object);
        for (uint32_t i = 0; i < object->reference_count; i++) {
            uint32_t reference = object->first_reference + i;
            uint32_t target = heapgraph_follow(graph, reference, is_weak);
            if (target == NONE || by_object[target] == NONE)
                continue;
            uint32_t owner = owner_through(charging, holder, graph->fields.at[reference]);
            if (owner != by_object[target] && owner != BY_LOCALS &&
                places[holder] - places[target] >= graph->dominated_count[target])
                charging->is_contested[target] = true;
        }
    }
}

static uint32_t settle(const struct charging *charging, uint32_t object)
{
    const struct heapgraph *graph = charging->graph;
    uint32_t owner = owner_by_path(charging, object), dominator = graph->dominator[object];
    if (charging->is_contested[object]) {
        owner = dominator == NONE ? NONE : owner_inside(charging, dominator);
        owner = owner != NONE && owner >= FIRST_NAMED ? owner : BY_SEVERAL;
    }
    uint32_t own_class = charging->by_class[graph->objects.at[object].class];
    return owner < FIRST_NAMED && own_class != NONE ? own_class : owner;
}

static void charge(struct charging *charging)
{
    const struct heapgraph *graph = charging->graph;
    struct owners *owners = charging->owners;
    memset(owners->by_object, 0xff, graph->objects.count * sizeof *owners->by_object);
    for (uint32_t i = 0; i < graph->reachable_count; i++) {
        heapgraph_prefetch(graph, charging->paths.order, i, charging->paths.holder);
        uint32_t object = charging->paths.order[i];
        owners->by_object[object] = owner_by_path(charging, object);
        charging->places[graph->by_dominator[i]] = i;
    }
    find_contested(charging);
    for (uint32_t i = 0; i < graph->reachable_count; i++) {
        heapgraph_prefetch(graph, charging->paths.order, i, charging->paths.holder);
        uint32_t object = charging->paths.order[i];
        int64_t size = graph->objects.at[object].size;
        owners->by_object[object] = settle(charging, object);
        heapgraph_size_add(&owners->sizes.at[owners->by_object[object]],
                           (struct heapgraph_size){size >= 0, MAX_OF(size, 0),
                                                   heapgraph_native_bytes(graph, object)});
    }
}

bool owners_find(struct owners *owners, const struct heapgraph *graph, struct error *err)
{
    size_t count = graph->objects.count;
    *owners = (struct owners){.by_object = mem_new(count, sizeof(uint32_t), err)};
    struct charging charging = {owners,
                                graph,
                                .by_class = mem_new(graph->classes.count, sizeof(uint32_t), err),
                                .by_field =
                                    mem_new(graph->field_names.count, sizeof(uint32_t), err),
                                .places = mem_new(count, sizeof(uint32_t), err),
                                .is_contested = mem_new(count, sizeof(bool), err)};
    if (field_paths_find(&charging.paths, graph, err) && name_owners(&charging, err))
        charge(&charging);
    field_paths_destroy(&charging.paths);
    free(charging.by_class);
    free(charging.by_field);
    free(charging.places);
    free(charging.is_contested);
    return !error_is_set(err);
}

void owners_destroy(struct owners *owners)
{
    intern_destroy(&owners->names);
    vec_free(&owners->sizes);
    free(owners->by_object);
}
