#include "analysis/owners/top.h"

#include "heapgraph/values.h"

static bool add_heap(struct top *top, sqlite3 *db, const struct catalog *catalog,
                     const struct heap *heap, const char *dump, struct error *err)
{
    struct span span;
    return span_of_dump(catalog, heap, dump, &span, err) &&
           vec_push(&top->dumps, ((struct heap_at_dump){db, heap, span.to}), err) &&
           owner_list_add(&top->owners, vec_last(&top->dumps), err);
}

bool top_find(struct top *top, sqlite3 *db, const struct catalog *catalog,
              const struct top_query *query, struct error *err)
{
    *top = (struct top){.owners.group = query->group};
    struct heap_choice choice;
    if (!heap_choose(catalog, &query->heaps, &choice, err))
        return false;
    const struct heap *end = NULL, *first = NULL;
    if (choice.heap)
        first = catalog_process_heaps(catalog, choice.heap->upid, &end);
    for (const struct heap *heap = first; heap != end; heap++)
        if (heap->kind != HEAP_ALLOCATIONS && heap_matches(heap, &query->heaps) &&
            !add_heap(top, db, catalog, heap, query->dump, err))
            return false;
    for (size_t i = 0; choice.heap && i < catalog->heaps.count; i++)
        top->had_other_processes |= catalog->heaps.at[i].upid != choice.heap->upid &&
                                    heap_matches(&catalog->heaps.at[i], &query->heaps);
    owner_list_sort(&top->owners);
    if (top->dumps.count)
        return true;
    error_set(err, ERROR_NO_DATA, "the input has no dump of what a heap holds");
    return error_advise(
        err, "For samples and for Java allocations, use 'heaplapse flame --format table'.");
}

bool top_find_waste(struct top *top, struct error *err)
{
    for (size_t i = 0; i < top->dumps.count; i++) {
        struct heap_at_dump at = top->dumps.at[i];
        const struct heapgraph *graph = &top->loaded.graph;
        if (at.heap->kind != HEAP_JAVA)
            continue;
        if (heapgraph_load(&top->loaded, at.db, (uint32_t)at.heap->dumps.at[at.number - 1].id,
                           err) &&
            owners_find(&top->by_object, graph, err))
            waste_find(&top->waste, graph, &top->by_object, err);
        top->knows_copies = heapgraph_has_values(graph);
        if (err->kind == ERROR_NO_DATA)
            error_clear(err);
        break;
    }
    return !error_is_set(err);
}

void top_destroy(struct top *top)
{
    vec_free(&top->dumps);
    owner_list_destroy(&top->owners);
    vec_free(&top->waste);
    loaded_graph_destroy(&top->loaded);
    owners_destroy(&top->by_object);
}
