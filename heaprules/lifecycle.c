#include "heaprules/lifecycle.h"

#include "heapgraph/values.h"
#include "heaprules/lookup.h"
#include "heaprules/names.h"

#define WATCHER "leakcanary.KeyedWeakReference"

enum { MAX_CONTEXTS = 32, MAX_OWNER_DISTANCE = 64 };

/* Enters a collection's elements, and its keys, which do no harm. `seen` has the parts of every
 * collection so far. */
static bool read_collection(struct lifecycles *lifecycles, uint32_t list, uint32_t collection,
                            struct map *seen, struct error *err)
{
    const struct heapgraph *graph = lifecycles->graph;
    const char *member = lifecycle_lists[list].member;
    u32_vec parts = {0};
    bool ok = vec_push(&parts, collection, err);
    while (ok && parts.count) {
        const struct heapgraph_object *part = &graph->objects.at[parts.at[--parts.count]];
        for (uint32_t i = 0; ok && i < part->reference_count; i++) {
            uint32_t object = graph->targets.at[part->first_reference + i];
            if (object == NONE || map_get(seen, object) != NONE)
                continue;
            if (class_is_container(lookup_class_name(graph, object))) {
                ok = map_set(seen, object, true, err) && vec_push(&parts, object, err);
                continue;
            }
            object = member ? lookup_target(graph, object, member) : object;
            ok = object == NONE || map_set(&lifecycles->listed, object, list, err);
        }
    }
    vec_free(&parts);
    return ok;
}

static bool read_keeper(struct lifecycles *lifecycles, const char *class, uint32_t keeper,
                        struct map *seen, struct error *err)
{
    for (uint32_t list = 0; list < LIFECYCLE_LISTS; list++) {
        if (strcmp(lifecycle_lists[list].keeper, class) != 0)
            continue;
        uint32_t collection = lookup_target(lifecycles->graph, keeper, lifecycle_lists[list].field);
        if (collection == NONE ||
            !class_is_container(lookup_class_name(lifecycles->graph, collection)))
            lifecycles->is_list_read[list] = false;
        else if (read_collection(lifecycles, list, collection, seen, err))
            lifecycles->is_android |= list == 0;
    }
    return !error_is_set(err);
}

static bool read_watcher(struct lifecycles *lifecycles, uint32_t watcher, struct error *err)
{
    struct heapgraph_value since =
        heapgraph_value(lifecycles->graph, watcher, WATCHER ".retainedUptimeMillis");
    uint32_t object = lookup_target(lifecycles->graph, watcher, REFERENT_FIELD);
    return since.type == VALUE_NONE || since.integer == -1 || object == NONE ||
           map_set(&lifecycles->watched, object, true, err);
}

static bool read_lists(struct lifecycles *lifecycles, struct error *err)
{
    const struct heapgraph *graph = lifecycles->graph;
    const char *classes[LIFECYCLE_LISTS + 1] = {[LIFECYCLE_LISTS] = WATCHER};
    for (size_t list = 0; list < LIFECYCLE_LISTS; list++) {
        classes[list] = lifecycle_lists[list].keeper;
        lifecycles->is_list_read[list] = lookup_has_class(graph, classes[list]);
    }
    struct map seen = {0};
    uint32_t *families = lookup_families(graph, classes, COUNT_OF(classes), err);
    bool ok = families != NULL;
    for (uint32_t object = 0; ok && object < graph->objects.count; object++) {
        uint32_t family = families[graph->objects.at[object].class];
        if (family != NONE)
            ok = family == LIFECYCLE_LISTS
                     ? read_watcher(lifecycles, object, err)
                     : read_keeper(lifecycles, classes[family], object, &seen, err);
    }
    free(families);
    map_destroy(&seen);
    return ok;
}

bool lifecycles_init(struct lifecycles *lifecycles, const struct heapgraph *graph,
                     struct error *err)
{
    *lifecycles = (struct lifecycles){graph};
    if (!lookup_has_class(graph, lifecycle_lists[0].keeper))
        return true;
    const char **classes = mem_new(lifecycle_rule_count, sizeof *classes, err);
    lifecycles->constants = mem_new(lifecycle_rule_count, sizeof(uint32_t), err);
    for (size_t i = 0; !error_is_set(err) && i < lifecycle_rule_count; i++) {
        const char *constant = lifecycle_rules[i].tests[0].constant;
        classes[i] = lifecycle_rules[i].class;
        lifecycles->constants[i] = constant ? lookup_static(graph, constant) : NONE;
    }
    if (!error_is_set(err))
        lifecycles->first_rule = lookup_families(graph, classes, lifecycle_rule_count, err);
    free((void *)classes);
    return !error_is_set(err) && read_lists(lifecycles, err);
}

void lifecycles_destroy(struct lifecycles *lifecycles)
{
    free(lifecycles->first_rule);
    free(lifecycles->constants);
    map_destroy(&lifecycles->listed);
    map_destroy(&lifecycles->watched);
}

static uint32_t first_rule(const struct lifecycles *lifecycles, uint32_t object)
{
    return lifecycles->first_rule[lifecycles->graph->objects.at[object].class];
}

static bool is_unlisted(const struct lifecycles *lifecycles, const char *class, uint32_t object)
{
    for (size_t list = 0; list < LIFECYCLE_LISTS; list++)
        if (strcmp(lifecycle_lists[list].class, class) == 0)
            return lifecycles->is_list_read[list] && map_get(&lifecycles->listed, object) == NONE;
    return false;
}

static bool has_live_owner(const struct lifecycles *lifecycles, uint32_t object)
{
    for (int i = 0; i < MAX_OWNER_DISTANCE && (object = lifecycles->graph->holder[object]) != NONE;
         i++)
        if (map_get(&lifecycles->listed, object) != NONE)
            return true;
    return false;
}

static bool field_passes(const struct heapgraph *graph, const struct lifecycle_test *test,
                         uint32_t constant, uint32_t object)
{
    size_t last = 0;
    while (last + 1 < COUNT_OF(test->fields) && test->fields[last + 1])
        object = lookup_target(graph, object, test->fields[last++]);
    if (test->kind == TEST_IS_TRUE || test->kind == TEST_IS_FALSE) {
        struct heapgraph_value value = heapgraph_value(graph, object, test->fields[last]);
        return value.type != VALUE_NONE && (value.integer != 0) == (test->kind == TEST_IS_TRUE);
    }
    uint32_t reference = lookup_reference(graph, object, test->fields[last]);
    if (reference == NONE || graph->targets.at[reference] == NONE)
        return reference != NONE && test->kind == TEST_IS_NULL;
    return test->kind == TEST_IS_SET ||
           (test->kind == TEST_IS_CONSTANT && graph->targets.at[reference] == constant);
}

static bool test_passes(const struct lifecycles *lifecycles, uint32_t rule,
                        const struct lifecycle_test *test, uint32_t object)
{
    switch (test->kind) {
    case TEST_NONE:
        return true;
    case TEST_IS_LISTED:
        return map_get(&lifecycles->listed, object) != NONE;
    case TEST_IS_UNLISTED:
        return is_unlisted(lifecycles, lifecycle_rules[rule].class, object);
    case TEST_IS_NOT_THE_APPS:
        return class_author(lookup_class_name(lifecycles->graph, object)) != AUTHOR_APP;
    case TEST_HAS_LIVE_OWNER:
        return has_live_owner(lifecycles, object);
    case TEST_CONTEXT_IS_DEAD: /* lifecycles_judge() has tried that */
        return false;
    default:
        return field_passes(lifecycles->graph, test, lifecycles->constants[rule], object);
    }
}

static struct fate apply_rules(const struct lifecycles *lifecycles, uint32_t object)
{
    uint32_t first = first_rule(lifecycles, object);
    for (uint32_t i = first; i < lifecycle_rule_count; i++) {
        const struct lifecycle_rule *rule = &lifecycle_rules[i];
        if (strcmp(rule->class, lifecycle_rules[first].class) != 0)
            break;
        if (test_passes(lifecycles, i, &rule->tests[0], object) &&
            test_passes(lifecycles, i, &rule->tests[1], object))
            return (struct fate){rule->liveness, object, rule->reason};
    }
    return (struct fate){LIVENESS_UNKNOWN, object};
}

/* The reference that leads from an object towards the context that it lives by, or NONE. */
static uint32_t context_reference(const struct lifecycles *lifecycles, uint32_t object)
{
    uint32_t rule = first_rule(lifecycles, object);
    if (rule == NONE || lifecycle_rules[rule].tests[0].kind != TEST_CONTEXT_IS_DEAD)
        return NONE;
    uint32_t reference = lookup_reference(lifecycles->graph, object, lifecycle_context_fields);
    return reference == NONE || lifecycles->graph->targets.at[reference] == NONE ? NONE : reference;
}

struct fate lifecycles_judge(const struct lifecycles *lifecycles, uint32_t object)
{
    if (class_is_statics(lookup_class_name(lifecycles->graph, object)))
        return (struct fate){LIVENESS_ALIVE, object};
    if (!lifecycles->is_android)
        return (struct fate){LIVENESS_UNKNOWN, object};

    uint32_t context = object, reference;
    for (int i = 0;
         i < MAX_CONTEXTS && (reference = context_reference(lifecycles, context)) != NONE; i++)
        context = lifecycles->graph->targets.at[reference];
    struct fate fate = apply_rules(lifecycles, context);
    if (context != object && fate.liveness != LIVENESS_DEAD)
        fate = apply_rules(lifecycles, object);
    if (fate.liveness == LIVENESS_UNKNOWN && map_get(&lifecycles->watched, object) != NONE)
        return (struct fate){LIVENESS_DEAD, object, "LeakCanary expected it to be gone by now"};
    return fate;
}

bool lifecycles_list_dead(const struct lifecycles *lifecycles, u32_vec *dead, struct error *err)
{
    const struct heapgraph *graph = lifecycles->graph;
    for (uint32_t object = 0; lifecycles->is_android && object < graph->objects.count; object++) {
        bool may_be_dead =
            first_rule(lifecycles, object) != NONE ||
            (lifecycles->watched.count && map_get(&lifecycles->watched, object) != NONE);
        if (may_be_dead && graph->distance[object] != NONE &&
            lifecycles_judge(lifecycles, object).liveness == LIVENESS_DEAD &&
            !vec_push(dead, object, err))
            return false;
    }
    return true;
}

bool lifecycles_trace_subject(const struct lifecycles *lifecycles, uint32_t object,
                              u32_vec *references, struct error *err)
{
    uint32_t subject = lifecycles_judge(lifecycles, object).subject;
    while (object != subject && vec_push(references, context_reference(lifecycles, object), err))
        object = lifecycles->graph->targets.at[vec_last(references)];
    return !error_is_set(err);
}
