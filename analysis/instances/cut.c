#include "analysis/instances/cut.h"

#include "analysis/instances/holders.h"
#include "heapgraph/measure.h"

static struct heapgraph_size reachable_size(const struct heapgraph *graph)
{
    struct heapgraph_retained all = {0};
    for (uint32_t place = 0; place < graph->reachable_count; place = all.covered_until)
        heapgraph_retained_add(&all, graph, place);
    return all.size;
}

static bool choose_fields(struct cut *cut, bool *is_cut, const struct heapgraph *graph,
                          const char *pattern, struct error *err)
{
    bool matches_any = false;
    for (size_t i = 0; i < graph->field_names.count; i++) {
        const char *name = graph->field_names.at[i].name;
        if (!class_matches(pattern, name))
            continue;
        bool is_listed = false;
        for (size_t j = 0; j < cut->fields.count; j++)
            is_listed |= cut->fields.at[j] == name;
        if (!is_listed && !vec_push(&cut->fields, name, err))
            return false;
        matches_any = is_cut[i] = true;
    }
    if (matches_any)
        return true;
    error_set(err, ERROR_NO_DATA, "the dump knows no field '%s'", pattern);
    return error_advise(err, "Write it as a path shows it, with the class that declares it: "
                             "Bus.listeners. Quote a name that has a '$'.");
}

bool cut_fields(struct cut *cut, struct heapgraph *graph, const text_vec *patterns,
                struct error *err)
{
    *cut = (struct cut){0};
    bool *is_cut = mem_new(graph->field_names.count, sizeof *is_cut, err);
    for (size_t i = 0; i < patterns->count && !error_is_set(err); i++)
        choose_fields(cut, is_cut, graph, patterns->at[i], err);
    for (size_t i = 0; i < graph->fields.count && !error_is_set(err); i++)
        if (graph->fields.at[i] != NONE && is_cut[graph->fields.at[i]])
            graph->targets.at[i] = NONE;
    free(is_cut);

    struct heapgraph_size before = reachable_size(graph);
    if (error_is_set(err) || !heapgraph_measure(graph, err))
        return false;
    struct heapgraph_size after = reachable_size(graph);
    cut->freed = (struct heapgraph_size){before.count - after.count, before.bytes - after.bytes,
                                         before.native_bytes - after.native_bytes};
    return true;
}

void cut_destroy(struct cut *cut)
{
    vec_free(&cut->fields);
}
