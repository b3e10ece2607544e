#include "cli/query/object_source.h"

bool object_source_list_dumps(struct object_source *source, struct error *err)
{
    sqlite3_stmt *row = sql_query(
        source->cache.db, err,
        "SELECT first_object, first_reference, first_class, object_count, reference_count, "
        "class_count, dump_id, d.upid, d.ts"
        " FROM main._java_graph JOIN main._dump d ON d.id = dump_id ORDER BY 1, 2, 3, 4, 5, 6",
        "");
    while (sql_next(row, err)) {
        struct source_dump dump = {.columns.packed.ids.dump = sql_index(row, 6),
                                   .upid = sqlite3_column_int64(row, 7),
                                   .ts = sqlite3_column_int64(row, 8)};
        for (int kind = 0; kind < ID_KINDS; kind++) {
            dump.first_id[kind] = sqlite3_column_int64(row, kind);
            source->row_counts[kind] += sql_index(row, ID_KINDS + kind);
        }
        (void)vec_push(&source->dumps, dump, err);
    }
    sqlite3_finalize(row);
    return !error_is_set(err) && (source->dumps.count || heapgraph_fail_as_damaged(err));
}

void object_source_destroy(struct object_source *source)
{
    column_cache_destroy(&source->cache);
    for (size_t i = 0; i < source->dumps.count; i++)
        cached_dump_destroy(&source->dumps.at[i].columns);
    vec_free(&source->dumps);
    vec_free(&source->field_texts);
    intern_destroy(&source->texts);
    map_destroy(&source->data_by_object);
    value_source_destroy(&source->values);
}

size_t object_source_find(const struct object_source *source, enum id_kind kind, int64_t id)
{
    size_t low = 0, high = source->dumps.count;
    while (high - low > 1) {
        size_t middle = low + (high - low) / 2;
        if (source->dumps.at[middle].first_id[kind] <= id)
            low = middle;
        else
            high = middle;
    }
    return low;
}

static bool read_fields(struct object_source *source, struct error *err)
{
    sqlite3_stmt *row = sql_query(
        source->cache.db, err,
        "SELECT name, type_name, deobfuscated_name FROM main._java_field ORDER BY id", "");
    source->field_texts.count = 0;
    while (sql_next(row, err)) {
        for (int i = 0; i < FIELD_TEXTS; i++) {
            bool is_null = sqlite3_column_type(row, i) == SQLITE_NULL;
            (void)vec_push(&source->field_texts,
                           is_null ? NULL : intern_keep(&source->texts, sql_text(row, i), err),
                           err);
        }
    }
    sqlite3_finalize(row);
    return !error_is_set(err);
}

const char *object_source_field(struct object_source *source, int64_t field, enum field_text text,
                                struct error *err)
{
    source->has_fields = source->has_fields || read_fields(source, err);
    size_t place = (size_t)field * FIELD_TEXTS + text;
    bool is_named =
        field >= 0 && (place < source->field_texts.count || heapgraph_fail_as_damaged(err));
    return is_named ? source->field_texts.at[place] : NULL;
}

static bool read_data(struct object_source *source, struct error *err)
{
    sqlite3_stmt *row =
        sql_query(source->cache.db, err, "SELECT object_id, id FROM main._object_data", "");
    while (sql_next(row, err))
        if (sql_index(row, 1) != NONE)
            map_set(&source->data_by_object, (uint64_t)sqlite3_column_int64(row, 0),
                    sql_index(row, 1), err);
    sqlite3_finalize(row);
    return !error_is_set(err);
}

int64_t object_source_data(struct object_source *source, int64_t object_id, struct error *err)
{
    if (source->values.db)
        return value_source_has_data(&source->values, object_id, err) ? object_id : -1;
    source->has_data = source->has_data || read_data(source, err);
    uint32_t row = map_get(&source->data_by_object, (uint64_t)object_id);
    return row == NONE ? -1 : (int64_t)row;
}
