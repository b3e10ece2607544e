#include "heapgraph/field_paths.h"

#include <string.h>

/* A reference to an object that hangs from a stack, from one that does not. */
struct crossing {
    uint32_t distance, owner, reference;
};

struct repair {
    struct field_paths *paths;
    const struct heapgraph *graph;
    uint64_t *is_local; /* a bit for each object whose path still starts on a stack */
    uint32_t placed;    /* in `order` */
};

static bool is_local(const struct repair *repair, uint32_t object)
{
    return repair->is_local[object / 64] >> object % 64 & 1;
}

static void toggle(struct repair *repair, uint32_t object)
{
    repair->is_local[object / 64] ^= UINT64_C(1) << object % 64;
}

static void place_others(struct repair *repair)
{
    const struct heapgraph *graph = repair->graph;
    for (uint32_t i = 0; i < graph->reachable_count; i++) {
        uint32_t object = graph->by_distance[i], holder = graph->holder[object];
        if (holder == NONE ? heapgraph_is_on_stack(graph, object) : is_local(repair, holder))
            toggle(repair, object);
        else
            repair->paths->order[repair->placed++] = object;
    }
}

/* Its target if that is local and this is a better way to it; or NONE. A soft reference is not. */
static uint32_t local_target(const struct repair *repair, uint32_t reference)
{
    const struct heapgraph *graph = repair->graph;
    uint32_t target = graph->targets.at[reference];
    bool is_better = target != NONE && is_local(repair, target) &&
                     !heapgraph_field_is(graph, graph->fields.at[reference], REFERENT_FIELD);
    return is_better ? target : NONE;
}

static void adopt(struct repair *repair, uint32_t owner, uint32_t reference)
{
    uint32_t object = local_target(repair, reference);
    if (object == NONE)
        return;
    toggle(repair, object);
    repair->paths->holder[object] = owner;
    repair->paths->holder_field[object] = repair->graph->fields.at[reference];
    repair->paths->order[repair->placed++] = object;
}

static int compare_crossings(const void *a, const void *b)
{
    const struct crossing *x = a, *y = b;
    return x->distance != y->distance ? COMPARE(x->distance, y->distance)
                                      : COMPARE(x->reference, y->reference);
}

static void adopt_under(struct repair *repair, uint32_t place)
{
    uint32_t owner = repair->paths->order[place];
    const struct heapgraph_object *object = &repair->graph->objects.at[owner];
    for (uint32_t i = 0; i < object->reference_count; i++)
        adopt(repair, owner, object->first_reference + i);
}

/* A breadth-first search that each crossing joins when it has come as far. */
static bool adopt_locals(struct repair *repair, struct error *err)
{
    const struct heapgraph *graph = repair->graph;
    VEC(struct crossing) crossings = {0};
    for (uint32_t owner = 0; owner < graph->objects.count; owner++) {
        const struct heapgraph_object *object = &graph->objects.at[owner];
        if (graph->distance[owner] == NONE || is_local(repair, owner))
            continue;
        for (uint32_t i = 0; i < object->reference_count; i++) {
            struct crossing crossing = {graph->distance[owner], owner, object->first_reference + i};
            if (local_target(repair, crossing.reference) != NONE)
                (void)vec_push(&crossings, crossing, err);
        }
    }
    vec_sort(&crossings, compare_crossings);
    size_t next = 0;
    for (uint32_t distance = 0, done = repair->placed;
         next < crossings.count || done < repair->placed; distance++) {
        uint32_t end = repair->placed;
        for (; next < crossings.count && crossings.at[next].distance <= distance; next++)
            adopt(repair, crossings.at[next].owner, crossings.at[next].reference);
        while (done < end)
            adopt_under(repair, done++);
    }
    vec_free(&crossings);
    return !error_is_set(err);
}

bool field_paths_find(struct field_paths *paths, const struct heapgraph *graph, struct error *err)
{
    size_t count = graph->objects.count;
    *paths = (struct field_paths){mem_resize(NULL, count, sizeof(uint32_t), err),
                                  mem_resize(NULL, count, sizeof(uint32_t), err),
                                  mem_resize(NULL, count, sizeof(uint32_t), err)};
    struct repair repair = {paths, graph, mem_new(count / 64 + 1, sizeof(uint64_t), err)};
    bool ok = !error_is_set(err);
    if (ok && count) {
        memcpy(paths->holder, graph->holder, count * sizeof(uint32_t));
        memcpy(paths->holder_field, graph->holder_field, count * sizeof(uint32_t));
        place_others(&repair);
        ok = repair.placed == graph->reachable_count || adopt_locals(&repair, err);
    }
    for (uint32_t i = 0; ok && repair.placed < graph->reachable_count; i++)
        if (is_local(&repair, graph->by_distance[i]))
            paths->order[repair.placed++] = graph->by_distance[i];
    free(repair.is_local);
    return ok;
}

void field_paths_destroy(struct field_paths *paths)
{
    free(paths->order);
    free(paths->holder);
    free(paths->holder_field);
}
