#include "analysis/budgets/retained.h"

#include "analysis/budgets/sizes.h"
#include "analysis/instances/retained.h"
#include "heapgraph/load.h"
#include "heaprules/owners.h"

enum { MOST_OWNERS = 5 };

static void add_owners(struct judge *judge, const struct heapgraph *graph,
                       const struct retained_set *set)
{
    struct owners owners;
    int64_t *sizes = owners_find(&owners, graph, judge->err)
                         ? mem_new(owners.sizes.count, sizeof *sizes, judge->err)
                         : NULL;
    for (uint32_t i = 0; sizes && i < graph->objects.count; i++)
        if (owners.by_object[i] != NONE && !set->stays[i])
            sizes[owners.by_object[i]] +=
                MAX_OF(graph->objects.at[i].size, 0) + heapgraph_native_bytes(graph, i);
    for (int named = 0; sizes && named < MOST_OWNERS; named++) {
        uint32_t largest = 0;
        for (uint32_t i = 1; i < owners.sizes.count; i++)
            largest = sizes[i] > sizes[largest] ? i : largest;
        if (sizes[largest] > (set->size.bytes + set->size.native_bytes) / 50)
            judge_add_cause(judge, "%s retained by %s", size_label(sizes[largest]).text,
                            intern_text(&owners.names, largest));
        sizes[largest] = 0;
    }
    free(sizes);
    owners_destroy(&owners);
}

/* Not found if the dump does not know the name. With `explains`, it adds the causes too. */
static struct peak measure(struct judge *judge, const struct budget *budget,
                           const struct heap *heap, uint32_t number, bool explains)
{
    struct loaded_graph loaded;
    struct retained_set set = {0};
    if (heapgraph_load(&loaded, judge->db, (uint32_t)heap->dumps.at[number - 1].id, judge->err) &&
        retained_set_find(&set, &loaded.graph, budget->subject, judge->err) && explains)
        add_owners(judge, &loaded.graph, &set);
    free(set.stays);
    loaded_graph_destroy(&loaded);
    return (struct peak){set.is_known, set.size.bytes + set.size.native_bytes, heap, number,
                         set.size.native_bytes};
}

static void visit(struct judge *judge, const struct window *window, const struct budget *budget,
                  struct peak *peak)
{
    for (size_t point = 0; point < window->dumps.count && !error_is_set(judge->err); point++) {
        struct peak here = measure(judge, budget, window->heap, window->dumps.at[point], false);
        if (here.found && (!peak->found || here.value > peak->value))
            *peak = here;
    }
}

static void judge_retained(struct judge *judge, const struct budget *budget)
{
    struct peak peak = {0};
    bool has_dumps = judge_visit_windows(judge, "java", budget, visit, &peak);
    if (error_is_set(judge->err))
        return;
    if (!has_dumps)
        judge_unmeasured(judge, "java");
    else if (!peak.found)
        judge_conclude(judge, OUTCOME_INCONCLUSIVE, "no class, field or package is named '%s'",
                       budget->subject);
    else
        judge_conclude_size(judge, budget, peak);
    if (judge->result->outcome == OUTCOME_FAIL)
        measure(judge, budget, peak.heap, peak.dump, true);
}

const struct budget_kind budget_max_retained = {"max-retained", "'com.example.ImageCache=32MiB'",
                                                FORM_PATTERN_SIZE, .measures = judge_measures_java,
                                                judge_retained};
