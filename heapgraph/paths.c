/* Reachability, by one breadth-first search. The order decides which of two equal paths an object
 * gets, and so the shape of the flame graph. It is Perfetto's: roots by class name and then by
 * index, and each object's targets by index. */
#include "heapgraph/measure.h"

#include <string.h>

struct root {
    const char *class_name;
    uint32_t object;
};

static int compare_roots(const void *a, const void *b)
{
    const struct root *one = a, *other = b;
    const char *name = one->class_name, *other_name = other->class_name;
    int order =
        name && other_name && name != other_name ? strcmp(name, other_name) : !!name - !!other_name;
    return order ? order : COMPARE(one->object, other->object);
}

static int compare_indexes(const void *a, const void *b)
{
    return COMPARE(*(const uint32_t *)a, *(const uint32_t *)b);
}

/* Most runs are short, and the long ones are often in order already. */
static void sort_indexes(uint32_t *indexes, size_t count)
{
    for (size_t i = 1; i < count; i++) {
        uint32_t index = indexes[i];
        if (index > indexes[i - 1])
            continue;
        if (count > 32) {
            qsort(indexes, count, sizeof *indexes, compare_indexes);
            return;
        }
        size_t place = i;
        for (; place > 0 && indexes[place - 1] > index; place--)
            indexes[place] = indexes[place - 1];
        indexes[place] = index;
    }
}

static void discover(struct heapgraph *graph, uint32_t object, uint32_t holder, uint32_t field)
{
    graph->distance[object] = holder == NONE ? 0 : graph->distance[holder] + 1;
    graph->holder[object] = holder;
    graph->holder_field[object] = field;
    graph->by_distance[graph->reachable_count++] = object;
}

static bool discover_roots(struct heapgraph *graph, struct error *err)
{
    VEC(struct root) roots = {0};
    bool ok = true;
    for (uint32_t i = 0; ok && i < graph->objects.count; i++) {
        const struct heapgraph_object *object = &graph->objects.at[i];
        graph->distance[i] = graph->holder[i] = graph->holder_field[i] = NONE;
        if (object->root_type != NOT_A_ROOT)
            ok = vec_push(&roots, ((struct root){graph->classes.at[object->class].name, i}), err);
    }
    vec_sort(&roots, compare_roots);
    for (size_t i = 0; i < roots.count; i++)
        discover(graph, roots.at[i].object, NONE, NONE);
    vec_free(&roots);
    return ok;
}

bool heapgraph_find_paths(struct heapgraph *graph, struct error *err)
{
    size_t count = graph->objects.count;
    heapgraph_forget_measures(graph);
    graph->by_distance = mem_resize(NULL, count, sizeof(uint32_t), err);
    graph->distance = mem_resize(NULL, count, sizeof(uint32_t), err);
    graph->holder = mem_resize(NULL, count, sizeof(uint32_t), err);
    graph->holder_field = mem_resize(NULL, count, sizeof(uint32_t), err);
    if (error_is_set(err) || !discover_roots(graph, err))
        return false;

    for (uint32_t head = 0; head < graph->reachable_count; head++) {
        if (head + 8 < graph->reachable_count) {
            const struct heapgraph_object *soon = &graph->objects.at[graph->by_distance[head + 4]];
            __builtin_prefetch(&graph->objects.at[graph->by_distance[head + 8]]);
            if (soon->reference_count)
                __builtin_prefetch(&graph->targets.at[soon->first_reference]);
        }
        uint32_t holder = graph->by_distance[head], first_new = graph->reachable_count;
        const struct heapgraph_object *object = &graph->objects.at[holder];
        bool is_weak = heapgraph_is_weak(graph, object);
        for (uint32_t i = 0; i < object->reference_count; i++) {
            uint32_t reference = object->first_reference + i;
            uint32_t target = heapgraph_follow(graph, reference, is_weak);
            if (target != NONE && graph->distance[target] == NONE)
                discover(graph, target, holder, graph->fields.at[reference]);
        }
        sort_indexes(graph->by_distance + first_new, graph->reachable_count - first_new);
    }
    return true;
}
