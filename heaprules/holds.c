#include "heaprules/holds.h"

#include "base/buf.h"
#include "heapgraph/index.h"
#include "heaprules/lookup.h"

enum { MAX_LOOP = 64 }; /* steps within which a holder is seen to hang from its own target */

/* The last name that came to an object, and how many have. */
struct hold_visit {
    uint32_t name;
    uint8_t strength, count;
};

struct flow {
    struct holds *holds;
    const struct heapgraph *graph;
    enum strength weakest;
    struct error *err;

    struct map visit_by_object; /* has the objects from which names can flow to a target */
    VEC(struct hold_visit) visits;
    VEC(struct hold_arrival) sources;
};

/* Of the strongest path that ends in this reference, less what lies before its owner. */
static enum strength reference_strength(const struct holds *holds, uint32_t reference)
{
    uint32_t owner = holds->owners[reference];
    enum strength strength = strength_of_reference(&holds->rules, owner, reference).strength;
    strength = MAX_OF(strength, strength_of_owner(&holds->rules, owner));
    return MAX_OF(strength, holds->is_target[owner] ? STRENGTH_INSIDE : STRENGTH_PLATFORM);
}

/* Names also flow through the platform's fields in objects that only the app keeps: a LiveData's
 * observers are known by the app's field for the LiveData. */
static bool passes_names_on(const struct holds *holds, uint32_t reference)
{
    uint32_t owner = holds->owners[reference];
    return strength_of_reference(&holds->rules, owner, reference).is_passage ||
           (holds->paths.strength[owner] == STRENGTH_APP &&
            reference_strength(holds, reference) == STRENGTH_PLATFORM);
}

static uint32_t field_name(struct holds *holds, uint32_t reference, struct error *err)
{
    const struct heapgraph *graph = holds->rules.graph;
    return intern_add_text(&holds->names, lookup_field_name(graph, graph->fields.at[reference]),
                           err);
}

static uint32_t root_name(struct holds *holds, uint32_t root, struct error *err)
{
    struct buf name = {0};
    buf_add_text(&name, root_in_words(&holds->rules, root));
    if (!holds->is_target[root])
        buf_printf(&name, " (%s)", lookup_class_name(holds->rules.graph, root));
    uint32_t index =
        buf_check(&name, err) ? intern_add(&holds->names, buf_bytes(&name), err) : NONE;
    buf_destroy(&name);
    return index;
}

static void add_to_region(struct flow *flow, uint32_t object, u32_vec *region)
{
    uint32_t count = (uint32_t)region->count;
    if (flow->holds->paths.strength[object] <= flow->weakest &&
        map_get_or_add(&flow->visit_by_object, object, count, flow->err) == count)
        (void)vec_push(region, object, flow->err);
}

static void add_referrer(struct flow *flow, uint32_t object, uint32_t reference, u32_vec *region)
{
    struct holds *holds = flow->holds;
    uint32_t owner = holds->owners[reference];
    enum strength strength =
        MAX_OF(holds->paths.strength[owner], reference_strength(holds, reference));
    bool is_weak = heapgraph_is_weak(flow->graph, &flow->graph->objects.at[owner]);
    if (strength > flow->weakest || heapgraph_follow(flow->graph, reference, is_weak) == NONE)
        return;
    if (passes_names_on(holds, reference)) {
        add_to_region(flow, owner, region);
        return;
    }
    struct hold_arrival source = {
        object, field_name(holds, reference, flow->err), owner, NONE, reference, strength};
    (void)vec_push(&flow->sources, source, flow->err);
}

/* Walks back from the targets as far as the holders. */
static bool find_sources(struct flow *flow, const u32_vec *targets)
{
    const struct heapgraph *graph = flow->graph;
    struct heapgraph_index referrers;
    u32_vec region = {0};
    heapgraph_index_init(&referrers, graph->targets.at, graph->targets.count, graph->objects.count,
                         flow->err);
    for (size_t i = 0; i < targets->count; i++)
        add_to_region(flow, targets->at[i], &region);
    for (size_t i = 0; i < region.count && !error_is_set(flow->err); i++) {
        uint32_t object = region.at[i];
        enum strength as_root = strength_of_root(&flow->holds->rules, object);
        if (as_root <= flow->weakest) {
            struct hold_arrival source = {
                object, root_name(flow->holds, object, flow->err), NONE, NONE, NONE, as_root};
            (void)vec_push(&flow->sources, source, flow->err);
        }
        for (uint32_t j = referrers.starts[object]; j < referrers.starts[object + 1]; j++)
            add_referrer(flow, object, referrers.rows[j], &region);
    }
    bool ok = !error_is_set(flow->err) && vec_resize(&flow->visits, region.count, flow->err);
    heapgraph_index_destroy(&referrers);
    vec_free(&region);
    return ok;
}

static void arrive(struct flow *flow, struct hold_arrival arrival)
{
    uint32_t index = map_get(&flow->visit_by_object, arrival.object);
    if (index == NONE || arrival.strength > flow->weakest)
        return;
    struct hold_visit *visit = &flow->visits.at[index];
    if (visit->count == MAX_HOLDERS ||
        (visit->count && visit->name == arrival.name && visit->strength <= arrival.strength))
        return;
    *visit =
        (struct hold_visit){arrival.name, (uint8_t)arrival.strength, (uint8_t)(visit->count + 1)};
    (void)vec_push(&flow->holds->arrivals, arrival, flow->err);
}

static void pass_on(struct flow *flow, uint32_t index)
{
    const struct holds *holds = flow->holds;
    struct hold_arrival from = holds->arrivals.at[index];
    const struct heapgraph_object *owner = &flow->graph->objects.at[from.object];
    bool is_weak = heapgraph_is_weak(flow->graph, owner);
    for (uint32_t i = 0; i < owner->reference_count; i++) {
        uint32_t reference = owner->first_reference + i;
        uint32_t object = heapgraph_follow(flow->graph, reference, is_weak);
        if (object != NONE && passes_names_on(holds, reference))
            arrive(flow, (struct hold_arrival){
                             object, from.name, from.owner, index, reference,
                             MAX_OF(from.strength, reference_strength(holds, reference))});
    }
}

static int compare_sources(const void *a, const void *b)
{
    const struct hold_arrival *x = a, *y = b;
    if (x->strength != y->strength)
        return COMPARE(x->strength, y->strength);
    if (x->name != y->name)
        return COMPARE(x->name, y->name);
    return x->object != y->object ? COMPARE(x->object, y->object)
                                  : COMPARE(x->reference, y->reference);
}

/* One name at a time, the firmest first. */
static bool spread_names(struct flow *flow)
{
    vec_sort(&flow->sources, compare_sources);
    uint32_t passed = 0;
    for (size_t i = 0; i < flow->sources.count && !error_is_set(flow->err); i++) {
        const struct hold_arrival *source = &flow->sources.at[i];
        arrive(flow, *source);
        if (i + 1 == flow->sources.count || source[1].name != source->name)
            while (passed < flow->holds->arrivals.count)
                pass_on(flow, passed++);
    }
    return !error_is_set(flow->err);
}

static uint32_t holder_on_path(const struct holds *holds, uint32_t object)
{
    return holds->paths.way[object] == NONE ? NONE : holds->owners[holds->paths.way[object]];
}

/* A screen's own listener points back at it, and is no reason why it is kept. */
static bool hangs_from_target(const struct holds *holds, const struct hold_arrival *arrival)
{
    uint32_t above = arrival->owner;
    if (above != NONE && holds->paths.inside[above] == arrival->object)
        return true;
    for (int i = 0; i < MAX_LOOP && above != NONE && above != arrival->object; i++)
        above = holds->paths.inside[above] == NONE ? NONE : holder_on_path(holds, above);
    return above == arrival->object;
}

static bool add_hold(struct holds *holds, uint32_t index, struct error *err)
{
    const struct hold_arrival *arrival = &holds->arrivals.at[index];
    struct hold hold = {arrival->object, intern_text(&holds->names, arrival->name),
                        arrival->strength, index};
    return vec_push(&holds->all, hold, err);
}

/* For a target to which every name came by way of itself, as in a list that is linked both ways. */
static bool add_hold_on_path(struct holds *holds, uint32_t target, struct error *err)
{
    uint32_t object = target;
    for (int i = 0; i < MAX_LOOP && holds->paths.way[object] != NONE &&
                    passes_names_on(holds, holds->paths.way[object]);
         i++)
        object = holder_on_path(holds, object);
    uint32_t name = holds->paths.way[object] == NONE
                        ? root_name(holds, object, err)
                        : field_name(holds, holds->paths.way[object], err);
    struct hold_arrival arrival = {target,
                                   name,
                                   holder_on_path(holds, target),
                                   NONE,
                                   holds->paths.way[target],
                                   holds->paths.strength[target]};
    return name != NONE && vec_push(&holds->arrivals, arrival, err) &&
           add_hold(holds, (uint32_t)holds->arrivals.count - 1, err);
}

int hold_compare(const struct hold *a, const struct hold *b)
{
    if (a->strength == b->strength)
        return a->holder == b->holder ? 0 : strcmp(a->holder, b->holder);
    bool both_last = strength_lasts(a->strength) && strength_lasts(b->strength);
    return both_last ? COMPARE(b->strength, a->strength) : COMPARE(a->strength, b->strength);
}

static int compare_holds(const void *a, const void *b)
{
    const struct hold *x = a, *y = b;
    int order = x->target != y->target ? COMPARE(x->target, y->target) : hold_compare(x, y);
    return order ? order : COMPARE(x->arrival, y->arrival);
}

/* A name may have come twice, with different strengths. */
static void drop_repeats(struct holds *holds)
{
    size_t kept = 0;
    for (size_t i = 0; i < holds->all.count; i++) {
        struct hold hold = holds->all.at[i];
        bool is_new = true;
        for (size_t j = kept; j-- > 0 && holds->all.at[j].target == hold.target;)
            is_new &= holds->all.at[j].holder != hold.holder;
        if (is_new)
            holds->all.at[kept++] = hold;
    }
    holds->all.count = kept;
}

static bool gather_holds(struct flow *flow, const u32_vec *targets)
{
    struct holds *holds = flow->holds;
    bool *is_held = mem_new(flow->graph->objects.count, sizeof *is_held, flow->err);
    for (uint32_t i = 0; !error_is_set(flow->err) && i < holds->arrivals.count; i++) {
        const struct hold_arrival *arrival = &holds->arrivals.at[i];
        if (holds->is_target[arrival->object] && !hangs_from_target(holds, arrival))
            is_held[arrival->object] = add_hold(holds, i, flow->err);
    }
    for (size_t i = 0; !error_is_set(flow->err) && i < targets->count; i++)
        if (!is_held[targets->at[i]] && holds->paths.strength[targets->at[i]] <= flow->weakest)
            add_hold_on_path(holds, targets->at[i], flow->err);
    free(is_held);
    vec_sort(&holds->all, compare_holds);
    drop_repeats(holds);
    return !error_is_set(flow->err);
}

bool holds_find(struct holds *holds, const struct heapgraph *graph, const u32_vec *targets,
                enum strength weakest, struct error *err)
{
    *holds = (struct holds){.is_target = mem_new(graph->objects.count, sizeof(bool), err)};
    if (!holds->is_target || !strengths_init(&holds->rules, graph, err))
        return false;
    for (size_t i = 0; i < targets->count; i++)
        holds->is_target[targets->at[i]] = true;
    if (!strongest_paths_find(&holds->paths, &holds->rules, holds->is_target, err))
        return false;

    bool is_any_held = false;
    for (size_t i = 0; i < targets->count; i++)
        is_any_held |= holds->paths.strength[targets->at[i]] <= weakest;
    if (!is_any_held)
        return true;
    struct flow flow = {holds, graph, weakest, err};
    holds->owners = heapgraph_owners(graph, err);
    bool ok = holds->owners && find_sources(&flow, targets) && spread_names(&flow) &&
              gather_holds(&flow, targets);
    map_destroy(&flow.visit_by_object);
    vec_free(&flow.visits);
    vec_free(&flow.sources);
    return ok;
}

void holds_destroy(struct holds *holds)
{
    vec_free(&holds->all);
    strongest_paths_destroy(&holds->paths);
    strengths_destroy(&holds->rules);
    free(holds->is_target);
    free(holds->owners);
    vec_free(&holds->arrivals);
    intern_destroy(&holds->names);
}

uint32_t holds_trace(const struct holds *holds, const struct hold *hold, u32_vec *references,
                     struct error *err)
{
    references->count = 0;
    const struct hold_arrival *arrival = &holds->arrivals.at[hold->arrival];
    while (arrival->reference != NONE && vec_push(references, arrival->reference, err) &&
           arrival->previous != NONE)
        arrival = &holds->arrivals.at[arrival->previous];
    uint32_t root = arrival->owner == NONE ? arrival->object : arrival->owner;
    while (arrival->owner != NONE && holds->paths.way[root] != NONE &&
           vec_push(references, holds->paths.way[root], err))
        root = holder_on_path(holds, root);
    for (size_t i = 0, j = references->count; i + 1 < j; i++, j--) {
        uint32_t swapped = references->at[i];
        references->at[i] = references->at[j - 1];
        references->at[j - 1] = swapped;
    }
    return error_is_set(err) ? NONE : root;
}
