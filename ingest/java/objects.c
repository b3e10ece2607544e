/* These rows are nearly all of a database that has them, and of the time that it takes. Each, those
 * of the indexes too, is appended in key order (see schema/objects.sql). */
#include "ingest/java/objects.h"

#include "heapgraph/index.h"

static void write_objects(struct store *store, const struct heapgraph *graph,
                          const struct heapgraph_ids *ids, struct error *err)
{
    uint32_t *depths = heapgraph_depths(graph, err);
    struct rows rows = rows_open(store, "_object", "#nnnnnnnnnnnnn", err);
    rows.columns = "dump_id, class_id, self_size, native_size, first_reference, reference_count, "
                   "place, root_distance, idom_id, dominated_count, dominated_bytes, "
                   "dominated_native_bytes, depth";
    rows.next_id = ids->first_object;
    for (uint32_t i = 0; i < graph->objects.count && !error_is_set(err); i++) {
        const struct heapgraph_object *object = &graph->objects.at[i];
        bool reachable = graph->distance[i] != NONE;
        struct heapgraph_size dominated = heapgraph_dominated(graph, i);
        ROWS_ADD(&rows, ids->dump,
                 object->class == heapgraph_stand_in(graph) ? 0 : ids->first_class + object->class,
                 object->size, heapgraph_native_bytes(graph, i),
                 cell_if(object->reference_count, ids->first_reference + object->first_reference),
                 object->reference_count, (NOT_A_ROOT - object->root_type) << 2 | object->heap_type,
                 reachable ? (int64_t)graph->distance[i] : -1,
                 cell_index(ids->first_object, graph->dominator[i]), dominated.count,
                 reachable ? dominated.bytes - object->size : 0, dominated.native_bytes, depths[i]);
    }
    rows_close(&rows);
    free(depths);
}

static void write_references(struct store *store, const struct heapgraph *graph,
                             const struct heapgraph_ids *ids, const uint32_t *field_ids,
                             struct error *err)
{
    uint32_t *owners = heapgraph_owners(graph, err);
    struct rows rows = rows_open(store, "_reference", "#nnn", err);
    rows.columns = "link, owned_id, field_id";
    rows.next_id = ids->first_reference;
    for (uint32_t i = 0, position = 0; i < graph->targets.count && !error_is_set(err); i++) {
        uint32_t field = graph->fields.at[i];
        position = i > 0 && owners[i - 1] == owners[i] ? position + 1 : 0;
        ROWS_ADD(&rows, position ? position : -1 - (ids->first_object + owners[i]),
                 cell_index(ids->first_object, graph->targets.at[i]),
                 cell_index(0, field_ids && field != NONE ? field_ids[field] : field));
    }
    rows_close(&rows);
    free(owners);
}

/* Indexes some rows by the object that each names. */
static void write_index(struct rows rows, const uint32_t *objects, size_t row_count,
                        int64_t first_row, size_t object_count, int64_t first_object)
{
    struct heapgraph_index index;
    heapgraph_index_init(&index, objects, row_count, object_count, rows.err);
    for (uint32_t object = 0; object < object_count && !error_is_set(rows.err); object++)
        for (uint32_t i = index.starts[object]; i < index.starts[object + 1]; i++)
            ROWS_ADD(&rows, first_object + object, first_row + index.rows[i]);
    rows_close(&rows);
    heapgraph_index_destroy(&index);
}

bool objects_write(struct store *store, const struct heapgraph *graph,
                   const struct heapgraph_ids *ids, const uint32_t *field_ids, struct error *err)
{
    size_t count = graph->objects.count;
    write_objects(store, graph, ids, err);
    write_references(store, graph, ids, field_ids, err);
    write_index(rows_open(store, "_reference_by_target", "nn", err), graph->targets.at,
                graph->targets.count, ids->first_reference, count, ids->first_object);
    write_index(rows_open(store, "_object_by_dominator", "nn", err), graph->dominator, count,
                ids->first_object, count, ids->first_object);
    return !error_is_set(err);
}
