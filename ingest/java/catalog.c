#include "ingest/java/summary.h"

void java_catalog_destroy(struct java_catalog *catalog)
{
    intern_destroy(&catalog->types);
    intern_destroy(&catalog->fields);
    intern_destroy(&catalog->names);
    vec_free(&catalog->type_of_name);
    vec_free(&catalog->tree_nodes);
    map_destroy(&catalog->tree_children[0]);
    map_destroy(&catalog->tree_children[1]);
    vec_free(&catalog->path_nodes);
    map_destroy(&catalog->steps);
    map_destroy(&catalog->path_children);
    intern_destroy(&catalog->texts);
}

void summary_destroy(struct summary *summary)
{
    heapgraph_destroy(&summary->graph);
    vec_free(&summary->bitmaps);
    free(summary->types);
    free(summary->named_types);
    free(summary->fields);
}

/* The id of a row whose cells are its key, written if it is new. */
static uint32_t add_once(struct intern *keys, struct rows *rows, const int64_t *cells)
{
    uint32_t id = intern_add(keys, bytes_of(cells, rows->width * sizeof *cells), rows->err);
    if (id == rows->next_id)
        rows_add(rows, cells, rows->width);
    return id;
}

static void write_types(struct summary *summary, struct error *err)
{
    struct java_catalog *catalog = summary->catalog;
    struct rows rows = rows_open(summary->store, "_java_type", "#ntttt", err);
    rows.next_id = intern_count(&catalog->types);
    for (size_t i = 0; i < summary->graph.classes.count && !error_is_set(err); i++) {
        const struct heapgraph_class *class = &summary->graph.classes.at[i];
        const int64_t cells[] = {summary->upid, cell_text(class->name), cell_text(NULL),
                                 cell_text(class->location),
                                 cell_text(class->name ? class_kind_names[class->kind] : NULL)};
        uint32_t type = add_once(&catalog->types, &rows, cells);
        uint32_t name = intern_add(&catalog->names, bytes_of(cells, 2 * sizeof *cells), err);
        if (name == NONE ||
            (name == catalog->type_of_name.count && !vec_push(&catalog->type_of_name, type, err)))
            break;
        summary->types[i] = type;
        summary->named_types[i] = catalog->type_of_name.at[name];
    }
    rows_close(&rows);
}

static void write_fields(struct summary *summary, struct error *err)
{
    struct rows rows = rows_open(summary->store, "_java_field", "#ttt", err);
    rows.next_id = intern_count(&summary->catalog->fields);
    for (size_t i = 0; i < summary->graph.field_names.count; i++) {
        const struct heapgraph_field *field = &summary->graph.field_names.at[i];
        const int64_t cells[] = {cell_text(field->name), cell_text(field->type), cell_text(NULL)};
        summary->fields[i] = field->name ? add_once(&summary->catalog->fields, &rows, cells) : NONE;
    }
    rows_close(&rows);
}

bool summary_write_names(struct summary *summary, struct error *err)
{
    const struct heapgraph *graph = &summary->graph;
    summary->types = mem_new(graph->classes.count, sizeof(uint32_t), err);
    summary->named_types = mem_new(graph->classes.count, sizeof(uint32_t), err);
    summary->fields = mem_new(graph->field_names.count, sizeof(uint32_t), err);
    if (error_is_set(err))
        return false;
    write_types(summary, err);
    write_fields(summary, err);
    return !error_is_set(err);
}
