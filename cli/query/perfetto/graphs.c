#include "cli/query/perfetto/graphs.h"

#include "cli/query/extension/table_function.h"
#include "cli/query/perfetto/edges.h"
#include "cli/query/tokens.h"

/* The types of SQLite's pointer values, which no SQL can forge. */
#define EDGES "heaplapse edges"
#define ROWS "heaplapse rows"

#define SCAN_COLUMNS "c0, c1, c2, c3, c4, c5, c6, c7"
enum {
    SCAN_COLUMN_COUNT = 8,
    /* A plain scan takes fewer steps than there are nodes, unless it goes round a cycle. Its query
     * may mean to, for a while. */
    SPARE_STEPS = 10000,
};

/* What an aggregate has gathered, or NULL when memory runs out. It starts as zeros. */
static void *gathered(sqlite3_context *context, size_t size, struct error *err)
{
    void **state = sqlite3_aggregate_context(context, sizeof *state);
    if (!state)
        error_out_of_memory(err);
    else if (!*state)
        *state = mem_new(1, size, err);
    return state ? *state : NULL;
}

static void hand_over(sqlite3_context *context, size_t size, const char *type,
                      void (*destroy)(void *))
{
    struct extension *extension = sqlite3_user_data(context);
    void *state = gathered(context, size, &extension->failure);
    if (state)
        sqlite3_result_pointer(context, state, type, destroy);
    extension_check_call(extension, context);
}

static void gather_edge(sqlite3_context *context, int count, sqlite3_value **ends)
{
    (void)count;
    struct extension *extension = sqlite3_user_data(context);
    struct edges *edges = gathered(context, sizeof *edges, &extension->failure);
    if (edges && sqlite3_value_type(ends[0]) != SQLITE_NULL &&
        sqlite3_value_type(ends[1]) != SQLITE_NULL)
        edges_add(edges, sqlite3_value_int64(ends[0]), sqlite3_value_int64(ends[1]),
                  &extension->failure);
    extension_check_call(extension, context);
}

static void free_edges(void *edges)
{
    edges_destroy(edges);
    free(edges);
}

static void finish_edges(sqlite3_context *context)
{
    hand_over(context, sizeof(struct edges), EDGES, free_edges);
}

/* The first value is a node's id. A row without one is left out. */
static void gather_row(sqlite3_context *context, int count, sqlite3_value **values)
{
    struct extension *extension = sqlite3_user_data(context);
    struct row_set *rows = gathered(context, sizeof *rows, &extension->failure);
    if (rows && count && sqlite3_value_type(values[0]) != SQLITE_NULL) {
        if (!rows->column_count)
            row_set_init(rows, extension->db, (size_t)count);
        row_set_add_integer(rows, sqlite3_value_int64(values[0]), &extension->failure);
        for (int i = 1; i < count; i++)
            row_set_add_value(rows, values[i], &extension->failure);
    }
    extension_check_call(extension, context);
}

static void free_rows(void *rows)
{
    row_set_destroy(rows);
    free(rows);
}

static void finish_rows(sqlite3_context *context)
{
    hand_over(context, sizeof(struct row_set), ROWS, free_rows);
}

static void *pointer_of(sqlite3_value *value, const char *type, struct error *err)
{
    void *pointer = sqlite3_value_pointer(value, type);
    if (!pointer)
        error_set(err, ERROR_USAGE,
                  "only the macros of graphs.search and graphs.scan can call that");
    return pointer;
}

static bool list_starts(struct edges *edges, const struct row_set *rows, u32_vec *starts,
                        struct error *err)
{
    for (size_t row = 0; row < row_set_count(rows) && !error_is_set(err); row++)
        (void)vec_push(starts, edges_node(edges, row_set_get(rows, row, 0).integer, err), err);
    return !error_is_set(err);
}

static bool fill_search(const struct table_function *function, sqlite3 *db,
                        sqlite3_value **arguments, struct row_set *rows, struct error *err)
{
    (void)function, (void)db;
    struct edges *edges = pointer_of(arguments[0], EDGES, err);
    const struct row_set *first = pointer_of(arguments[1], ROWS, err);
    u32_vec starts = {0};
    visit_vec visits = {0};
    bool ok = edges && first && list_starts(edges, first, &starts, err) &&
              edges_search(edges, &starts, sqlite3_value_int(arguments[2]), &visits, err);
    for (size_t i = 0; ok && i < visits.count; i++) {
        uint32_t parent = visits.at[i].parent;
        ok = row_set_add_integer(rows, edges->nodes.at[visits.at[i].node].id, err) &&
             (parent == NONE ? row_set_add_null(rows, err)
                             : row_set_add_integer(rows, edges->nodes.at[parent].id, err));
    }
    vec_free(&starts);
    vec_free(&visits);
    return ok;
}

/* Each row of a scan's result is handed along its node's edges, to be a row of $table for the node
 * at the far end. A plain scan gives it to the very next step. An aggregating one keeps it for the
 * step of that node's level, which so has all that the node will get. */
struct graph_scan {
    const struct edges *edges;
    const uint32_t *levels; /* NULL for a plain scan */
    struct row_set *result;
    size_t handed_count; /* of its rows */
    VEC(u64_vec) steps;  /* for each: pairs of a node and a row */
};

static bool hand_on(struct graph_scan *scan, size_t next_step, struct error *err)
{
    const struct edges *edges = scan->edges;
    for (; scan->handed_count < row_set_count(scan->result); scan->handed_count++) {
        int64_t id = row_set_get(scan->result, scan->handed_count, 0).integer;
        uint32_t node = map_get(&edges->by_id, (uint64_t)id);
        if (node == NONE)
            continue;
        FOR_EACH_EDGE(edge, edges, node)
        {
            uint32_t target = edges->links.at[edge].target;
            size_t step = MAX_OF(next_step, scan->levels ? scan->levels[target] : 0);
            if ((step >= scan->steps.count && !vec_resize(&scan->steps, step + 1, err)) ||
                !vec_push(&scan->steps.at[step], map_pair(target, (uint32_t)scan->handed_count),
                          err))
                return false;
        }
    }
    return true;
}

static bool run_step(struct graph_scan *scan, size_t step, sqlite3_stmt *query, struct error *err)
{
    struct row_set *result = scan->result, table;
    u64_vec *pairs = &scan->steps.at[step];
    row_set_init(&table, sqlite3_db_handle(query), result->column_count);
    for (size_t i = 0; i < pairs->count && !error_is_set(err); i++)
        if (row_set_add_integer(&table, scan->edges->nodes.at[pairs->at[i] >> 32].id, err))
            row_set_add_from(&table, result, (uint32_t)pairs->at[i], 1, err);
    vec_free(pairs);

    sqlite3_bind_pointer(query, sqlite3_bind_parameter_index(query, "$_table"), &table, ROWS, NULL);
    while (row_set_count(&table) && extension_step(query, err)) {
        row_set_add_integer(result, sqlite3_column_int64(query, 0), err);
        for (int i = 1; i < (int)result->column_count; i++)
            row_set_add_value(result, sqlite3_column_value(query, i), err);
    }
    sqlite3_reset(query);
    row_set_destroy(&table);
    return !error_is_set(err);
}

static bool run_steps(struct graph_scan *scan, sqlite3_stmt *query, struct error *err)
{
    for (size_t step = 1; hand_on(scan, step, err) && step < scan->steps.count; step++) {
        if (step > scan->edges->nodes.count + SPARE_STEPS) {
            error_set(err, ERROR_USAGE, "the scan goes round a cycle without end");
            return error_advise(err, "Scan a tree, or let its query leave out rows past a depth.");
        }
        if (!run_step(scan, step, query, err))
            break;
    }
    return !error_is_set(err);
}

static bool copy_rows(struct row_set *rows, const struct row_set *from, struct error *err)
{
    rows->column_count = from->column_count;
    for (size_t row = 0; row < row_set_count(from); row++)
        if (!row_set_add_from(rows, from, row, 0, err))
            return false;
    return true;
}

static bool fill_scan(const struct table_function *function, sqlite3 *db, sqlite3_value **arguments,
                      struct row_set *rows, struct error *err)
{
    (void)function;
    struct edges *edges = pointer_of(arguments[0], EDGES, err);
    const struct row_set *first = pointer_of(arguments[1], ROWS, err);
    const char *sql = (const char *)sqlite3_value_text(arguments[2]);
    sqlite3_stmt *query = extension_prepare(db, sql ? sql : "", err);
    u32_vec starts = {0};
    uint32_t *levels = NULL;
    if (query && sqlite3_value_int(arguments[3]) && list_starts(edges, first, &starts, err))
        levels = edges_levels(edges, &starts, err);

    struct graph_scan scan = {edges, levels, rows};
    if (query && !error_is_set(err) && copy_rows(rows, first, err))
        run_steps(&scan, query, err);
    for (size_t i = 0; i < scan.steps.count; i++)
        vec_free(&scan.steps.at[i]);
    vec_free(&scan.steps);
    vec_free(&starts);
    free(levels);
    sqlite3_finalize(query);
    return !error_is_set(err);
}

static bool fill_step_table(const struct table_function *function, sqlite3 *db,
                            sqlite3_value **arguments, struct row_set *rows, struct error *err)
{
    (void)function, (void)db;
    const struct row_set *table = pointer_of(arguments[0], ROWS, err);
    return table && copy_rows(rows, table, err);
}

/* From "(a, b)": "id, a, b" and "c0 AS id, c1 AS a, c2 AS b". */
static bool list_columns(const char *list, struct buf *names, struct buf *aliases,
                         struct error *err)
{
    buf_add_text(names, "id");
    buf_add_text(aliases, "c0 AS id");
    bool more = token_take(&list, "(");
    for (int i = 1; more && i < SCAN_COLUMN_COUNT; i++, more = token_take(&list, ",")) {
        struct token name = token_next(&list);
        buf_printf(names, ", %.*s", name.size, name.start);
        buf_printf(aliases, ", c%d AS %.*s", i, name.size, name.start);
    }
    return (!more && token_take(&list, ")")) ||
           error_set(err, ERROR_USAGE, "a scan's columns must be up to %d names in brackets",
                     SCAN_COLUMN_COUNT - 1);
}

/* LIMIT makes SQLite copy the rows, and index the copy for a join. */
static bool write_scan(const char *const *arguments, bool aggregates, struct buf *out,
                       struct error *err)
{
    struct buf names = {0}, aliases = {0}, table = {0}, step = {0};
    list_columns(arguments[2], &names, &aliases, err);
    buf_printf(&table, "(SELECT %s FROM _step_table($_table) LIMIT -1)", buf_text(&aliases));
    buf_printf(&step, "SELECT %s FROM ", buf_text(&names));
    macros_substitute(arguments[3], "table", (const char *[]){buf_text(&table)}, &step);
    char *call = sqlite3_mprintf(
        "(SELECT %s FROM _scan((SELECT _edges(source_node_id, dest_node_id) FROM %s),"
        " (SELECT _rows(%s) FROM %s), %Q, %d) LIMIT -1)",
        buf_text(&aliases), arguments[0], buf_text(&names), arguments[1], buf_text(&step),
        aggregates);
    if (!call || names.failed || aliases.failed || table.failed || step.failed)
        error_out_of_memory(err);
    else
        buf_add_text(out, call);
    sqlite3_free(call);
    buf_destroy(&names);
    buf_destroy(&aliases);
    buf_destroy(&table);
    buf_destroy(&step);
    return !error_is_set(err);
}

static bool write_plain_scan(const char *const *arguments, struct buf *out, struct error *err)
{
    return write_scan(arguments, false, out, err);
}

static bool write_aggregating_scan(const char *const *arguments, struct buf *out, struct error *err)
{
    return write_scan(arguments, true, out, err);
}

bool graphs_install(struct extension *extension, struct macros *macros, struct error *err)
{
    static const struct extension_function aggregates[] = {
        {"_edges", 2, gather_edge, finish_edges},
        {"_rows", -1, gather_row, finish_rows},
    };
    static const struct table_function tables[] = {
        {"_search", "node_id, parent_node_id, _graph HIDDEN, _starts HIDDEN, _breadth_first HIDDEN",
         2, 3, fill_search},
        {"_scan", SCAN_COLUMNS ", _graph HIDDEN, _starts HIDDEN, _step HIDDEN, _aggregates HIDDEN",
         SCAN_COLUMN_COUNT, 4, fill_scan},
        {"_step_table", SCAN_COLUMNS ", _source HIDDEN", SCAN_COLUMN_COUNT, 1, fill_step_table},
    };
    static const struct macro scans[] = {
        {"_graph_scan", "edges,starts,columns,step", NULL, write_plain_scan, true},
        {"_graph_aggregating_scan", "edges,starts,columns,step", NULL, write_aggregating_scan,
         true},
    };
    for (size_t i = 0; i < COUNT_OF(aggregates); i++)
        extension_add_function(extension, &aggregates[i], extension, err);
    for (size_t i = 0; i < COUNT_OF(tables); i++)
        table_function_add(extension, &tables[i], err);
    for (size_t i = 0; i < COUNT_OF(scans); i++)
        macros_add(macros, scans[i], err);
    return !error_is_set(err);
}
