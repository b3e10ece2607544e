/* Perfetto's class trees: a tree of objects, with siblings of one class merged, and a child of its
 * parent's class folded into the parent. */
#include "ingest/java/summary.h"

/* A key has room for this many types, beside a parent, a root type and a heap type. */
enum { MAX_TYPES = 1 << 26 };

struct node_totals {
    uint32_t node;
    struct heapgraph_size self; /* its native bytes go to its native child */
    int64_t native_count, total_count, total_bytes;
};

struct class_tree_builder {
    const struct summary *summary;
    bool by_dominator;
    struct rows nodes;
    VEC(struct node_totals) totals; /* by slot: parents come first */
};

static struct node_totals *totals_of(struct class_tree_builder *builder, uint32_t node)
{
    if (node == NONE)
        return NULL;
    uint32_t *slot = &builder->summary->catalog->tree_nodes.at[node].slot;
    if (*slot < builder->totals.count && builder->totals.at[*slot].node == node)
        return &builder->totals.at[*slot];
    *slot = (uint32_t)builder->totals.count;
    return vec_push(&builder->totals, (struct node_totals){node}, builder->nodes.err)
               ? &vec_last(&builder->totals)
               : NULL;
}

static uint32_t add_node(struct class_tree_builder *builder, struct tree_row node, bool is_native)
{
    struct java_catalog *catalog = builder->summary->catalog;
    if (!vec_push(&catalog->tree_nodes, node, builder->nodes.err))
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
        struct node_totals *totals = totals_of(builder, node);
        if (!totals)
            return false;
        node_of[index] = node;

        int64_t native_bytes = heapgraph_native_bytes(graph, index);
        heapgraph_size_add(&totals->self,
                           (struct heapgraph_size){1, MAX_OF(object->size, 0), native_bytes});
        totals->native_count += native_bytes > 0;
    }
    return true;
}

static bool place_native_bytes(struct class_tree_builder *builder)
{
    struct java_catalog *catalog = builder->summary->catalog;
    for (size_t slot = 0; slot < builder->totals.count; slot++) {
        struct node_totals owner = builder->totals.at[slot];
        struct tree_row node = catalog->tree_nodes.at[owner.node];
        if (owner.native_count == 0)
            continue;
        if (node.native_child == NONE) {
            node.parent = owner.node;
            node.native_child = add_node(builder, node, true);
            catalog->tree_nodes.at[owner.node].native_child = node.native_child;
        }
        struct node_totals *child = totals_of(builder, node.native_child);
        if (!child)
            return false;
        child->self = (struct heapgraph_size){owner.native_count, owner.self.native_bytes};
    }
    return true;
}

static int compare_by_node(const void *a, const void *b)
{
    const struct node_totals *one = a, *other = b;
    return COMPARE(one->node, other->node);
}

static void write_sizes(struct class_tree_builder *builder, struct error *err)
{
    const struct summary *summary = builder->summary;
    const struct tree_row *nodes = summary->catalog->tree_nodes.at;
    struct node_totals *totals = builder->totals.at;
    for (size_t slot = builder->totals.count; slot-- > 0;) {
        uint32_t parent = nodes[totals[slot].node].parent;
        totals[slot].total_count += totals[slot].self.count;
        totals[slot].total_bytes += totals[slot].self.bytes;
        if (parent != NONE) {
            totals[nodes[parent].slot].total_count += totals[slot].total_count;
            totals[nodes[parent].slot].total_bytes += totals[slot].total_bytes;
        }
    }
    vec_sort(&builder->totals, compare_by_node); /* as the table's key is */
    struct rows rows = rows_open(summary->store, "java_tree_size", "nnnnnn", err);
    for (size_t i = 0; i < builder->totals.count; i++)
        ROWS_ADD(&rows, summary->ids.dump, totals[i].node, totals[i].self.count,
                 totals[i].self.bytes, totals[i].total_count, totals[i].total_bytes);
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
    if (node_of && place_objects(&builder, node_of) && place_native_bytes(&builder))
        write_sizes(&builder, err);
    rows_close(&builder.nodes);
    vec_free(&builder.totals);
    free(node_of);
    return !error_is_set(err);
}
