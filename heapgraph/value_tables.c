#include "heapgraph/value_tables.h"

#include "heapgraph/values.h"

#include <math.h>

/* A row's id is its object's, times this, plus its position among the object's fields. */
#define FIELD_IDS (INT64_C(1) << 20)

enum data_column { DATA_ID, DATA_SET, DATA_STRING, DATA_TYPE, DATA_COUNT, DATA_ARRAY, DATA_HASH };
enum field_column { FIELD_ID, FIELD_SET, FIELD_NAME_COLUMN, FIELD_TYPE_COLUMN, FIRST_VALUE_COLUMN };

static const enum value_type value_columns[] = {VALUE_BOOLEAN, VALUE_BYTE,  VALUE_CHAR,
                                                VALUE_SHORT,   VALUE_INT,   VALUE_LONG,
                                                VALUE_FLOAT,   VALUE_DOUBLE};

static const char data_schema[] =
    "CREATE TABLE x(id INTEGER, field_set_id INTEGER, value_string TEXT, array_element_type TEXT,"
    " array_element_count INTEGER, array_data_id INTEGER, array_data_hash INTEGER)";
static const char field_schema[] =
    "CREATE TABLE x(id INTEGER, field_set_id INTEGER, field_name TEXT, field_type TEXT,"
    " bool_value INTEGER, byte_value INTEGER, char_value INTEGER, short_value INTEGER,"
    " int_value INTEGER, long_value INTEGER, float_value REAL, double_value REAL)";

/* It lasts until another object is looked for. */
struct found_object {
    const struct heapgraph *graph; /* NULL if there is no such object */
    uint32_t object;
};

void value_source_destroy(struct value_source *source)
{
    for (size_t i = 0; i < COUNT_OF(source->graphs); i++)
        loaded_graph_destroy(&source->graphs[i]);
}

static struct found_object find_in(const struct loaded_graph *loaded, int64_t id)
{
    uint64_t object = (uint64_t)id - (uint64_t)loaded->ids.first_object;
    return (struct found_object){object < loaded->graph.objects.count ? &loaded->graph : NULL,
                                 (uint32_t)object};
}

static struct found_object find_object(struct value_source *source, int64_t id, struct error *err)
{
    for (size_t i = 0; i < COUNT_OF(source->graphs); i++)
        if (find_in(&source->graphs[i], id).graph)
            return find_in(&source->graphs[i], id);
    int64_t dump = sql_number(source->db, err,
                              "SELECT dump_id + 1 FROM _java_graph"
                              " WHERE ? BETWEEN first_object AND first_object + object_count - 1",
                              "I", id);
    if (!dump)
        return (struct found_object){0};
    struct loaded_graph *loaded =
        &source->graphs[source->next_to_drop++ % COUNT_OF(source->graphs)];
    loaded_graph_destroy(loaded);
    if (!heapgraph_load(loaded, source->db, (uint32_t)(dump - 1), err)) {
        loaded_graph_destroy(loaded);
        *loaded = (struct loaded_graph){0};
    }
    return find_in(loaded, id);
}

static bool is_string(struct found_object at)
{
    return at.graph->classes.at[at.graph->objects.at[at.object].class].kind == KIND_STRING;
}

static struct heapgraph_array array_of(struct found_object at)
{
    return at.graph && !is_string(at) ? heapgraph_array(at.graph, at.object)
                                      : (struct heapgraph_array){0};
}

static uint32_t count_rows(struct found_object at, bool of_fields)
{
    if (!at.graph)
        return 0;
    uint32_t fields = heapgraph_value_count(at.graph, at.object);
    if (of_fields)
        return (uint32_t)MIN_OF(fields, FIELD_IDS);
    return fields || array_of(at).count ||
           (is_string(at) && heapgraph_string(at.graph, at.object).type);
}

bool value_source_has_data(struct value_source *source, int64_t object_id, struct error *err)
{
    return count_rows(find_object(source, object_id, err), false);
}

struct value_table {
    sqlite3_vtab base;
    struct value_source *source;
    bool of_fields;
};

struct value_cursor {
    sqlite3_vtab_cursor base;
    int64_t object_id, end_id;
    uint32_t position, count; /* among the object's rows */
    struct error err;
};

static int table_connect(sqlite3 *db, void *source, int argc, const char *const *argv,
                         sqlite3_vtab **connected, char **message)
{
    (void)argv, (void)message;
    bool of_fields = argc > 3; /* that table is made with an argument */
    int code = sqlite3_declare_vtab(db, of_fields ? field_schema : data_schema);
    struct value_table *table = code == SQLITE_OK ? sqlite3_malloc(sizeof *table) : NULL;
    if (!table)
        return SQLITE_NOMEM;
    *table = (struct value_table){.source = source, .of_fields = of_fields};
    *connected = &table->base;
    return SQLITE_OK;
}

static int table_disconnect(sqlite3_vtab *table)
{
    sqlite3_free(table);
    return SQLITE_OK;
}

/* A plan's number is what its one argument is divided by to give an object's id; or 0. */
static int table_plan(sqlite3_vtab *base, sqlite3_index_info *plan)
{
    const struct value_table *table = (struct value_table *)base;
    plan->estimatedCost = 1e7;
    for (int i = 0; i < plan->nConstraint && !plan->idxNum; i++) {
        int column = plan->aConstraint[i].iColumn;
        if (plan->aConstraint[i].usable && plan->aConstraint[i].op == SQLITE_INDEX_CONSTRAINT_EQ &&
            column <= DATA_SET) {
            plan->idxNum = table->of_fields && column <= FIELD_ID ? FIELD_IDS : 1;
            plan->aConstraintUsage[i].argvIndex = 1;
            plan->estimatedCost = table->of_fields ? 4 : 1;
        }
    }
    plan->estimatedRows = (int64_t)plan->estimatedCost;
    return SQLITE_OK;
}

static int cursor_open(sqlite3_vtab *table, sqlite3_vtab_cursor **opened)
{
    (void)table;
    struct value_cursor *cursor = sqlite3_malloc(sizeof *cursor);
    if (!cursor)
        return SQLITE_NOMEM;
    *cursor = (struct value_cursor){0};
    *opened = &cursor->base;
    return SQLITE_OK;
}

static int cursor_close(sqlite3_vtab_cursor *cursor)
{
    sqlite3_free(cursor);
    return SQLITE_OK;
}

static struct value_table *table_of(const struct value_cursor *cursor)
{
    return (struct value_table *)cursor->base.pVtab;
}

static struct found_object object_of(struct value_cursor *cursor)
{
    return find_object(table_of(cursor)->source, cursor->object_id, &cursor->err);
}

static int cursor_next(sqlite3_vtab_cursor *base)
{
    struct value_cursor *cursor = (struct value_cursor *)base;
    cursor->position++;
    while (cursor->position >= cursor->count && ++cursor->object_id < cursor->end_id) {
        struct found_object at = object_of(cursor);
        cursor->position = 0;
        cursor->count = count_rows(at, table_of(cursor)->of_fields);
        cursor->end_id = at.graph ? cursor->end_id : 0;
    }
    return heapgraph_table_status(base->pVtab, &cursor->err);
}

/* The ids of all dumps' objects run from 0 without a gap. */
static int cursor_start(sqlite3_vtab_cursor *base, int plan, const char *plan_text, int argc,
                        sqlite3_value **argv)
{
    (void)plan_text, (void)argc;
    struct value_cursor *cursor = (struct value_cursor *)base;
    int64_t first = plan ? sqlite3_value_int64(argv[0]) / plan : 0;
    cursor->object_id = first - 1;
    cursor->end_id = plan ? first + 1 : INT64_MAX;
    cursor->count = 0;
    return cursor_next(base);
}

static int cursor_is_done(sqlite3_vtab_cursor *base)
{
    const struct value_cursor *cursor = (struct value_cursor *)base;
    return cursor->object_id >= cursor->end_id;
}

static int cursor_row_id(sqlite3_vtab_cursor *base, sqlite3_int64 *id)
{
    const struct value_cursor *cursor = (struct value_cursor *)base;
    *id = cursor->object_id * (table_of(cursor)->of_fields ? FIELD_IDS : 1) + cursor->position;
    return SQLITE_OK;
}

static void give_text(sqlite3_context *result, struct buf *text)
{
    const char *terminated = buf_text(text);
    if (text->failed)
        sqlite3_result_error_nomem(result);
    else
        sqlite3_result_text64(result, terminated, text->size, SQLITE_TRANSIENT, SQLITE_UTF8);
    buf_destroy(text);
}

static void give_data(sqlite3_context *result, struct found_object at, int64_t id, int column)
{
    struct heapgraph_array array = array_of(at);
    if (column == DATA_SET && heapgraph_value_count(at.graph, at.object)) {
        sqlite3_result_int64(result, id);
    } else if (column == DATA_STRING && is_string(at)) {
        struct buf text = {0};
        struct heapgraph_array string = heapgraph_string(at.graph, at.object);
        heapgraph_string_print(&text, string, string.count);
        if (string.type)
            give_text(result, &text);
    } else if (column == DATA_TYPE && array.count) {
        sqlite3_result_text(result, value_type_names[array.type], -1, SQLITE_STATIC);
    } else if (column == DATA_HASH && array.count) {
        sqlite3_result_int64(result, (int64_t)hash_bytes(array.bytes.data, array.bytes.size));
    } else if (column > DATA_TYPE && array.count) {
        sqlite3_result_int64(result, column == DATA_COUNT ? array.count : id);
    }
}

static bool is_real(enum value_type type)
{
    return type == VALUE_FLOAT || type == VALUE_DOUBLE;
}

static void give_field(sqlite3_context *result, struct found_object at,
                       const struct value_cursor *cursor, int column)
{
    struct heapgraph_value value = heapgraph_value_at(at.graph, at.object, cursor->position);
    if (column == FIELD_SET)
        sqlite3_result_int64(result, cursor->object_id);
    else if (column == FIELD_NAME_COLUMN && value.field != NONE)
        sqlite3_result_text(result, at.graph->field_names.at[value.field].name, -1,
                            SQLITE_TRANSIENT);
    else if (column == FIELD_TYPE_COLUMN)
        sqlite3_result_text(result, value_type_names[value.type], -1, SQLITE_STATIC);
    else if (column < FIRST_VALUE_COLUMN ||
             value_columns[column - FIRST_VALUE_COLUMN] != value.type)
        sqlite3_result_null(result);
    else if (is_real(value.type))
        sqlite3_result_double(result, value.real);
    else /* The trace processor's bytes have no sign. */
        sqlite3_result_int64(result,
                             value.type == VALUE_BYTE ? (uint8_t)value.integer : value.integer);
}

static int cursor_column(sqlite3_vtab_cursor *base, sqlite3_context *result, int column)
{
    struct value_cursor *cursor = (struct value_cursor *)base;
    struct found_object at = object_of(cursor);
    sqlite3_int64 id;
    cursor_row_id(base, &id);
    if (column == DATA_ID)
        sqlite3_result_int64(result, id);
    else if (at.graph && table_of(cursor)->of_fields)
        give_field(result, at, cursor, column);
    else if (at.graph)
        give_data(result, at, id, column);
    return heapgraph_table_status(base->pVtab, &cursor->err);
}

static struct heapgraph_array array_argument(sqlite3_context *call, sqlite3_value *id)
{
    struct error err = {0};
    struct found_object at = {0};
    if (sqlite3_value_type(id) != SQLITE_NULL)
        at = find_object(sqlite3_user_data(call), sqlite3_value_int64(id), &err);
    if (error_is_set(&err))
        sqlite3_result_error(call, err.cause, -1);
    return array_of(at);
}

/* Little-endian, as Perfetto has it. */
static void array_as_blob(sqlite3_context *call, int argc, sqlite3_value **argv)
{
    (void)argc;
    struct heapgraph_array array = array_argument(call, argv[0]);
    uint8_t *blob = array.count ? sqlite3_malloc64(array.bytes.size) : NULL;
    for (size_t i = 0; blob && i < array.bytes.size; i++)
        blob[i] = array.bytes.data[i ^ (value_type_widths[array.type] - 1U)];
    if (blob)
        sqlite3_result_blob64(call, blob, array.bytes.size, sqlite3_free);
    else if (array.count)
        sqlite3_result_error_nomem(call);
}

/* A long is a string there, since JSON's numbers cannot hold all of them. */
static void array_as_json(sqlite3_context *call, int argc, sqlite3_value **argv)
{
    (void)argc;
    struct heapgraph_array array = array_argument(call, argv[0]);
    const char *quote = array.type == VALUE_LONG ? "\"" : "";
    struct buf text = {0};
    for (uint32_t i = 0; i < array.count; i++) {
        struct heapgraph_value element = heapgraph_element(array, i);
        buf_printf(&text, "%c%s", i ? ',' : '[', quote);
        if (is_real(array.type) && !isfinite(element.real))
            buf_add_text(&text, "null");
        else
            heapgraph_value_print(&text, element);
        buf_printf(&text, "%s%s", quote, i + 1 == array.count ? "]" : "");
    }
    if (array.count)
        give_text(call, &text);
}

bool value_tables_install(struct value_source *source, const char *prefix, struct error *err)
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
    sqlite3 *db = source->db;
    const int flags = SQLITE_UTF8 | SQLITE_DIRECTONLY;
    if (sqlite3_create_module(db, "packed_values", &module, source) ||
        sqlite3_create_function(db, "__intrinsic_heap_graph_array", 1, flags, source, array_as_blob,
                                NULL, NULL) ||
        sqlite3_create_function(db, "__intrinsic_heap_graph_array_json", 1, flags, source,
                                array_as_json, NULL, NULL))
        return error_out_of_memory(err);
    char *sql =
        mem_format(err,
                   "CREATE VIRTUAL TABLE temp.%sheap_graph_object_data USING packed_values;"
                   "CREATE VIRTUAL TABLE temp.%sheap_graph_primitive USING packed_values(fields)",
                   prefix, prefix);
    sql_script(db, sql, err);
    free(sql);
    return !error_is_set(err);
}
