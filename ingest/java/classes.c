/* A dump's totals by class, and its bitmaps. */
#include "ingest/java/summary.h"

struct class_totals {
    struct heapgraph_size all, live;
    struct heapgraph_retained retained;
};

#define TOTALS_CELLS(t)                                                                            \
    (t)->all.count, (t)->all.bytes, (t)->all.native_bytes, (t)->live.count, (t)->live.bytes,       \
        (t)->live.native_bytes, (t)->retained.size.count, (t)->retained.size.bytes,                \
        (t)->retained.size.native_bytes

static void add_up(const struct summary *summary, struct class_totals *totals)
{
    const struct heapgraph *graph = &summary->graph;
    for (uint32_t i = 0; i < graph->objects.count; i++) {
        const struct heapgraph_object *object = &graph->objects.at[i];
        struct heapgraph_size size = {1, object->size, heapgraph_native_bytes(graph, i)};
        heapgraph_size_add(&totals[object->class].all, size);
        if (graph->distance[i] != NONE)
            heapgraph_size_add(&totals[object->class].live, size);
    }
    /* In the dump that has the trace's first class, that class already covers the undefined objects
     * that its own instances dominate. */
    uint32_t stand_in = heapgraph_stand_in(graph);
    for (uint32_t place = 0; place < graph->reachable_count; place++) {
        uint32_t class = graph->objects.at[graph->by_dominator[place]].class;
        if (class != stand_in || summary->ids.first_class > 0 ||
            place >= totals[0].retained.covered_until)
            heapgraph_retained_add(&totals[class].retained, graph, place);
    }
}

bool summary_write_classes(const struct summary *summary, struct error *err)
{
    const struct heapgraph *graph = &summary->graph;
    struct class_totals *totals = mem_new(graph->classes.count, sizeof *totals, err);
    if (!totals)
        return false;
    add_up(summary, totals);

    uint32_t stand_in = heapgraph_stand_in(graph);
    struct rows rows = rows_open(summary->store, "_java_class", "#nnnnnnnnnnnnnn", err);
    rows.next_id = summary->ids.first_class;
    for (uint32_t i = 0; i < stand_in; i++) {
        const struct heapgraph_class *class = &graph->classes.at[i];
        ROWS_ADD(&rows, summary->ids.dump, summary->types[i],
                 cell_index(summary->ids.first_class, class->class_object_superclass),
                 cell_index(summary->ids.first_object, class->loader), TOTALS_CELLS(&totals[i]),
                 cell_index(summary->ids.first_class, class->superclass));
    }
    rows_close(&rows);

    rows = rows_open(summary->store, "_java_undefined", "nnnnnnnnnn", err);
    if (totals[stand_in].all.count)
        ROWS_ADD(&rows, summary->ids.dump, TOTALS_CELLS(&totals[stand_in]));
    rows_close(&rows);
    free(totals);
    return !error_is_set(err);
}

static int compare_bitmaps(const void *a, const void *b)
{
    const struct bitmap_fields *one = a, *other = b;
    return COMPARE(one->object, other->object);
}

bool summary_write_bitmaps(const struct summary *summary, struct error *err)
{
    const struct heapgraph *graph = &summary->graph;
    bool *is_bitmap = mem_new(graph->classes.count, sizeof *is_bitmap, err);
    if (!is_bitmap)
        return false;
    for (uint32_t i = 0; i < heapgraph_stand_in(graph); i++) {
        const char *name = graph->classes.at[i].name;
        is_bitmap[i] = name && strcmp(name, "android.graphics.Bitmap") == 0;
    }
    vec_sort(&summary->bitmaps, compare_bitmaps);

    /* Older versions of ART give a bitmap none of its fields. */
    static const struct bitmap_fields unknown = {NONE, CELL_NULL, CELL_NULL, CELL_NULL, CELL_NULL};
    struct rows rows = rows_open(summary->store, "_java_bitmap", "nnnnnnnnnnn", err);
    size_t next = 0;
    for (uint32_t i = 0; i < graph->objects.count; i++) {
        const struct heapgraph_object *object = &graph->objects.at[i];
        bool has_fields = next < summary->bitmaps.count && summary->bitmaps.at[next].object == i;
        const struct bitmap_fields *bitmap = has_fields ? &summary->bitmaps.at[next++] : &unknown;
        if (has_fields || is_bitmap[object->class])
            ROWS_ADD(&rows, CELL_NULL, summary->ids.dump, summary->ids.first_object + i,
                     is_bitmap[object->class], bitmap->width, bitmap->height, bitmap->id,
                     bitmap->source_id, object->size, heapgraph_native_bytes(graph, i),
                     graph->distance[i] != NONE);
    }
    rows_close(&rows);
    free(is_bitmap);
    return !error_is_set(err);
}
