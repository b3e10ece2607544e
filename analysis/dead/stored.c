#include "analysis/dead/stored.h"

#include "heapgraph/load.h"

#include <stdio.h>

static enum liveness liveness_named(const char *name)
{
    for (enum liveness liveness = 0; liveness < LIVENESS_KINDS; liveness++)
        if (strcmp(liveness_names[liveness], name) == 0)
            return liveness;
    return LIVENESS_UNKNOWN;
}

static enum strength read_strength(sqlite3_stmt *row, int column, struct error *err)
{
    enum strength strength = strength_named(sql_text(row, column));
    if (strength == STRENGTH_NONE)
        database_damaged("dead_object", err);
    return strength;
}

static bool read_paths(marked_path_vec *paths, sqlite3 *db, int64_t dump, int64_t leak,
                       struct intern *texts, struct error *err)
{
    sqlite3_stmt *row =
        sql_query(db, err,
                  "SELECT step = 1, holder, strength, field, class, detail, state, suspect"
                  " FROM dead_object_step WHERE dump_id = ? AND leak = ? ORDER BY path, step",
                  "II", dump, leak);
    while (sql_next(row, err)) {
        if (sqlite3_column_int(row, 0) || !paths->count) {
            struct marked_path path = {intern_keep(texts, sql_text(row, 1), err),
                                       read_strength(row, 2, err)};
            if (!vec_push(paths, path, err))
                break;
        }
        struct marked_step step = {
            intern_keep(texts, sql_text(row, 3), err), intern_keep(texts, sql_text(row, 4), err),
            intern_keep(texts, sql_text(row, 5), err), liveness_named(sql_text(row, 6)),
            sqlite3_column_int(row, 7) != 0};
        (void)vec_push(&vec_last(paths).steps, step, err);
    }
    sqlite3_finalize(row);
    return !error_is_set(err) && (paths->count || database_damaged("dead_object", err));
}

static bool read_summary(struct dead_leaks *leaks, sqlite3 *db, int64_t dump, struct intern *texts,
                         struct error *err)
{
    leaks->is_android =
        sql_number(db, err, "SELECT 1 FROM _dead_search WHERE dump_id = ?", "I", dump);
    if (!leaks->is_android)
        return !error_is_set(err);
    sqlite3_stmt *row = sql_query(db, err,
                                  "SELECT leak, class, reason, signature, strength, count, bytes,"
                                  " native_bytes FROM _dead_leak WHERE dump_id = ? ORDER BY leak",
                                  "I", dump);
    while (sql_next(row, err)) {
        struct dead_leak leak = {
            .class = intern_keep(texts, sql_text(row, 1), err),
            .reason = intern_keep(texts, sql_text(row, 2), err),
            .strength = read_strength(row, 4, err),
            .count = size_within_reason(sqlite3_column_int64(row, 5)),
            .bytes = size_within_reason(sqlite3_column_int64(row, 6)),
            .native_bytes = size_within_reason(sqlite3_column_int64(row, 7)),
        };
        snprintf(leak.signature.text, sizeof leak.signature.text, "%s", sql_text(row, 3));
        if (vec_push(&leaks->all, leak, err))
            read_paths(&vec_last(&leaks->all).paths, db, dump, sqlite3_column_int64(row, 0), texts,
                       err);
    }
    sqlite3_finalize(row);
    return !error_is_set(err);
}

bool dead_leaks_load(struct dead_leaks *leaks, bool *is_unknown, sqlite3 *db,
                     const struct dump *dump, struct intern *texts, struct error *err)
{
    *leaks = (struct dead_leaks){0};
    *is_unknown = false;
    if (sql_number(db, err, "PRAGMA user_version", "") != 1)
        return read_summary(leaks, db, dump->id, texts, err);
    if (!sql_number(db, err, "SELECT live_count FROM heap_class WHERE dump_id = ? AND class = ?",
                    "It", dump->id, lifecycle_lists[0].keeper))
        return !error_is_set(err);
    *is_unknown = !sql_number(db, err, "SELECT has_objects FROM _dump WHERE id = ?", "I", dump->id);
    if (*is_unknown)
        return !error_is_set(err);

    struct loaded_graph loaded;
    bool ok = heapgraph_load(&loaded, db, (uint32_t)dump->id, err) &&
              dead_leaks_find(leaks, &loaded.graph, texts, err);
    loaded_graph_destroy(&loaded);
    return ok;
}
