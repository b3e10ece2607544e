/* The path tree: shortest paths from the roots, through fields rather than local variables, merged
 * where they have the same fields and classes. It answers "what holds these?" and "what grew?"
 * without the objects. */
#include "heapgraph/field_paths.h"
#include "ingest/java/summary.h"

/* The longest run of steps that folds when it repeats. */
enum { MAX_PERIOD = 8 };

struct path_totals {
    uint32_t node;
    struct heapgraph_size self;
    struct heapgraph_retained retained;
};

struct path_tree_builder {
    const struct summary *summary;
    struct rows nodes;
    struct field_paths paths;
    VEC(struct path_totals) totals; /* by slot */
};

static struct path_totals *totals_of(struct path_tree_builder *builder, uint32_t node)
{
    if (node == NONE)
        return NULL;
    uint32_t *slot = &builder->summary->catalog->path_nodes.at[node].slot;
    if (*slot < builder->totals.count && builder->totals.at[*slot].node == node)
        return &builder->totals.at[*slot];
    *slot = (uint32_t)builder->totals.count;
    return vec_push(&builder->totals, (struct path_totals){node}, builder->nodes.err)
               ? &vec_last(&builder->totals)
               : NULL;
}

/* If the path to `parent`, and then `step`, ends in the same run of steps twice: the node where the
 * first run ends. Otherwise NONE. Without this, a chain of alternating classes would give a node
 * for each object. */
static uint32_t find_repeat(const struct java_catalog *catalog, uint32_t parent, uint32_t step)
{
    uint32_t nodes[2 * MAX_PERIOD] = {NONE}, steps[2 * MAX_PERIOD] = {step};
    size_t length = 1;
    for (uint32_t node = parent; node != NONE && length < COUNT_OF(steps); length++) {
        nodes[length] = node;
        steps[length] = catalog->path_nodes.at[node].step;
        node = catalog->path_nodes.at[node].parent;
    }
    for (size_t period = 2; 2 * period <= length; period++)
        if (memcmp(steps, steps + period, period * sizeof *steps) == 0)
            return nodes[period];
    return NONE;
}

static uint32_t find_node(struct path_tree_builder *builder, uint32_t parent, uint32_t field,
                          const struct heapgraph_object *object)
{
    struct java_catalog *catalog = builder->summary->catalog;
    struct error *err = builder->nodes.err;
    uint32_t type = builder->summary->named_types[object->class];
    if (parent != NONE && catalog->path_nodes.at[parent].type == type)
        return parent;

    /* A root's type takes the place of a field, in numbers that no field reaches. */
    uint32_t way = parent == NONE ? NONE - 1 - object->root_type : field;
    uint32_t step =
        map_get_or_add(&catalog->steps, map_pair(way, type), (uint32_t)catalog->steps.count, err);
    uint32_t node = map_get(&catalog->path_children, map_pair(parent, step));
    if (node != NONE || step == NONE)
        return node;

    node = find_repeat(catalog, parent, step);
    if (node == NONE) {
        node = (uint32_t)catalog->path_nodes.count;
        if (!vec_push(&catalog->path_nodes, ((struct path_row){parent, type, step}), err))
            return NONE;
        ROWS_ADD(&builder->nodes, cell_index(0, parent), builder->summary->upid,
                 cell_index(0, field), type,
                 cell_text(parent == NONE ? root_type_names[object->root_type] : NULL));
    }
    return map_set(&catalog->path_children, map_pair(parent, step), node, err) ? node : NONE;
}

/* An object that was never defined has no class, no size and no children, and gets no node. */
static bool place_objects(struct path_tree_builder *builder, uint32_t *node_of)
{
    const struct heapgraph *graph = &builder->summary->graph;
    const struct field_paths *paths = &builder->paths;
    for (uint32_t i = 0; i < graph->reachable_count; i++) {
        heapgraph_prefetch(graph, paths->order, i, paths->holder);
        uint32_t index = paths->order[i], holder = paths->holder[index];
        const struct heapgraph_object *object = &graph->objects.at[index];
        node_of[index] = NONE;
        if (object->size < 0)
            continue;
        uint32_t field = summary_field(builder->summary, paths->holder_field[index]);
        node_of[index] = find_node(builder, holder == NONE ? NONE : node_of[holder], field, object);
        struct path_totals *totals = totals_of(builder, node_of[index]);
        if (!totals)
            return false;
        heapgraph_size_add(
            &totals->self,
            (struct heapgraph_size){1, object->size, heapgraph_native_bytes(graph, index)});
    }
    for (uint32_t place = 0; place < graph->reachable_count; place++) {
        struct path_totals *totals = totals_of(builder, node_of[graph->by_dominator[place]]);
        if (totals)
            heapgraph_retained_add(&totals->retained, graph, place);
    }
    return true;
}

static int compare_by_node(const void *a, const void *b)
{
    const struct path_totals *one = a, *other = b;
    return COMPARE(one->node, other->node);
}

static void write_sizes(struct path_tree_builder *builder, struct error *err)
{
    vec_sort(&builder->totals, compare_by_node); /* as the table's key is */
    struct rows rows = rows_open(builder->summary->store, "java_path_size", "nnnnnn", err);
    for (size_t i = 0; i < builder->totals.count; i++) {
        const struct path_totals *totals = &builder->totals.at[i];
        struct heapgraph_size self = totals->self, retained = totals->retained.size;
        ROWS_ADD(&rows, builder->summary->ids.dump, totals->node, self.count, self.bytes,
                 self.native_bytes, MAX_OF(retained.bytes, self.bytes) + retained.native_bytes);
    }
    rows_close(&rows);
}

bool summary_write_paths(const struct summary *summary, struct error *err)
{
    struct path_tree_builder builder = {summary,
                                        rows_open(summary->store, "java_path_node", "#nnnnt", err)};
    builder.nodes.next_id = (int64_t)summary->catalog->path_nodes.count;
    uint32_t *node_of = mem_resize(NULL, summary->graph.objects.count, sizeof *node_of, err);
    if (node_of && field_paths_find(&builder.paths, &summary->graph, err) &&
        place_objects(&builder, node_of))
        write_sizes(&builder, err);
    rows_close(&builder.nodes);
    field_paths_destroy(&builder.paths);
    vec_free(&builder.totals);
    free(node_of);
    return !error_is_set(err);
}
