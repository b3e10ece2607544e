/* A dump's totals by class, and its bitmaps. */
#include "ingest/java/summary.h"

struct class_totals {
    struct weight all, live;
    struct retention retained;
};

#define TOTALS_CELLS(t)                                                                            \
    (t)->all.count, (t)->all.bytes, (t)->all.native_bytes, (t)->live.count, (t)->live.bytes,       \
        (t)->live.native_bytes, (t)->retained.weight.count, (t)->retained.weight.bytes,            \
        (t)->retained.weight.native_bytes

static void add_up(const struct summary *summary, struct class_totals *totals)
{
    const struct graph *graph = &summary->graph;
    for (uint32_t i = 0; i < graph->objects.count; i++) {
        const struct object *object = &graph->objects.at[i];
        struct weight weight = {1, object->size, graph_native_bytes(graph, i)};
        weight_add(&totals[object->class].all, weight);
        if (graph->distance[i] != NONE)
            weight_add(&totals[object->class].live, weight);
    }
    /* In the dump that has the trace's first class, that class already covers the undefined objects
     * that its own instances dominate. */
    uint32_t stand_in = graph_stand_in(graph);
    for (uint32_t place = 0; place < graph->reachable_count; place++) {
        uint32_t class = graph->objects.at[graph->by_dominator[place]].class;
        if (class != stand_in || summary->first_class > 0 ||
            place >= totals[0].retained.covered_until)
            retention_add(&totals[class].retained, graph, place);
    }
}

bool summary_write_classes(const struct summary *summary, struct error *err)
{
    const struct graph *graph = &summary->graph;
    struct class_totals *totals = mem_new(graph->classes.count, sizeof *totals, err);
    if (!totals)
        return false;
    add_up(summary, totals);

    uint32_t stand_in = graph_stand_in(graph);
    struct rows rows = rows_open(summary->store, "_java_class", "#nnnnnnnnnnnnnn", err);
    rows.next_id = summary->first_class;
    for (uint32_t i = 0; i < stand_in; i++) {
        const struct graph_class *class = &graph->classes.at[i];
        ROWS_ADD(&rows, summary->dump_id, summary->types[i],
                 cell_index(summary->first_class, class->superclass),
                 cell_index(summary->first_object, class->loader), TOTALS_CELLS(&totals[i]),
                 cell_index(summary->first_class, class->extends));
    }
    rows_close(&rows);

    rows = rows_open(summary->store, "_java_undefined", "nnnnnnnnnn", err);
    if (totals[stand_in].all.count)
        ROWS_ADD(&rows, summary->dump_id, TOTALS_CELLS(&totals[stand_in]));
    rows_close(&rows);
    free(totals);
    return !error_is_set(err);
}

static int compare_bitmaps(const void *a, const void *b)
{
    const struct bitmap *one = a, *other = b;
    return COMPARE(one->object, other->object);
}

bool summary_write_bitmaps(const struct summary *summary, struct error *err)
{
    const struct graph *graph = &summary->graph;
    bool *is_bitmap = mem_new(graph->classes.count, sizeof *is_bitmap, err);
    if (!is_bitmap)
        return false;
    for (uint32_t i = 0; i < graph_stand_in(graph); i++) {
        const char *name = graph->classes.at[i].name;
        is_bitmap[i] = name && strcmp(name, "android.graphics.Bitmap") == 0;
    }
    vec_sort(&graph->bitmaps, compare_bitmaps);

    /* Older versions of ART give a bitmap none of its fields. */
    static const struct bitmap unknown = {NONE, CELL_NULL, CELL_NULL, CELL_NULL, CELL_NULL};
    struct rows rows = rows_open(summary->store, "_java_bitmap", "nnnnnnnnnnn", err);
    size_t next = 0;
    for (uint32_t i = 0; i < graph->objects.count; i++) {
        const struct object *object = &graph->objects.at[i];
        bool has_fields = next < graph->bitmaps.count && graph->bitmaps.at[next].object == i;
        const struct bitmap *bitmap = has_fields ? &graph->bitmaps.at[next++] : &unknown;
        if (has_fields || is_bitmap[object->class])
            ROWS_ADD(&rows, CELL_NULL, summary->dump_id, summary->first_object + i,
                     is_bitmap[object->class], bitmap->width, bitmap->height, bitmap->id,
                     bitmap->source_id, object->size, graph_native_bytes(graph, i),
                     graph->distance[i] != NONE);
    }
    rows_close(&rows);
    free(is_bitmap);
    return !error_is_set(err);
}
