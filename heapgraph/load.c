#include "heapgraph/load.h"

#include "heapgraph/measure.h"
#include "heapgraph/packed_values.h"

static bool is_version_1(sqlite3 *db, struct error *err)
{
    return sql_number(db, err, "PRAGMA user_version", "") == 1;
}

bool heapgraph_are_packed(sqlite3 *db, struct error *err)
{
    return !is_version_1(db, err) && sql_number(db, err, "SELECT 1 FROM _java_graph", "");
}

/* The index for an id that counts from `first`, or NONE for NULL. One out of range is damage. */
static uint32_t index_at(sqlite3_stmt *row, int column, int64_t first, size_t count,
                         struct error *err)
{
    if (sqlite3_column_type(row, column) == SQLITE_NULL)
        return NONE;
    uint64_t index = (uint64_t)(sqlite3_column_int64(row, column) - first);
    return index < count || heapgraph_fail_as_damaged(err) ? (uint32_t)index : NONE;
}

static const char *text_at(struct loaded_graph *loaded, sqlite3_stmt *row, int column,
                           struct error *err)
{
    bool is_null = sqlite3_column_type(row, column) == SQLITE_NULL;
    return is_null ? NULL : intern_keep(&loaded->texts, sql_text(row, column), err);
}

static enum class_kind kind_named(const char *name)
{
    for (enum class_kind kind = 0; kind < CLASS_KINDS; kind++)
        if (strcmp(name, class_kind_names[kind]) == 0)
            return kind;
    return KIND_UNKNOWN;
}

/* A circle of superclasses, which a trace can hold too, is cut where it closes. */
static bool cut_superclass_circles(struct heapgraph *graph, struct error *err)
{
    uint32_t *reached_from = mem_new(graph->classes.count, sizeof *reached_from, err);
    for (uint32_t start = 0; reached_from && start < graph->classes.count; start++) {
        for (uint32_t i = start; i != NONE && !reached_from[i];
             i = graph->classes.at[i].superclass) {
            uint32_t *super = &graph->classes.at[i].superclass;
            reached_from[i] = start + 1;
            if (*super != NONE && reached_from[*super] == start + 1)
                *super = NONE;
        }
    }
    free(reached_from);
    return !error_is_set(err);
}

static bool load_classes(struct loaded_graph *loaded, sqlite3 *db, struct error *err)
{
    struct heapgraph *graph = &loaded->graph;
    const struct heapgraph_ids *ids = &loaded->ids;
    for (size_t i = 0; i < graph->classes.count; i++)
        graph->classes.at[i] = (struct heapgraph_class){"", NULL, KIND_UNKNOWN, NONE, NONE, NONE};
#define CLASSES(superclass)                                                                        \
    "SELECT c.id, coalesce(t.name, ''), t.location, t.kind, " superclass ", c.classloader_id,"     \
    " c.superclass_id FROM _java_class c JOIN java_type t ON t.id = c.type_id WHERE c.dump_id = ?"
    sqlite3_stmt *row = sql_query(
        db, err, is_version_1(db, err) ? CLASSES("c.superclass_id") : CLASSES("c.extends_id"), "x",
        ids->dump);
#undef CLASSES
    while (sql_next(row, err)) {
        uint32_t class = index_at(row, 0, ids->first_class, heapgraph_stand_in(graph), err);
        if (class != NONE)
            graph->classes.at[class] = (struct heapgraph_class){
                text_at(loaded, row, 1, err),
                text_at(loaded, row, 2, err),
                kind_named(sql_text(row, 3)),
                index_at(row, 4, ids->first_class, heapgraph_stand_in(graph), err),
                index_at(row, 5, ids->first_object, graph->objects.count, err),
                index_at(row, 6, ids->first_class, heapgraph_stand_in(graph), err)};
    }
    sqlite3_finalize(row);
    return cut_superclass_circles(graph, err);
}

static bool are_below(const uint32_t *indexes, size_t count, size_t limit)
{
    for (size_t i = 0; i < count; i++)
        if (indexes[i] != NONE && indexes[i] >= limit)
            return false;
    return true;
}

static bool load_fields(struct loaded_graph *loaded, sqlite3 *db, struct error *err)
{
    struct heapgraph *graph = &loaded->graph;
    sqlite3_stmt *row = sql_query(
        db, err,
        "SELECT id, coalesce(deobfuscated_name, name, ''), type_name FROM _java_field ORDER BY id",
        "");
    while (sql_next(row, err) &&
           (sql_index(row, 0) == graph->field_names.count || heapgraph_fail_as_damaged(err))) {
        struct heapgraph_field field = {text_at(loaded, row, 1, err), text_at(loaded, row, 2, err)};
        (void)vec_push(&graph->field_names, field, err);
    }
    sqlite3_finalize(row);
    size_t count = graph->field_names.count;
    if (!are_below(graph->fields.at, graph->fields.count, count) ||
        (graph->holder_field && !are_below(graph->holder_field, graph->objects.count, count)))
        heapgraph_fail_as_damaged(err);
    return !error_is_set(err);
}

/* Version 1 has only plain rows: see ingest/schema/objects.sql. */
static void count_rows(struct loaded_graph *loaded, sqlite3 *db, struct error *err)
{
    struct heapgraph *graph = &loaded->graph;
    struct heapgraph_ids *ids = &loaded->ids;
    sqlite3_stmt *row = sql_query(db, err,
                                  "SELECT (SELECT min(id) FROM _java_class WHERE dump_id = ?1), "
                                  "d.first_object, min(o.first_reference),"
                                  " (SELECT count(*) + 1 FROM _java_class WHERE dump_id = ?1), "
                                  "count(*), sum(o.native_size != 0)"
                                  " FROM _java_dump d JOIN _object o ON o.id >= d.first_object AND "
                                  "o.id < d.end_object WHERE d.dump_id = ?1",
                                  "x", ids->dump);
    if (sql_next(row, err)) {
        *ids = (struct heapgraph_ids){ids->dump, sqlite3_column_int64(row, 0),
                                      sqlite3_column_int64(row, 1), sqlite3_column_int64(row, 2)};
        if (vec_resize(&graph->classes, sql_index(row, 3), err) &&
            vec_resize(&graph->objects, sql_index(row, 4), err) && sqlite3_column_int64(row, 5))
            graph->native_bytes = mem_new(graph->objects.count, sizeof(int64_t), err);
    }
    sqlite3_finalize(row);
}

/* Returns how many references they have. */
static int64_t read_object_rows(struct loaded_graph *loaded, sqlite3 *db, struct error *err)
{
    struct heapgraph *graph = &loaded->graph;
    const struct heapgraph_ids *ids = &loaded->ids;
    int64_t total = 0;
    sqlite3_stmt *row = sql_query(db, err,
                                  "SELECT self_size, CASE WHEN self_size >= 0 THEN class_id END, "
                                  "first_reference, reference_count, place, native_size"
                                  " FROM _object WHERE id >= ? ORDER BY id",
                                  "I", ids->first_object);
    for (size_t i = 0; i < graph->objects.count && sql_next(row, err); i++) {
        uint32_t class = index_at(row, 1, ids->first_class, heapgraph_stand_in(graph), err);
        uint32_t first = index_at(row, 2, ids->first_reference, NONE, err);
        uint8_t place = (uint8_t)sqlite3_column_int(row, 4) & 63;
        graph->objects.at[i] = (struct heapgraph_object){
            sqlite3_column_int64(row, 0),      MIN_OF(class, heapgraph_stand_in(graph)),
            first == NONE ? 0 : first,         sql_index(row, 3),
            (uint8_t)(NOT_A_ROOT - place / 4), place % 4};
        if (graph->native_bytes)
            graph->native_bytes[i] = sqlite3_column_int64(row, 5);
        total += graph->objects.at[i].reference_count;
    }
    sqlite3_finalize(row);
    return total;
}

static bool read_rows(struct loaded_graph *loaded, sqlite3 *db, struct error *err)
{
    struct heapgraph *graph = &loaded->graph;
    const struct heapgraph_ids *ids = &loaded->ids;
    count_rows(loaded, db, err);
    int64_t count = read_object_rows(loaded, db, err);
    sqlite3_stmt *row = sql_query(
        db, err, "SELECT owned_id, field_id FROM _reference WHERE id >= ? ORDER BY id LIMIT ?",
        "II", ids->first_reference, count);
    while (sql_next(row, err) &&
           vec_push(&graph->targets, index_at(row, 0, ids->first_object, graph->objects.count, err),
                    err))
        (void)vec_push(&graph->fields, sql_index(row, 1), err);
    sqlite3_finalize(row);
    return !error_is_set(err) &&
           (heapgraph_references_add_up(graph) || heapgraph_fail_as_damaged(err));
}

bool heapgraph_load(struct loaded_graph *loaded, sqlite3 *db, uint32_t dump, struct error *err)
{
    *loaded = (struct loaded_graph){.ids.dump = dump};
    struct heapgraph_packed packed;
    if (heapgraph_are_packed(db, err) && heapgraph_packed_find(&packed, db, dump, err)) {
        loaded->ids = packed.ids;
        return heapgraph_unpack(&packed, &loaded->graph, err) && load_classes(loaded, db, err) &&
               load_fields(loaded, db, err) &&
               heapgraph_unpack_values(&packed, &loaded->graph, err);
    }
    if (sql_number(db, err, "SELECT has_objects FROM _dump WHERE id = ?", "x", dump))
        return read_rows(loaded, db, err) && load_classes(loaded, db, err) &&
               load_fields(loaded, db, err) && heapgraph_measure(&loaded->graph, err);
    error_set(err, ERROR_NO_DATA,
              "this database has the summaries of that Java dump, but not its objects");
    return error_advise(err, "Give the trace itself, or ingest it again without '--objects none'.");
}

void loaded_graph_destroy(struct loaded_graph *loaded)
{
    heapgraph_destroy(&loaded->graph);
    intern_destroy(&loaded->texts);
}
