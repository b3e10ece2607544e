/* A row for each object and each reference: nearly all of a full database, and of the time that it
 * takes. Every row, those of the indexes too, is appended in key order (see schema/objects.sql). */
#include "ingest/java/summary.h"

static int64_t next_reference_id(const struct summary *summary, struct error *err)
{
    return sql_number(summary->store->db, err, "SELECT max(id) + 1 FROM _reference", "");
}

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

    struct rows rows = rows_open(summary->store, "_object", "#nnnnnnnnnnnnnn", err);
    rows.next_id = summary->first_object;
    for (uint32_t i = 0; i < graph->objects.count && !error_is_set(err); i++) {
        const struct object *object = &graph->objects.at[i];
        bool reachable = graph->distance[i] != NONE;
        struct weight dominated = graph_dominated(graph, i);
        ROWS_ADD(&rows, summary->upid, summary->ts, class_id(summary, object->class), object->size,
                 graph_native_bytes(graph, i),
                 cell_if(object->reference_count, first_reference + object->first_reference),
                 object->reference_count, (NOT_A_ROOT - object->root_type) << 2 | object->heap_type,
                 reachable ? (int64_t)graph->distance[i] : -1,
                 cell_index(summary->first_object, reachable ? graph->dominator[i] : NONE),
                 dominated.count, dominated.bytes, dominated.native_bytes,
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
        for (uint32_t k = 0; k < graph->objects.at[i].reference_count; k++)
            owner_at[graph->objects.at[i].first_reference + k] = i;

    struct rows rows = rows_open(summary->store, "_reference", "#nnn", err);
    rows.next_id = first_reference;
    for (size_t i = 0; i < graph->targets.count && !error_is_set(err); i++)
        ROWS_ADD(&rows, summary->first_object + owner_at[i],
                 cell_index(summary->first_object, graph->targets.at[i]),
                 cell_index(0, summary_field(summary, graph->fields.at[i])));
    rows_close(&rows);
    free(owner_at);
}

/* An index's entries: each row under its key, which is below `key_count` or else NONE. */
struct index {
    const char *table;
    const uint32_t *keys;
    size_t row_count, key_count;
    int64_t first_key, first_row;
    int64_t ts; /* a column before the key, or CELL_NULL for none */
};

/* A counting sort. */
static void write_index(const struct summary *summary, const struct index *index, struct error *err)
{
    uint32_t *starts = mem_new(index->key_count + 1, sizeof *starts, err);
    uint32_t *sorted = mem_resize(NULL, index->row_count, sizeof *sorted, err);
    if (error_is_set(err))
        goto out;
    for (size_t row = 0; row < index->row_count; row++)
        if (index->keys[row] != NONE)
            starts[index->keys[row] + 1]++;
    for (size_t key = 0; key < index->key_count; key++)
        starts[key + 1] += starts[key];
    for (uint32_t row = 0; row < index->row_count; row++)
        if (index->keys[row] != NONE)
            sorted[starts[index->keys[row]]++] = row; /* which leaves each start at its end */

    bool has_ts = index->ts != CELL_NULL;
    struct rows rows = rows_open(summary->store, index->table, has_ts ? "nnn" : "nn", err);
    for (uint32_t key = 0, i = 0; key < index->key_count && !error_is_set(err); key++) {
        for (; i < starts[key]; i++) {
            const int64_t cells[] = {index->ts, index->first_key + key,
                                     index->first_row + sorted[i]};
            rows_add(&rows, cells + !has_ts, rows.width);
        }
    }
    rows_close(&rows);
out:
    free(starts);
    free(sorted);
}

static void write_indexes(const struct summary *summary, int64_t first_reference, struct error *err)
{
    const struct graph *graph = &summary->graph;
    size_t count = graph->objects.count;
    int64_t first = summary->first_object;
    write_index(summary,
                &(struct index){"_reference_by_target", graph->targets.at, graph->targets.count,
                                count, first, first_reference, CELL_NULL},
                err);

    uint32_t *keys = mem_resize(NULL, count, sizeof *keys, err);
    if (!keys)
        return;
    for (size_t i = 0; i < count; i++)
        keys[i] = graph->distance[i] == NONE ? NONE : graph->dominator[i];
    write_index(
        summary,
        &(struct index){"_object_by_dominator", keys, count, count, first, first, CELL_NULL}, err);

    /* Class ids are the keys as they stand, since undefined objects have the trace's first. */
    for (size_t i = 0; i < count; i++)
        keys[i] = (uint32_t)class_id(summary, graph->objects.at[i].class);
    size_t class_count = (size_t)summary->first_class + graph->classes.count;
    write_index(summary,
                &(struct index){"_object_by_dump", keys, count, class_count, 0, first, summary->ts},
                err);
    free(keys);
}

bool summary_write_objects(const struct summary *summary, struct error *err)
{
    int64_t first_reference = next_reference_id(summary, err);
    write_objects(summary, first_reference, err);
    write_references(summary, first_reference, err);
    write_indexes(summary, first_reference, err);
    return !error_is_set(err);
}
