/* Shortest paths and dominators on random graphs, against their definitions. */
#include "check.h"

#include "heapgraph/measure.h"

enum { MAX_OBJECTS = 60, ROUNDS = 3000 };
enum { STRONG_CLASS, WEAK_CLASS };

static void make_graph(struct heapgraph *graph, uint64_t *seed)
{
    struct error err = {0};
    *graph = (struct heapgraph){0};
    bool ok = vec_resize(&graph->classes, 2, &err) && vec_resize(&graph->field_names, 2, &err);
    assert_ok(ok, &err);
    graph->classes.at[WEAK_CLASS].kind = KIND_WEAK_REFERENCE;
    graph->field_names.at[1].name = REFERENT_FIELD;

    /* Edges to near neighbours make the long paths and nested loops that are hard to get right. */
    uint64_t count = 1 + random_below(seed, MAX_OBJECTS), reach = 2 + random_below(seed, count);
    uint64_t most_edges = 2 + random_below(seed, 4);
    for (uint32_t i = 0; i < count; i++) {
        struct heapgraph_object object = {
            .size = (int64_t)random_below(seed, 100),
            .class = random_below(seed, 10) == 0 ? WEAK_CLASS : STRONG_CLASS,
            .first_reference = (uint32_t)graph->targets.count,
            .reference_count = (uint32_t)random_below(seed, most_edges) + (i % 2),
            .root_type = i == 0 || random_below(seed, 40) == 0 ? ROOT_JNI_GLOBAL : NOT_A_ROOT,
        };
        ok = vec_push(&graph->objects, object, &err);
        for (uint32_t k = 0; ok && k < object.reference_count; k++) {
            uint32_t target =
                (uint32_t)((count + i + random_below(seed, reach) - reach / 3) % count);
            ok = vec_push(&graph->targets, random_below(seed, 12) ? target : NONE, &err) &&
                 vec_push(&graph->fields, (uint32_t)random_below(seed, 2), &err);
        }
        assert_ok(ok, &err);
    }
    assert_ok(heapgraph_measure(graph, &err), &err);
}

/* Distances by relaxing edges until nothing changes, as if `removed` were not there. */
static void relax(const struct heapgraph *graph, uint32_t removed, uint32_t *distance)
{
    for (uint32_t i = 0; i < graph->objects.count; i++)
        distance[i] = graph->objects.at[i].root_type != NOT_A_ROOT && i != removed ? 0 : NONE;
    for (bool changed = true; changed;) {
        changed = false;
        for (uint32_t i = 0; i < graph->objects.count; i++) {
            const struct heapgraph_object *object = &graph->objects.at[i];
            for (uint32_t k = 0; distance[i] != NONE && k < object->reference_count; k++) {
                uint32_t target = graph->targets.at[object->first_reference + k];
                bool weak =
                    object->class == WEAK_CLASS && graph->fields.at[object->first_reference + k];
                if (target != NONE && target != removed && !weak &&
                    distance[target] > distance[i] + 1) {
                    distance[target] = distance[i] + 1;
                    changed = true;
                }
            }
        }
    }
}

static bool is_above(const struct heapgraph *graph, uint32_t above, uint32_t object)
{
    while (object != NONE && object != above)
        object = graph->dominator[object];
    return object == above;
}

/* What an object dominates is what becomes unreachable without it. */
static void check_subtree(const struct heapgraph *graph, uint32_t place)
{
    uint32_t object = graph->by_dominator[place], without[MAX_OBJECTS];
    relax(graph, object, without);
    struct heapgraph_size lost = {0};
    for (uint32_t other_place = 0; other_place < graph->reachable_count; other_place++) {
        uint32_t other = graph->by_dominator[other_place];
        bool dominated = without[other] == NONE;
        assert_int_equal(is_above(graph, object, other), dominated);
        assert_int_equal(other_place - place < graph->dominated_count[object], dominated);
        if (dominated)
            heapgraph_size_add(&lost, (struct heapgraph_size){1, graph->objects.at[other].size});
    }
    assert_int_equal(graph->dominated_count[object], lost.count);
    assert_int_equal(graph->dominated_bytes[object], lost.bytes);
}

static void paths_and_dominators_match_their_definitions(void **state)
{
    (void)state;
    uint64_t seed = 1;
    for (int round = 0; round < ROUNDS; round++) {
        struct heapgraph graph;
        make_graph(&graph, &seed);
        uint32_t distance[MAX_OBJECTS];
        relax(&graph, NONE, distance);
        assert_memory_equal(graph.distance, distance, graph.objects.count * sizeof *distance);
        for (uint32_t place = 0; place < graph.reachable_count; place++)
            check_subtree(&graph, place);
        heapgraph_destroy(&graph);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(paths_and_dominators_match_their_definitions),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
