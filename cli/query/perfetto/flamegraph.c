#include "cli/query/perfetto/flamegraph.h"

#include "base/text.h"
#include "heapgraph/load.h"

enum flame_argument { PROFILE_TYPE, TS, TS_CONSTRAINT, UPID, UPID_GROUP, FOCUS, FLAME_ARGUMENTS };
enum flame_measure { COUNT, SIZE, ALLOC_COUNT, ALLOC_SIZE, FLAME_MEASURES };

struct flame_node {
    uint32_t parent, depth;
    uint32_t name, library, file; /* in `texts`; the file may be NONE */
    int64_t line;                 /* or -1 */
    int64_t ts;
    uint64_t self[FLAME_MEASURES], total[FLAME_MEASURES]; /* unsigned, since sums may wrap */
    bool is_within_match, is_shown;
    uint32_t row;
};

struct flame {
    sqlite3 *db;
    sqlite3_value **arguments;
    int64_t ts;
    VEC(struct flame_node) nodes;
    struct intern texts, keys; /* a node's key has its index */
    struct error *err;
};

static const char *text_argument(const struct flame *flame, enum flame_argument argument)
{
    return (const char *)sqlite3_value_text(flame->arguments[argument]);
}

static bool lacks(const struct flame *flame, enum flame_argument argument)
{
    return sqlite3_value_type(flame->arguments[argument]) == SQLITE_NULL;
}

/* The child of `parent` that has this name and library, which is added if it is new; or NONE. */
static uint32_t find_node(struct flame *flame, uint32_t parent, uint32_t name, uint32_t library)
{
    uint32_t key[] = {parent, name, library};
    uint32_t node = intern_add(&flame->keys, bytes_of(key, sizeof key), flame->err);
    if (node == flame->nodes.count) {
        uint32_t depth = parent == NONE ? 0 : flame->nodes.at[parent].depth + 1;
        struct flame_node fresh = {parent, depth, name, library, NONE, -1, flame->ts};
        (void)vec_push(&flame->nodes, fresh, flame->err);
    }
    return error_is_set(flame->err) ? NONE : node;
}

/* All stacks of the trace, merged by name. `nodes` gives each callsite's innermost function. */
static bool add_stacks(struct flame *flame, struct map *nodes)
{
    struct error *err = flame->err;
    sqlite3_stmt *row = sql_query(
        flame->db, err,
        "SELECT c.id, c.parent_id, coalesce(s.name, f.deobfuscated_name, f.name), m.name,"
        " s.source_file, coalesce(s.line_number, -1)"
        " FROM main.stack_profile_callsite c CROSS JOIN main.stack_profile_frame f ON f.id = "
        "frame_id"
        " LEFT JOIN main.stack_profile_mapping m ON m.id = f.mapping"
        " LEFT JOIN main.stack_profile_symbol s USING (symbol_set_id) ORDER BY c.id, s.id DESC",
        "");
    while (sql_next(row, err)) {
        uint32_t callsite = sql_index(row, 0), caller = map_get(nodes, callsite);
        size_t next = flame->nodes.count;
        uint32_t node =
            find_node(flame, caller != NONE ? caller : map_get(nodes, sql_index(row, 1)),
                      intern_add(&flame->texts, sql_bytes(row, 2), err),
                      intern_add(&flame->texts, sql_bytes(row, 3), err));
        if (node == NONE || !map_set(nodes, callsite, node, err) || node != next)
            continue;
        flame->nodes.at[node].line = sqlite3_column_int64(row, 5);
        if (sqlite3_column_type(row, 4) != SQLITE_NULL)
            flame->nodes.at[node].file = intern_add(&flame->texts, sql_bytes(row, 4), err);
    }
    sqlite3_finalize(row);
    return !error_is_set(err);
}

/* Each row is a callsite, a time, and the measures. Finalizes the statement. */
static bool add_samples(struct flame *flame, sqlite3_stmt *row)
{
    struct map nodes = {0};
    add_stacks(flame, &nodes);
    while (sql_next(row, flame->err)) {
        uint32_t node = map_get(&nodes, sql_index(row, 0));
        for (int i = 0; node < flame->nodes.count && i < FLAME_MEASURES; i++) {
            flame->nodes.at[node].ts = sqlite3_column_int64(row, 1);
            flame->nodes.at[node].self[i] += (uint64_t)sqlite3_column_int64(row, 2 + i);
        }
    }
    sqlite3_finalize(row);
    map_destroy(&nodes);
    return !error_is_set(flame->err);
}

static bool fail_for_want_of_dump(const struct flame *flame, const char *what, const char *table)
{
    error_set(flame->err, ERROR_USAGE, "experimental_flamegraph found no %s for that upid and ts",
              what);
    return error_advise(flame->err, "SELECT DISTINCT ts, upid FROM %s lists them.", table);
}

static bool add_native(struct flame *flame)
{
#define ALLOCATIONS " FROM main.heap_profile_allocation WHERE ts <= ?1 AND upid = ?2"
    int64_t upid = sqlite3_value_int64(flame->arguments[UPID]);
    if (lacks(flame, UPID) ||
        !sql_number(flame->db, flame->err, "SELECT 1" ALLOCATIONS, "II", flame->ts, upid))
        return fail_for_want_of_dump(flame, "allocations", "heap_profile_allocation");
    return add_samples(
        flame,
        sql_query(flame->db, flame->err,
                  "SELECT callsite_id, ?1, count, size, max(count, 0), max(size, 0)" ALLOCATIONS,
                  "II", flame->ts, upid));
}

/* Narrows a range by conditions such as ">=100,<200". The first one's bound is the graph's time. */
static bool read_range(struct flame *flame, const char *text, int64_t *first, int64_t *last)
{
    for (bool is_first = true; text && *text; is_first = false) {
        bool is_lower = *text == '>', is_open = text[1] != '=';
        const char *number = text + 2 - is_open;
        char *end = NULL;
        int64_t bound = is_lower || *text == '<' ? strtoll(number, &end, 10) : 0;
        if (!end || end == number || (*end && *end != ',') || bound == INT64_MAX ||
            bound == INT64_MIN)
            return error_set(flame->err, ERROR_USAGE,
                             "experimental_flamegraph takes times such as '>=100,<200'");
        bound += is_lower ? is_open : -is_open;
        *first = is_lower ? MAX_OF(*first, bound) : *first;
        *last = is_lower ? *last : MIN_OF(*last, bound);
        flame->ts = is_first ? bound : flame->ts;
        text = end + (*end == ',');
    }
    return true;
}

static bool add_perf(struct flame *flame)
{
    int64_t first = INT64_MIN, last = INT64_MAX;
    flame->ts = 0;
    return read_range(flame, text_argument(flame, TS_CONSTRAINT), &first, &last) &&
           add_samples(flame,
                       sql_query(flame->db, flame->err,
                                 "SELECT callsite_id, ts, 1, 1, 0, 0 FROM main.perf_sample"
                                 " JOIN main.thread USING (utid) WHERE ts BETWEEN ? AND ? AND"
                                 " instr(',' || replace(?, ' ', '') || ',', ',' || upid || ',')"
                                 " ORDER BY ts",
                                 "IIt", first, last,
                                 text_argument(flame, lacks(flame, UPID) ? UPID_GROUP : UPID)));
}

/* Counts one object, or its native bytes, under `parent`. */
static uint32_t add_object(struct flame *flame, uint32_t parent, struct bytes name, int64_t size)
{
    uint32_t node = find_node(flame, parent, intern_add(&flame->texts, name, flame->err),
                              intern_add_text(&flame->texts, "JAVA", flame->err));
    if (node != NONE) {
        flame->nodes.at[node].self[COUNT]++;
        flame->nodes.at[node].self[SIZE] += (uint64_t)size;
    }
    return node;
}

static void add_objects(struct flame *flame, const struct heapgraph *graph)
{
    static const char native[] = "[native] ";
    uint32_t *nodes = mem_new(graph->objects.count, sizeof *nodes, flame->err);
    struct buf name = {0};
    for (uint32_t i = 0; nodes && i < graph->reachable_count && !error_is_set(flame->err); i++) {
        uint32_t index = graph->by_distance[i], holder = graph->holder[index];
        const struct heapgraph_object *object = &graph->objects.at[index];
        name.size = 0;
        buf_add_text(&name, native);
        buf_add_text(&name, graph->classes.at[object->class].name);
        if (object->root_type != NOT_A_ROOT)
            buf_printf(&name, " [%s]", root_type_names[object->root_type]);
        if (!buf_check(&name, flame->err))
            break;
        nodes[index] =
            add_object(flame, holder == NONE ? NONE : nodes[holder],
                       bytes_after(buf_bytes(&name), sizeof native - 1), MAX_OF(object->size, 0));
        if (heapgraph_native_bytes(graph, index))
            add_object(flame, nodes[index], buf_bytes(&name), heapgraph_native_bytes(graph, index));
    }
    buf_destroy(&name);
    free(nodes);
}

static bool add_java(struct flame *flame)
{
    sqlite3_stmt *row = sql_query(flame->db, flame->err,
                                  "SELECT dump_id FROM main._java_dump WHERE ts = ? AND upid = ?",
                                  "It", flame->ts, text_argument(flame, UPID));
    uint32_t dump = sql_next(row, flame->err) ? sql_index(row, 0) : NONE;
    sqlite3_finalize(row);
    if (dump == NONE)
        return fail_for_want_of_dump(flame, "Java dump", "heap_graph");
    struct loaded_graph loaded;
    if (heapgraph_load(&loaded, flame->db, dump, flame->err))
        add_objects(flame, &loaded.graph);
    loaded_graph_destroy(&loaded);
    return !error_is_set(flame->err);
}

static bool contains_in_either_case(const char *text, const char *part)
{
    int size = (int)strlen(part);
    while (*text && sqlite3_strnicmp(text, part, size) != 0)
        text++;
    return *text || size == 0;
}

/* A focus shows the nodes that have it in their names, with all above and below them. */
static void add_up(struct flame *flame, const char *focus)
{
    struct flame_node *nodes = flame->nodes.at;
    for (size_t i = 0; i < flame->nodes.count; i++)
        nodes[i].is_shown = nodes[i].is_within_match =
            (nodes[i].parent != NONE && nodes[nodes[i].parent].is_within_match) ||
            contains_in_either_case(intern_text(&flame->texts, nodes[i].name), focus);
    for (size_t i = flame->nodes.count; i-- > 0;) {
        struct flame_node *node = &nodes[i];
        for (int measure = 0; node->is_shown && measure < FLAME_MEASURES; measure++) {
            node->total[measure] += node->self[measure];
            if (node->parent != NONE) {
                nodes[node->parent].total[measure] += node->total[measure];
                nodes[node->parent].is_shown = true;
            }
        }
    }
}

static void add_number_or_null(struct row_set *rows, int64_t number, struct error *err)
{
    (void)(number < 0 ? row_set_add_null(rows, err) : row_set_add_integer(rows, number, err));
}

static void write_rows(struct flame *flame, struct row_set *rows)
{
    struct error *err = flame->err;
    for (size_t i = 0; i < flame->nodes.count && !error_is_set(err); i++) {
        struct flame_node *node = &flame->nodes.at[i];
        if (!node->is_shown)
            continue;
        node->row = (uint32_t)row_set_count(rows);
        row_set_add_integer(rows, node->row, err);
        row_set_add_integer(rows, node->ts, err);
        row_set_add_integer(rows, node->depth, err);
        row_set_add_text(rows, intern_text(&flame->texts, node->name), err);
        row_set_add_text(rows, intern_text(&flame->texts, node->library), err);
        for (int measure = 0; measure < FLAME_MEASURES; measure++) {
            row_set_add_integer(rows, (int64_t)node->self[measure], err);
            row_set_add_integer(rows, (int64_t)node->total[measure], err);
        }
        add_number_or_null(rows, node->depth ? (int64_t)flame->nodes.at[node->parent].row : -1,
                           err);
        row_set_add_text(rows, node->file == NONE ? NULL : intern_text(&flame->texts, node->file),
                         err);
        add_number_or_null(rows, node->line, err);
    }
}

static bool add_nodes(struct flame *flame)
{
    const char *type = lacks(flame, PROFILE_TYPE) ? "" : text_argument(flame, PROFILE_TYPE);
    if (!type)
        return error_out_of_memory(flame->err);
    if (strcmp(type, "native") == 0)
        return add_native(flame);
    if (strcmp(type, "graph") == 0)
        return add_java(flame);
    if (strcmp(type, "perf") == 0)
        return add_perf(flame);
    error_set(flame->err, ERROR_USAGE, "experimental_flamegraph has no type '%s'", type);
    return error_advise(flame->err, "The types are 'native', 'graph' and 'perf'.");
}

static bool fill_flamegraph(const struct table_function *function, sqlite3 *db,
                            sqlite3_value **arguments, struct row_set *rows, struct error *err)
{
    (void)function;
    struct flame flame = {db, arguments, sqlite3_value_int64(arguments[TS]), .err = err};
    if (add_nodes(&flame)) {
        const char *focus = text_argument(&flame, FOCUS);
        add_up(&flame, focus ? focus : "");
        write_rows(&flame, rows);
    }
    vec_free(&flame.nodes);
    intern_destroy(&flame.texts);
    intern_destroy(&flame.keys);
    return !error_is_set(err);
}

const struct table_function flamegraph_function = {
    .name = "experimental_flamegraph",
    .columns = "id, ts, depth, name, map_name, count, cumulative_count, size, cumulative_size,"
               " alloc_count, cumulative_alloc_count, alloc_size, cumulative_alloc_size, parent_id,"
               " source_file, line_number, profile_type HIDDEN, ts_in HIDDEN, ts_constraint HIDDEN,"
               " upid HIDDEN, upid_group HIDDEN, focus_str HIDDEN",
    .column_count = 16,
    .argument_count = FLAME_ARGUMENTS,
    .fill = fill_flamegraph,
};
