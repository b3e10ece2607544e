/* A search narrows the rows by at most one key, by dump and by a range of ids. It may give more
 * rows than match, since SQLite checks each condition again. Rows always come in the order of their
 * ids. */
#include "cli/query/object_tables.h"

#include "cli/query/object_source.h"
#include "heapgraph/load.h"
#include "heapgraph/packed_values.h"

/* How a column of SQL shows its packed one. */
enum form {
    AS_OWN_ID,
    AS_UPID,
    AS_TS,
    AS_OBJECT_DATA,
    AS_NUMBER, /* this and the following have a packed column */
    AS_PRESENCE,
    AS_ID,
    AS_OWNERS_SET,
    AS_HEAP_TYPE,
    AS_ROOT_TYPE,
    AS_FIELD_NAME,
    AS_FIELD_TYPE_NAME,
    AS_FIELD_DEOBFUSCATED_NAME,
};

/* How to find the rows that have a given id in a column. The best come last. */
enum row_search { BY_SCAN, BY_INDEX, BY_SIBLINGS, BY_REFERENCES, BY_OWNER, BY_ROW };

struct object_column {
    const char *name;
    enum form form;
    enum heapgraph_column packed;
    enum id_kind ids;
    enum row_search search;
};

enum { MOST_COLUMNS = 12 };

static const struct object_layout {
    const char *name;
    bool is_reachable_only;
    struct object_column columns[MOST_COLUMNS + 1]; /* the id is first */
} layouts[] = {
    {"heap_graph_object",
     false,
     {
         {"id", AS_OWN_ID, COLUMN_CLASS, OBJECT_IDS, BY_ROW},
         {"upid", AS_UPID},
         {"graph_sample_ts", AS_TS},
         {"self_size", AS_NUMBER, COLUMN_SIZE},
         {"native_size", AS_NUMBER, COLUMN_NATIVE_BYTES},
         {"reference_set_id", AS_ID, COLUMN_FIRST_REFERENCE, REFERENCE_IDS, BY_OWNER},
         {"reachable", AS_PRESENCE, COLUMN_DISTANCE},
         {"heap_type", AS_HEAP_TYPE, COLUMN_HEAP_TYPE},
         {"type_id", AS_ID, COLUMN_CLASS, CLASS_IDS, BY_INDEX},
         {"root_type", AS_ROOT_TYPE, COLUMN_ROOT_TYPE},
         {"root_distance", AS_NUMBER, COLUMN_DISTANCE},
         {"object_data_id", AS_OBJECT_DATA},
     }},
    {"heap_graph_reference",
     false,
     {
         {"id", AS_OWN_ID, COLUMN_OWNER, REFERENCE_IDS, BY_ROW},
         {"reference_set_id", AS_OWNERS_SET, COLUMN_OWNER, REFERENCE_IDS, BY_SIBLINGS},
         {"owner_id", AS_ID, COLUMN_OWNER, OBJECT_IDS, BY_REFERENCES},
         {"owned_id", AS_ID, COLUMN_TARGET, OBJECT_IDS, BY_INDEX},
         {"field_name", AS_FIELD_NAME, COLUMN_FIELD},
         {"field_type_name", AS_FIELD_TYPE_NAME, COLUMN_FIELD},
         {"deobfuscated_field_name", AS_FIELD_DEOBFUSCATED_NAME, COLUMN_FIELD},
     }},
    {"heap_graph_dominator_tree",
     true,
     {
         {"id", AS_OWN_ID, COLUMN_CLASS, OBJECT_IDS, BY_ROW},
         {"idom_id", AS_ID, COLUMN_DOMINATOR, OBJECT_IDS, BY_INDEX},
         {"dominated_obj_count", AS_NUMBER, COLUMN_DOMINATED_COUNT},
         {"dominated_size_bytes", AS_NUMBER, COLUMN_DOMINATED_BYTES},
         {"dominated_native_size_bytes", AS_NUMBER, COLUMN_DOMINATED_NATIVE_BYTES},
         {"depth", AS_NUMBER, COLUMN_DEPTH},
     }},
};

struct object_table {
    sqlite3_vtab base;
    const struct object_layout *layout;
    struct object_source *source;
};

/* A plan's number has a bit for each that it takes, and above them the column of its key. */
enum argument { KEY, UPID, TS, LEAST_ID, GREATEST_ID, ARGUMENTS };

struct object_cursor {
    sqlite3_vtab_cursor base;
    const struct object_layout *layout;
    struct object_source *source;
    const struct object_column *key; /* or NULL */
    bool has[ARGUMENTS];
    int64_t arguments[ARGUMENTS];

    size_t next_dump, end_dump;
    struct source_dump *dump; /* NULL at the end */
    uint32_t next, end;       /* rows of the dump, or places in the key's index */
    uint32_t row;
    struct error err;
};

static int table_connect(sqlite3 *db, void *source, int argc, const char *const *argv,
                         sqlite3_vtab **connected, char **message)
{
    (void)argc, (void)message;
    const struct object_layout *layout = layouts;
    while (strcmp(layout->name, argv[2]) != 0)
        if (++layout == layouts + COUNT_OF(layouts))
            return SQLITE_ERROR;

    struct buf sql = {0};
    for (const struct object_column *column = layout->columns; column->name; column++)
        buf_printf(&sql, "%s%s %s", sql.size ? ", " : "CREATE TABLE x(", column->name,
                   column->form >= AS_HEAP_TYPE ? "TEXT" : "INTEGER");
    buf_add_char(&sql, ')');
    int code = sqlite3_declare_vtab(db, buf_text(&sql));
    struct object_table *table = code == SQLITE_OK ? sqlite3_malloc(sizeof *table) : NULL;
    buf_destroy(&sql);
    if (!table)
        return SQLITE_NOMEM;
    *table = (struct object_table){.layout = layout, .source = source};
    *connected = &table->base;
    return SQLITE_OK;
}

static int table_disconnect(sqlite3_vtab *table)
{
    sqlite3_free(table);
    return SQLITE_OK;
}

/* What a condition on a column can be to a search, or ARGUMENTS. */
static enum argument argument_for(const struct object_column *column, int op)
{
    if (op == SQLITE_INDEX_CONSTRAINT_EQ && column->search != BY_SCAN)
        return KEY;
    if (op == SQLITE_INDEX_CONSTRAINT_EQ && (column->form == AS_UPID || column->form == AS_TS))
        return column->form == AS_UPID ? UPID : TS;
    if (column->form != AS_OWN_ID)
        return ARGUMENTS;
    if (op == SQLITE_INDEX_CONSTRAINT_GT || op == SQLITE_INDEX_CONSTRAINT_GE)
        return LEAST_ID;
    return op == SQLITE_INDEX_CONSTRAINT_LT || op == SQLITE_INDEX_CONSTRAINT_LE ? GREATEST_ID
                                                                                : ARGUMENTS;
}

static double estimate_rows(const struct object_table *table, const struct object_column *key,
                            const int *chosen)
{
    const struct object_source *source = table->source;
    double rows = source->row_counts[table->layout->columns[0].ids] + 1;
    if (key)
        return key->search >= BY_OWNER ? 1 : 1 + rows / (source->row_counts[key->ids] + 1);
    rows /= chosen[TS] >= 0 ? (double)source->dumps.count : 1;
    rows /= chosen[UPID] >= 0 ? 1.1 : 1;
    rows /= chosen[LEAST_ID] >= 0 ? 4 : 1;
    return rows / (chosen[GREATEST_ID] >= 0 ? 4 : 1) + 100;
}

static int table_plan(sqlite3_vtab *base, sqlite3_index_info *plan)
{
    const struct object_table *table = (struct object_table *)base;
    const struct object_column *columns = table->layout->columns, *key = NULL;
    int chosen[ARGUMENTS + 1] = {-1, -1, -1, -1, -1};
    for (int i = 0; i < plan->nConstraint; i++) {
        const struct object_column *column = &columns[MAX_OF(plan->aConstraint[i].iColumn, 0)];
        enum argument argument = argument_for(column, plan->aConstraint[i].op);
        if (!plan->aConstraint[i].usable ||
            (argument == KEY && key && key->search >= column->search))
            continue;
        chosen[argument] = i;
        key = argument == KEY ? column : key;
    }
    plan->idxNum = key ? (int)(key - columns) << ARGUMENTS : 0;
    for (int argument = 0, count = 0; argument < ARGUMENTS; argument++) {
        if (chosen[argument] >= 0) {
            plan->aConstraintUsage[chosen[argument]].argvIndex = ++count;
            plan->idxNum |= 1 << argument;
        }
    }
    plan->estimatedCost = estimate_rows(table, key, chosen);
    plan->estimatedRows = (int64_t)plan->estimatedCost;
    plan->orderByConsumed =
        plan->nOrderBy == 1 && plan->aOrderBy[0].iColumn <= 0 && !plan->aOrderBy[0].desc;
    return SQLITE_OK;
}

static int cursor_open(sqlite3_vtab *base, sqlite3_vtab_cursor **opened)
{
    const struct object_table *table = (struct object_table *)base;
    struct object_cursor *cursor = sqlite3_malloc(sizeof *cursor);
    if (!cursor)
        return SQLITE_NOMEM;
    *cursor = (struct object_cursor){.layout = table->layout, .source = table->source};
    *opened = &cursor->base;
    return SQLITE_OK;
}

static int cursor_close(sqlite3_vtab_cursor *cursor)
{
    sqlite3_free(cursor);
    return SQLITE_OK;
}

static int cursor_status(struct object_cursor *cursor)
{
    return heapgraph_table_status(cursor->base.pVtab, &cursor->err);
}

static inline int64_t get(struct object_cursor *cursor, enum heapgraph_column column, int64_t row)
{
    if (row < 0)
        return -1;
    return column_cache_get(&cursor->source->cache, &cursor->dump->columns, column, (uint32_t)row,
                            &cursor->err);
}

static const struct heapgraph_index *get_index(struct object_cursor *cursor)
{
    return column_cache_index(&cursor->source->cache, &cursor->dump->columns, cursor->key->packed,
                              &cursor->err);
}

static void take_rows(struct object_cursor *cursor, int64_t first, int64_t end)
{
    uint32_t length =
        heapgraph_column_length(&cursor->dump->columns.packed, cursor->layout->columns[0].packed);
    cursor->next = (uint32_t)MIN_OF(MAX_OF(first, 0), length);
    cursor->end = (uint32_t)MIN_OF(MAX_OF(end, 0), length);
}

/* Objects that were never defined have the class 0, in any dump. */
static bool seeks_class_0(const struct object_cursor *cursor)
{
    return cursor->key->ids == CLASS_IDS && cursor->arguments[KEY] == 0;
}

static void take_rows_with_key(struct object_cursor *cursor)
{
    const struct heapgraph_packed *packed = &cursor->dump->columns.packed;
    const int64_t counts[ID_KINDS] = {packed->object_count, packed->reference_count,
                                      MAX_OF(packed->class_count, 1)};
    enum row_search search = cursor->key->search;
    int64_t key = seeks_class_0(cursor)
                      ? 0
                      : cursor->arguments[KEY] - cursor->dump->first_id[cursor->key->ids];
    if (key < 0 || key >= counts[cursor->key->ids])
        return;
    if (search == BY_OWNER || search == BY_SIBLINGS)
        key = get(cursor, COLUMN_OWNER, key);

    if (search == BY_OWNER || search == BY_ROW) {
        take_rows(cursor, key, key + 1);
    } else if (search == BY_SIBLINGS || search == BY_REFERENCES) {
        int64_t first = get(cursor, COLUMN_FIRST_REFERENCE, key);
        take_rows(cursor, first, first + get(cursor, COLUMN_REFERENCE_COUNT, key));
    } else {
        const struct heapgraph_index *index = get_index(cursor);
        cursor->next = index ? index->starts[key] : 0;
        cursor->end = index ? index->starts[key + 1] : 0;
    }
}

static void enter_dump(struct object_cursor *cursor, struct source_dump *dump)
{
    const int64_t *arguments = cursor->arguments;
    cursor->dump = dump;
    cursor->next = cursor->end = 0;
    if ((cursor->has[UPID] && dump->upid != arguments[UPID]) ||
        (cursor->has[TS] && dump->ts != arguments[TS]) ||
        !column_cache_open(&cursor->source->cache, &dump->columns, &cursor->err))
        return;
    int64_t first_id = dump->first_id[cursor->layout->columns[0].ids];
    if (cursor->key)
        take_rows_with_key(cursor);
    else
        take_rows(cursor, arguments[LEAST_ID] - first_id, arguments[GREATEST_ID] - first_id + 1);
}

static int cursor_next(sqlite3_vtab_cursor *base)
{
    struct object_cursor *cursor = (struct object_cursor *)base;
    while (!error_is_set(&cursor->err)) {
        if (cursor->next < cursor->end) {
            const struct heapgraph_index *index =
                cursor->key && cursor->key->search == BY_INDEX ? get_index(cursor) : NULL;
            cursor->row = index ? index->rows[cursor->next] : cursor->next;
            cursor->next++;
            if (error_is_set(&cursor->err) || !cursor->layout->is_reachable_only ||
                get(cursor, COLUMN_DEPTH, cursor->row) > 0)
                break;
        } else if (cursor->next_dump < cursor->end_dump) {
            enter_dump(cursor, &cursor->source->dumps.at[cursor->next_dump++]);
        } else {
            cursor->dump = NULL;
            break;
        }
    }
    return cursor_status(cursor);
}

/* False if no integer is equal to it. */
static bool read_integer(sqlite3_value *value, int64_t *integer)
{
    int type = sqlite3_value_numeric_type(value);
    *integer = sqlite3_value_int64(value);
    return type == SQLITE_INTEGER ||
           (type == SQLITE_FLOAT && sqlite3_value_double(value) == (double)*integer);
}

static int cursor_start(sqlite3_vtab_cursor *base, int plan, const char *plan_text, int argc,
                        sqlite3_value **argv)
{
    (void)plan_text, (void)argc;
    struct object_cursor *cursor = (struct object_cursor *)base;
    int64_t *arguments = cursor->arguments;
    bool can_match = true;
    for (enum argument argument = 0; argument < ARGUMENTS; argument++) {
        bool is_given = plan >> argument & 1;
        cursor->has[argument] = is_given && read_integer(*argv++, &arguments[argument]);
        can_match &= !is_given || cursor->has[argument] || argument >= LEAST_ID;
    }
    const int64_t beyond_ids = INT64_MAX / 2;
    arguments[LEAST_ID] = cursor->has[LEAST_ID] ? MAX_OF(arguments[LEAST_ID], 0) : 0;
    arguments[GREATEST_ID] = cursor->has[GREATEST_ID]
                                 ? MIN_OF(MAX_OF(arguments[GREATEST_ID], -1), beyond_ids)
                                 : beyond_ids;
    cursor->key = cursor->has[KEY] ? &cursor->layout->columns[plan >> ARGUMENTS] : NULL;

    if (cursor->key && !seeks_class_0(cursor)) {
        cursor->next_dump = object_source_find(cursor->source, cursor->key->ids, arguments[KEY]);
        cursor->end_dump = cursor->next_dump + 1;
    } else {
        enum id_kind ids = cursor->layout->columns[0].ids;
        cursor->next_dump = object_source_find(cursor->source, ids, arguments[LEAST_ID]);
        cursor->end_dump = object_source_find(cursor->source, ids, arguments[GREATEST_ID]) + 1;
    }
    cursor->end_dump = can_match ? cursor->end_dump : 0;
    cursor->next = cursor->end = 0;
    return cursor_next(base);
}

static int cursor_is_done(sqlite3_vtab_cursor *base)
{
    return !((struct object_cursor *)base)->dump;
}

static int cursor_row_id(sqlite3_vtab_cursor *base, sqlite3_int64 *id)
{
    const struct object_cursor *cursor = (struct object_cursor *)base;
    *id = cursor->dump->first_id[cursor->layout->columns[0].ids] + cursor->row;
    return SQLITE_OK;
}

/* False for NULL. */
static bool read_number(struct object_cursor *cursor, const struct object_column *column,
                        int64_t *value)
{
    const struct source_dump *dump = cursor->dump;
    int64_t first_id = dump->first_id[column->ids];
    switch (column->form) {
    case AS_OWN_ID:
        *value = first_id + cursor->row;
        return true;
    case AS_UPID:
    case AS_TS:
        *value = column->form == AS_UPID ? dump->upid : dump->ts;
        return true;
    case AS_OBJECT_DATA:
        *value = object_source_data(cursor->source, first_id + cursor->row, &cursor->err);
        return *value >= 0;
    case AS_PRESENCE:
        *value = *value >= 0;
        return true;
    case AS_OWNERS_SET:
        *value = first_id + get(cursor, COLUMN_FIRST_REFERENCE, *value);
        return true;
    case AS_ID: {
        bool is_some = *value >= 0;
        *value = is_some ? first_id + *value : 0;
        return is_some || column->ids == CLASS_IDS;
    }
    default:
        return true;
    }
}

static const char *read_text(struct object_cursor *cursor, enum form form, int64_t value)
{
    if (form == AS_HEAP_TYPE || form == AS_ROOT_TYPE)
        return value < 0 ? NULL : (form == AS_HEAP_TYPE ? heap_type_names : root_type_names)[value];
    return object_source_field(cursor->source, value, (enum field_text)(form - AS_FIELD_NAME),
                               &cursor->err);
}

/* A result that is not set is NULL. */
static int cursor_column(sqlite3_vtab_cursor *base, sqlite3_context *result, int number)
{
    struct object_cursor *cursor = (struct object_cursor *)base;
    const struct object_column *column = &cursor->layout->columns[number];
    int64_t value = column->form >= AS_NUMBER ? get(cursor, column->packed, cursor->row) : 0;
    if (column->form >= AS_HEAP_TYPE)
        sqlite3_result_text(result, read_text(cursor, column->form, value), -1, SQLITE_STATIC);
    else if (read_number(cursor, column, &value))
        sqlite3_result_int64(result, value);
    return cursor_status(cursor);
}

static void free_source(void *source)
{
    object_source_destroy(source);
    free(source);
}

static bool show_that_all_have_objects(sqlite3 *db, struct error *err)
{
    sqlite3_stmt *view =
        sql_query(db, err,
                  "SELECT 'CREATE TEMP VIEW heap_dump AS SELECT ' || group_concat(CASE name"
                  " WHEN 'has_objects' THEN 'CASE kind WHEN ''graph'' THEN 1 END AS has_objects'"
                  " ELSE printf('\"%w\"', name) END, ', ') || ' FROM main.heap_dump'"
                  " FROM pragma_table_info('heap_dump', 'main')",
                  "");
    char *sql = sql_next(view, err) ? mem_copy_text(sql_text(view, 0), err) : NULL;
    sqlite3_finalize(view);
    sql_script(db, sql, err);
    free(sql);
    return !error_is_set(err);
}

bool object_tables_install(sqlite3 *db, struct error *err)
{
    static const sqlite3_module module = {
        .xCreate = table_connect,
        .xConnect = table_connect,
        .xBestIndex = table_plan,
        .xDisconnect = table_disconnect,
        .xDestroy = table_disconnect,
        .xOpen = cursor_open,
        .xClose = cursor_close,
        .xFilter = cursor_start,
        .xNext = cursor_next,
        .xEof = cursor_is_done,
        .xColumn = cursor_column,
        .xRowid = cursor_row_id,
    };
    struct object_source *source =
        heapgraph_are_packed(db, err) ? mem_new(1, sizeof *source, err) : NULL;
    if (!source)
        return !error_is_set(err);
    source->cache.db = db;
    if (sqlite3_create_module_v2(db, "packed_graph", &module, source, free_source) != SQLITE_OK)
        return error_out_of_memory(err);
    object_source_list_dumps(source, err);
    for (size_t i = 0; i < COUNT_OF(layouts); i++) {
        char *sql =
            mem_format(err, "CREATE VIRTUAL TABLE temp.%s USING packed_graph", layouts[i].name);
        sql_script(db, sql, err);
        free(sql);
    }
    source->values.db = heapgraph_values_are_packed(db, err) ? db : NULL;
    if (source->values.db)
        value_tables_install(&source->values, "", err);
    if (sql_number(db, err, "SELECT 1 FROM _dump WHERE NOT has_objects", ""))
        show_that_all_have_objects(db, err);
    return !error_is_set(err);
}
