/* The database has each dump's sizes in full, on a tree that all dumps
 * share, so a dump's changes are its differences from the one before. */
#include "analysis/history_classes.h"

struct sizes {
    int64_t size, count;
};

/* Fills `nodes`, from ids in java_tree_node to ours. Those that differ only in the type of their
 * root or heap become one. */
static bool read_tree(struct history_builder *builder, bool by_dominator, struct map *nodes,
                      struct error *err)
{
    struct history *history = builder->history;
    sqlite3_stmt *rows = sql_query(
        builder->db, err,
        "SELECT n.id, n.parent_id, CASE WHEN n.is_native THEN '[native] ' || t.name ELSE "
        "t.name END "
        "FROM java_tree_node n LEFT JOIN java_type t ON t.id = n.type_id "
        "WHERE n.upid = ?1 AND n.by_dominator = ?2 AND n.id BETWEEN" /* to spare a scan of all */
        " (SELECT min((SELECT min(node_id) FROM java_tree_size WHERE dump_id = d.id))"
        "  FROM _dump d WHERE upid = ?1) AND"
        " (SELECT max((SELECT max(node_id) FROM java_tree_size WHERE dump_id = d.id))"
        "  FROM _dump d WHERE upid = ?1) "
        "ORDER BY n.id",
        "xi", history->heap->upid, by_dominator);
    while (sql_next(rows, err)) {
        uint32_t parent_id = sql_index(rows, 1);
        uint32_t parent = parent_id == NONE ? 0 : map_get(nodes, parent_id);
        if (parent == NONE) {
            database_damaged("java_tree_node", err);
            break;
        }
        uint32_t frame = frame_add_class(history->frames, sql_text(rows, 2), err);
        uint32_t node = history_add_node(builder, parent, frame, err);
        if (node != NONE)
            map_set(nodes, sql_index(rows, 0), node, err);
    }
    sqlite3_finalize(rows);
    return !error_is_set(err);
}

static bool read_sizes(struct history_builder *builder, sqlite3_stmt *rows, const struct map *nodes,
                       struct sizes *sizes, struct error *err)
{
    while (sql_next(rows, err)) {
        struct change row = {map_get(nodes, sql_index(rows, 0)), history_read_number(rows, 1),
                             history_read_number(rows, 2)};
        if (row.node != NONE && history_check_sums(builder, row, err)) {
            sizes[row.node].size += row.size;
            sizes[row.node].count += row.count;
        }
    }
    return !error_is_set(err);
}

static bool read_dumps(struct history_builder *builder, const struct map *nodes, struct error *err)
{
    const struct heap *heap = builder->history->heap;
    size_t count = builder->history->nodes.count;
    struct sizes *before = mem_new(count, sizeof *before, err);
    struct sizes *now = mem_new(count, sizeof *now, err);
    sqlite3_stmt *rows = sql_query(
        builder->db, err,
        "SELECT node_id, self_bytes, self_count FROM java_tree_size WHERE dump_id = ?", "");
    bool ok = before && now;
    for (size_t i = 0; ok && i < heap->dumps.count; i++) {
        ok = sql_rebind(rows, err, "I", heap->dumps.at[i].id) &&
             read_sizes(builder, rows, nodes, now, err);
        for (uint32_t node = 1; ok && node < count; node++) {
            struct change change = {node, now[node].size - before[node].size,
                                    now[node].count - before[node].count};
            if (change.size != 0 || change.count != 0)
                ok = history_add_change(builder, change, err);
            before[node] = now[node];
            now[node] = (struct sizes){0};
        }
        ok = ok && history_end_dump(builder, err);
    }
    sqlite3_finalize(rows);
    free(before);
    free(now);
    return !error_is_set(err);
}

bool history_load_classes(struct history_builder *builder, bool by_dominator, struct error *err)
{
    struct map nodes = {0};
    bool ok = read_tree(builder, by_dominator, &nodes, err) && read_dumps(builder, &nodes, err);
    map_destroy(&nodes);
    return ok;
}
