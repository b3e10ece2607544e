#include "heaprules/strongest_paths.h"

/* Reaches an object, unless a stronger path has by the time that its queue is worked off. */
static bool offer(struct strongest_paths *paths, u32_vec *queues, uint32_t object,
                  enum strength strength, uint32_t way, uint32_t inside, struct error *err)
{
    if (strength >= paths->strength[object])
        return true;
    paths->strength[object] = (uint8_t)strength;
    paths->way[object] = way;
    paths->inside[object] = inside;
    return vec_push(&queues[strength], object, err);
}

static bool expand(struct strongest_paths *paths, const struct strengths *rules, u32_vec *queues,
                   uint32_t owner, bool is_target, struct error *err)
{
    const struct heapgraph *graph = rules->graph;
    const struct heapgraph_object *object = &graph->objects.at[owner];
    if (!object->reference_count)
        return true;
    enum strength at_best = MAX_OF(paths->strength[owner], strength_of_owner(rules, owner));
    uint32_t inside = paths->inside[owner];
    if (is_target) {
        at_best = MAX_OF(at_best, STRENGTH_INSIDE);
        inside = inside == NONE ? owner : inside;
    }
    bool is_weak = heapgraph_is_weak(graph, object);
    for (uint32_t i = 0; i < object->reference_count; i++) {
        uint32_t reference = object->first_reference + i;
        uint32_t target = heapgraph_follow(graph, reference, is_weak);
        if (target == NONE || paths->strength[target] <= at_best)
            continue;
        enum strength own = strength_of_reference(rules, owner, reference).strength;
        if (!offer(paths, queues, target, MAX_OF(at_best, own), reference, inside, err))
            return false;
    }
    return true;
}

bool strongest_paths_find(struct strongest_paths *paths, const struct strengths *rules,
                          const bool *is_target, struct error *err)
{
    const struct heapgraph *graph = rules->graph;
    size_t count = graph->objects.count;
    *paths = (struct strongest_paths){mem_resize(NULL, count, sizeof(uint8_t), err),
                                      mem_resize(NULL, count, sizeof(uint32_t), err),
                                      mem_resize(NULL, count, sizeof(uint32_t), err)};
    u32_vec queues[STRENGTH_NONE] = {0};
    bool ok = !error_is_set(err);
    for (uint32_t object = 0; ok && object < count; object++) {
        paths->strength[object] = STRENGTH_NONE;
        paths->way[object] = paths->inside[object] = NONE;
        ok = offer(paths, queues, object, strength_of_root(rules, object), NONE, NONE, err);
    }
    for (enum strength strength = 0; strength < STRENGTH_NONE; strength++) {
        u32_vec *queue = &queues[strength];
        for (size_t i = 0; ok && i < queue->count; i++) {
            if (i + 8 < queue->count)
                __builtin_prefetch(&graph->objects.at[queue->at[i + 8]]);
            uint32_t owner = queue->at[i];
            ok = paths->strength[owner] != strength ||
                 expand(paths, rules, queues, owner, is_target[owner], err);
        }
        vec_free(queue);
    }
    return ok;
}

void strongest_paths_destroy(struct strongest_paths *paths)
{
    free(paths->strength);
    free(paths->way);
    free(paths->inside);
}
