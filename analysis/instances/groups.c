#include "analysis/instances/groups.h"

#include "heaprules/lookup.h"

/* An instance leads to more if it dominates at most this many objects, and the other retains this
 * many times as much. */
enum { SMALL_COUNT = 64, MUCH_MORE = 8 };

struct group_total {
    uint32_t first_hold, place; /* of the first instance: in `holds.all`, and in `by_dominator` */
    int64_t count, bytes;
    struct heapgraph_retained retained;
};

struct group_search {
    const struct heapgraph *graph;
    struct error *err;
    struct lifecycles lifecycles;
    struct holds holds;
    uint32_t *first_hold; /* by object, for those that have any */
    VEC(struct group_total) totals;
};

static bool list_instances(u32_vec *instances, const struct heapgraph *graph,
                           const struct holders *holders, struct error *err)
{
    struct intern names = {0};
    for (size_t i = 0; i < holders->classes.count; i++)
        intern_add_text(&names, holders->classes.at[i].name, err);
    bool *matches = mem_new(graph->classes.count, sizeof *matches, err);
    for (size_t i = 0; matches && i < heapgraph_stand_in(graph); i++)
        matches[i] = intern_find(&names, bytes_of_text(graph->classes.at[i].name)) != NONE;
    for (uint32_t i = 0; matches && !error_is_set(err) && i < graph->objects.count; i++)
        if (matches[graph->objects.at[i].class] && graph->distance[i] != NONE)
            (void)vec_push(instances, i, err);
    free(matches);
    intern_destroy(&names);
    return !error_is_set(err);
}

/* The next holder of the same instance that is worth telling, or NULL. */
static const struct hold *next_hold(const struct holds *holds, const struct hold *first,
                                    const struct hold *hold)
{
    const struct hold *end = holds->all.at + holds->all.count;
    while (++hold < end && hold->target == first->target)
        if (hold->strength != STRENGTH_STACK || !strength_lasts(first->strength))
            return hold;
    return NULL;
}

static uint64_t group_key(const struct group_search *grouping, const struct hold *first)
{
    uint64_t key = hash_mix((uintptr_t)lookup_class_name(grouping->graph, first->target)) +
                   lifecycles_judge(&grouping->lifecycles, first->target).liveness;
    for (const struct hold *hold = first; hold; hold = next_hold(&grouping->holds, first, hold))
        key = hash_mix(hash_mix(key + (uintptr_t)hold->holder) +
                       MAX_OF(hold->strength, STRENGTH_APP));
    return key;
}

static int64_t retained_of(const struct group_total *total)
{
    return total->retained.size.bytes + total->retained.size.native_bytes;
}

static int compare_group_totals(const void *a, const void *b)
{
    const struct group_total *x = a, *y = b;
    if (retained_of(x) != retained_of(y))
        return COMPARE(retained_of(y), retained_of(x));
    return x->count != y->count ? COMPARE(y->count, x->count) : COMPARE(x->place, y->place);
}

static bool add_up(struct group_search *grouping)
{
    const struct heapgraph *graph = grouping->graph;
    const struct holds *holds = &grouping->holds;
    struct map total_by_key = {0};
    grouping->first_hold = mem_new(graph->objects.count, sizeof(uint32_t), grouping->err);
    if (!grouping->first_hold)
        return false;
    for (uint32_t i = (uint32_t)holds->all.count; i-- > 0;)
        grouping->first_hold[holds->all.at[i].target] = i;
    for (uint32_t place = 0;
         holds->all.count && place < graph->reachable_count && !error_is_set(grouping->err);
         place++) {
        uint32_t object = graph->by_dominator[place], first = grouping->first_hold[object];
        if (holds->all.at[first].target != object)
            continue;
        uint32_t count = (uint32_t)grouping->totals.count;
        uint32_t index = map_get_or_add(&total_by_key, group_key(grouping, &holds->all.at[first]),
                                        count, grouping->err);
        if (index == NONE ||
            (index == count &&
             !vec_push(&grouping->totals, ((struct group_total){first, place}), grouping->err)))
            break;
        struct group_total *total = &grouping->totals.at[index];
        total->count++;
        total->bytes += graph->objects.at[object].size;
        heapgraph_retained_add(&total->retained, graph, place);
    }
    map_destroy(&total_by_key);
    vec_sort(&grouping->totals, compare_group_totals);
    return !error_is_set(grouping->err);
}

static int64_t retained_by(const struct heapgraph *graph, uint32_t object)
{
    struct heapgraph_size size = heapgraph_dominated(graph, object);
    return size.bytes + size.native_bytes;
}

/* Anything may point at the Application. This is about what is dead, or captured. */
static void find_what_it_leads_to(const struct group_search *grouping, struct instance_group *group,
                                  uint32_t place, struct intern *texts)
{
    const struct heapgraph *graph = grouping->graph;
    uint32_t instance = graph->by_dominator[place], count = graph->dominated_count[instance];
    int64_t least = retained_by(graph, instance) * MUCH_MORE;
    for (uint32_t i = 0; count <= SMALL_COUNT && i < count; i++) {
        uint32_t owner = graph->by_dominator[place + i];
        const struct heapgraph_object *object = &graph->objects.at[owner];
        for (uint32_t j = 0; j < object->reference_count; j++) {
            uint32_t reference = object->first_reference + j;
            uint32_t target = heapgraph_follow(graph, reference, heapgraph_is_weak(graph, object));
            if (target == NONE)
                continue;
            struct fate fate = lifecycles_judge(&grouping->lifecycles, target);
            struct reference_traits traits =
                strength_of_reference(&grouping->holds.rules, owner, reference);
            bool is_dead = fate.liveness == LIVENESS_DEAD;
            bool is_captured = fate.liveness == LIVENESS_UNKNOWN && traits.is_passage;
            if ((!is_dead && !is_captured) || traits.strength == STRENGTH_LOOSE ||
                retained_by(graph, fate.subject) <= least)
                continue;
            least = group->leads_to.retained = retained_by(graph, fate.subject);
            group->leads_to.class =
                intern_keep(texts, lookup_class_name(graph, fate.subject), grouping->err);
            group->leads_to.is_dead = is_dead;
        }
    }
}

static bool add_group(struct instance_groups *groups, const struct group_search *grouping,
                      const struct group_total *total)
{
    struct error *err = grouping->err;
    const struct hold *first = &grouping->holds.all.at[total->first_hold];
    struct instance_group blank = {
        intern_keep(&groups->texts, lookup_class_name(grouping->graph, first->target), err),
        lifecycles_judge(&grouping->lifecycles, first->target).liveness, total->count, total->bytes,
        retained_of(total)};
    if (!vec_push(&groups->all, blank, err))
        return false;
    struct instance_group *group = &vec_last(&groups->all);
    for (const struct hold *hold = first; hold; hold = next_hold(&grouping->holds, first, hold))
        if (!marked_paths_add(&group->paths, &grouping->holds, hold, &grouping->lifecycles, false,
                              &groups->texts, err))
            return false;
    find_what_it_leads_to(grouping, group, total->place, &groups->texts);
    return !error_is_set(err);
}

bool instance_groups_find(struct instance_groups *groups, const struct heapgraph *graph,
                          const struct holders *holders, size_t limit, struct error *err)
{
    *groups = (struct instance_groups){0};
    struct group_search grouping = {graph, err};
    u32_vec instances = {0};
    bool ok = list_instances(&instances, graph, holders, err) &&
              lifecycles_init(&grouping.lifecycles, graph, err) &&
              holds_find(&grouping.holds, graph, &instances, STRENGTH_LOOSE, err) &&
              add_up(&grouping);
    for (size_t i = 0; ok && i < grouping.totals.count; i++) {
        if (i < limit) {
            ok = add_group(groups, &grouping, &grouping.totals.at[i]);
        } else {
            groups->omitted_groups++;
            groups->omitted_count += grouping.totals.at[i].count;
        }
    }
    vec_free(&instances);
    lifecycles_destroy(&grouping.lifecycles);
    holds_destroy(&grouping.holds);
    free(grouping.first_hold);
    vec_free(&grouping.totals);
    return ok;
}

void instance_groups_destroy(struct instance_groups *groups)
{
    for (size_t i = 0; i < groups->all.count; i++)
        marked_paths_destroy(&groups->all.at[i].paths);
    vec_free(&groups->all);
    intern_destroy(&groups->texts);
}
