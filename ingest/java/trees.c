/* Perfetto's class trees: a tree of objects, with siblings of one class merged, and a child of its
 * parent's class folded into the parent. */
#include "ingest/java/summary.h"

/* A key has room for this many types, beside a parent, a root type and a heap type. */
enum { MAX_TYPES = 1 << 26 };

struct node_totals {
    struct heapgraph_size self; /* its native bytes go to its native child */
    int64_t native_count, total_count, total_bytes;
};

struct class_tree_builder {
    const struct summary *summary;
    bool by_dominator;
    struct rows nodes;
    VEC(struct node_totals) totals; /* by node */
};

static uint32_t add_node(struct class_tree_builder *builder, struct tree_row node, bool is_native)
{
    struct java_catalog *catalog = builder->summary->catalog;
    struct error *err = builder->nodes.err;
    if (!vec_push(&catalog->tree_nodes, node, err) ||
        !vec_resize(&builder->totals, catalog->tree_nodes.count, err))
        return NONE;
    ROWS_ADD(&builder->nodes, cell_index(0, node.parent), builder->summary->upid,
             builder->by_dominator, node.type, is_native,
             cell_text(root_type_names[node.root_type]),
             cell_text(is_native ? "HEAP_TYPE_NATIVE" : heap_type_names[node.heap_type]));
    return (uint32_t)catalog->tree_nodes.count - 1;
}

static uint32_t find_node(struct class_tree_builder *builder, uint32_t parent,
                          const struct heapgraph_object *object)
{
    struct java_catalog *catalog = builder->summary->catalog;
    uint32_t type = builder->summary->named_types[object->class];
    if (parent != NONE && catalog->tree_nodes.at[parent].type == type)
        return parent;

    uint32_t next = (uint32_t)catalog->tree_nodes.count;
    uint32_t label = type << 6 | (uint32_t)object->root_type << 2 | object->heap_type;
    uint32_t node = map_get_or_add(&catalog->tree_children[builder->by_dominator],
                                   map_pair(parent, label), next, builder->nodes.err);
    struct tree_row fresh = {parent, type, NONE, object->root_type, object->heap_type};
    return node == next ? add_node(builder, fresh, false) : node;
}

static bool place_objects(struct class_tree_builder *builder, uint32_t *node_of)
{
    const struct heapgraph *graph = &builder->summary->graph;
    const uint32_t *order = builder->by_dominator ? graph->by_dominator : graph->by_distance;
    const uint32_t *parents = builder->by_dominator ? graph->dominator : graph->holder;
    for (uint32_t i = 0; i < graph->reachable_count; i++) {
        heapgraph_prefetch(graph, order, i, parents);
        uint32_t index = order[i], parent = parents[index];
        const struct heapgraph_object *object = &graph->objects.at[index];
        uint32_t node = find_node(builder, parent == NONE ? NONE : node_of[parent], object);
        if (node == NONE)
            return false;
        node_of[index] = node;

        int64_t native_bytes = heapgraph_native_bytes(graph, index);
        struct node_totals *totals = &builder->totals.at[node];
        heapgraph_size_add(&totals->self,
                           (struct heapgraph_size){1, MAX_OF(object->size, 0), native_bytes});
        totals->native_count += native_bytes > 0;
    }
    return true;
}

static bool place_native_bytes(struct class_tree_builder *builder)
{
    struct java_catalog *catalog = builder->summary->catalog;
    for (uint32_t id = 0; id < catalog->tree_nodes.count; id++) {
        struct node_totals owner = builder->totals.at[id];
        struct tree_row node = catalog->tree_nodes.at[id];
        if (owner.native_count == 0)
            continue;
        if (node.native_child == NONE) {
            node.parent = id;
            node.native_child = add_node(builder, node, true);
            catalog->tree_nodes.at[id].native_child = node.native_child;
        }
        if (node.native_child == NONE)
            return false;
        builder->totals.at[node.native_child].self =
            (struct heapgraph_size){owner.native_count, owner.self.native_bytes};
    }
    return true;
}

static void write_sizes(struct class_tree_builder *builder, struct error *err)
{
    const struct summary *summary = builder->summary;
    struct node_totals *totals = builder->totals.at;
    for (size_t id = builder->totals.count; id-- > 0;) {
        uint32_t parent = summary->catalog->tree_nodes.at[id].parent;
        totals[id].total_count += totals[id].self.count;
        totals[id].total_bytes += totals[id].self.bytes;
        if (parent != NONE) {
            totals[parent].total_count += totals[id].total_count;
            totals[parent].total_bytes += totals[id].total_bytes;
        }
    }
    struct rows rows = rows_open(summary->store, "java_tree_size", "nnnnnn", err);
    for (uint32_t id = 0; id < builder->totals.count; id++)
        if (totals[id].total_count)
            ROWS_ADD(&rows, summary->ids.dump, id, totals[id].self.count, totals[id].self.bytes,
                     totals[id].total_count, totals[id].total_bytes);
    rows_close(&rows);
}

bool summary_write_tree(const struct summary *summary, bool by_dominator, struct error *err)
{
    const struct java_catalog *catalog = summary->catalog;
    if (intern_count(&catalog->types) > MAX_TYPES) {
        error_set(err, ERROR_INPUT, "the trace has more than 67 million Java classes");
        return error_advise(err, "Record fewer processes at a time.");
    }
    struct class_tree_builder builder = {
        summary, by_dominator, rows_open(summary->store, "java_tree_node", "#nnnnntt", err)};
    builder.nodes.next_id = (int64_t)catalog->tree_nodes.count;
    uint32_t *node_of = mem_resize(NULL, summary->graph.objects.count, sizeof *node_of, err);
    if (node_of && vec_resize(&builder.totals, catalog->tree_nodes.count, err) &&
        place_objects(&builder, node_of) && place_native_bytes(&builder))
        write_sizes(&builder, err);
    rows_close(&builder.nodes);
    vec_free(&builder.totals);
    free(node_of);
    return !error_is_set(err);
}
