/* A row for each object and each reference: nearly all of a full database, and of the time that it
 * takes. Every row, those of the indexes too, is appended in key order (see schema/objects.sql). */
#include "ingest/java/summary.h"

static int64_t class_id(const struct summary *summary, uint32_t class)
{
    return class == graph_stand_in(&summary->graph) ? 0 : summary->first_class + class;
}

static void write_objects(const struct summary *summary, int64_t first_reference, struct error *err)
{
    const struct graph *graph = &summary->graph;
    uint32_t *depth = mem_resize(NULL, graph->objects.count, sizeof *depth, err);
    if (!depth)
        return;
    for (uint32_t place = 0; place < graph->reachable_count; place++) {
        uint32_t object = graph->by_dominator[place], above = graph->dominator[object];
        depth[object] = above == NONE ? 1 : depth[above] + 1;
    }

    struct rows rows = rows_open(summary->store, "_object", "#nnnnnnnnnnnnn", err);
    rows.columns = "dump_id, class_id, self_size, native_size, first_reference, reference_count, "
                   "place, root_distance, idom_id, dominated_count, dominated_bytes, "
                   "dominated_native_bytes, depth";
    rows.next_id = summary->first_object;
    for (uint32_t i = 0; i < graph->objects.count && !error_is_set(err); i++) {
        const struct object *object = &graph->objects.at[i];
        bool reachable = graph->distance[i] != NONE;
        struct weight dominated = graph_dominated(graph, i);
        ROWS_ADD(&rows, summary->dump_id, class_id(summary, object->class), object->size,
                 graph_native_bytes(graph, i),
                 cell_if(object->reference_count, first_reference + object->first_reference),
                 object->reference_count, (NOT_A_ROOT - object->root_type) << 2 | object->heap_type,
                 reachable ? (int64_t)graph->distance[i] : -1,
                 cell_index(summary->first_object, graph->dominator[i]), dominated.count,
                 reachable ? dominated.bytes - object->size : 0, dominated.native_bytes,
                 reachable ? depth[i] : 0);
    }
    rows_close(&rows);
    free(depth);
}

static void write_references(const struct summary *summary, int64_t first_reference,
                             struct error *err)
{
    const struct graph *graph = &summary->graph;
    uint32_t *owner_at = mem_resize(NULL, graph->targets.count, sizeof *owner_at, err);
    if (!owner_at)
        return;
    for (uint32_t i = 0; i < graph->objects.count; i++)
        if (graph->objects.at[i].reference_count)
            owner_at[graph->objects.at[i].first_reference] = i;

    struct rows rows = rows_open(summary->store, "_reference", "#nnn", err);
    rows.columns = "link, owned_id, field_id";
    rows.next_id = first_reference;
    for (uint32_t at = 0; at < graph->targets.count && !error_is_set(err);) {
        uint32_t owner = owner_at[at];
        for (uint32_t i = 0; i < graph->objects.at[owner].reference_count; i++, at++)
            ROWS_ADD(&rows, i ? i : -1 - (summary->first_object + owner),
                     cell_index(summary->first_object, graph->targets.at[at]),
                     cell_index(0, summary_field(summary, graph->fields.at[at])));
    }
    rows_close(&rows);
    free(owner_at);
}

/* Indexes some rows by the object that each names, with a counting sort. NONE is left out. */
static void write_index(const struct summary *summary, const char *table, const uint32_t *objects,
                        size_t row_count, int64_t first_row, struct error *err)
{
    size_t object_count = summary->graph.objects.count;
    uint32_t *starts = mem_new(object_count + 1, sizeof *starts, err);
    uint32_t *sorted = mem_resize(NULL, row_count, sizeof *sorted, err);
    if (!starts || !sorted)
        goto out;
    for (size_t row = 0; row < row_count; row++)
        if (objects[row] != NONE)
            starts[objects[row] + 1]++;
    for (size_t object = 0; object < object_count; object++)
        starts[object + 1] += starts[object];
    for (uint32_t row = 0; row < row_count; row++)
        if (objects[row] != NONE)
            sorted[starts[objects[row]]++] = row; /* which leaves each start at its end */

    struct rows rows = rows_open(summary->store, table, "nn", err);
    for (uint32_t object = 0, i = 0; object < object_count && !error_is_set(err); object++)
        for (; i < starts[object]; i++)
            ROWS_ADD(&rows, summary->first_object + object, first_row + sorted[i]);
    rows_close(&rows);
out:
    free(starts);
    free(sorted);
}

bool summary_write_objects(const struct summary *summary, struct error *err)
{
    const struct graph *graph = &summary->graph;
    int64_t first_reference = summary->catalog->reference_count;
    summary->catalog->reference_count += (int64_t)graph->targets.count;
    write_objects(summary, first_reference, err);
    write_references(summary, first_reference, err);
    write_index(summary, "_reference_by_target", graph->targets.at, graph->targets.count,
                first_reference, err);
    write_index(summary, "_object_by_dominator", graph->dominator, graph->objects.count,
                summary->first_object, err);
    return !error_is_set(err);
}
