#include "cli/query/extension/table_function.h"

#include "base/units.h"

struct function_table {
    sqlite3_vtab base;
    struct extension *extension;
    const struct table_function *function;
};

struct function_cursor {
    sqlite3_vtab_cursor base;
    struct row_set arguments, rows;
    size_t row;
};

/* `model` is the table as table_function_add() made it. */
static int function_connect(sqlite3 *db, void *model, int argc, const char *const *argv,
                            sqlite3_vtab **connected, char **message)
{
    (void)argc, (void)argv, (void)message;
    const struct function_table *from = model;
    char *sql = sqlite3_mprintf("CREATE TABLE x(%s)", from->function->columns);
    int code = sql ? sqlite3_declare_vtab(db, sql) : SQLITE_NOMEM;
    sqlite3_free(sql);
    if (code != SQLITE_OK) {
        extension_fail_statement(db, &from->extension->failure);
        return code;
    }
    struct function_table *table = sqlite3_malloc(sizeof *table);
    if (!table)
        return SQLITE_NOMEM;
    *table = *from;
    *connected = &table->base;
    return sqlite3_vtab_config(db, SQLITE_VTAB_DIRECTONLY);
}

static int function_disconnect(sqlite3_vtab *table)
{
    sqlite3_free(table);
    return SQLITE_OK;
}

/* SQLite gives each argument as a condition on its hidden column. It also asks about parts of a
 * WHERE clause, so a plan that lacks an argument is no error until it is run. */
static int function_plan(sqlite3_vtab *base, sqlite3_index_info *plan)
{
    const struct table_function *function =
        CONTAINER_OF(base, struct function_table, base)->function;
    int count = 0;
    for (int argument = 0; argument < function->argument_count; argument++) {
        bool is_given = false;
        int usable = -1;
        for (int i = 0; i < plan->nConstraint; i++) {
            if (plan->aConstraint[i].iColumn == function->column_count + argument &&
                plan->aConstraint[i].op == SQLITE_INDEX_CONSTRAINT_EQ) {
                is_given = true;
                usable = plan->aConstraint[i].usable ? i : usable;
            }
        }
        if (usable >= 0)
            plan->aConstraintUsage[usable] = (struct sqlite3_index_constraint_usage){++count, true};
        else if (is_given)
            return SQLITE_CONSTRAINT;
    }
    /* A call is dear, so it belongs in the outer loop of a join. */
    plan->estimatedCost = count == function->argument_count ? 1e9 : 1e18;
    plan->estimatedRows = 1000;
    return SQLITE_OK;
}

static int function_open(sqlite3_vtab *table, sqlite3_vtab_cursor **opened)
{
    (void)table;
    struct function_cursor *cursor = mem_new(1, sizeof *cursor, &(struct error){0});
    *opened = cursor ? &cursor->base : NULL;
    return cursor ? SQLITE_OK : SQLITE_NOMEM;
}

static struct function_cursor *cursor_of(sqlite3_vtab_cursor *base)
{
    return CONTAINER_OF(base, struct function_cursor, base);
}

static int function_close(sqlite3_vtab_cursor *base)
{
    struct function_cursor *cursor = cursor_of(base);
    row_set_destroy(&cursor->arguments);
    row_set_destroy(&cursor->rows);
    free(cursor);
    return SQLITE_OK;
}

static int function_start(sqlite3_vtab_cursor *base, int plan, const char *plan_text, int count,
                          sqlite3_value **arguments)
{
    (void)plan, (void)plan_text;
    struct function_cursor *cursor = cursor_of(base);
    const struct function_table *table = CONTAINER_OF(base->pVtab, struct function_table, base);
    const struct table_function *function = table->function;
    sqlite3 *db = table->extension->db;
    struct error *err = &table->extension->failure;
    if (count != function->argument_count) {
        error_set(err, ERROR_USAGE, "%s takes %d argument%s, in brackets after its name",
                  function->name, function->argument_count, plural(function->argument_count));
        return SQLITE_ERROR;
    }
    row_set_destroy(&cursor->arguments);
    row_set_destroy(&cursor->rows);
    row_set_init(&cursor->arguments, db, (size_t)count);
    row_set_init(&cursor->rows, db, (size_t)function->column_count);
    cursor->row = 0;
    for (int i = 0; i < count; i++)
        row_set_add_value(&cursor->arguments, arguments[i], err);
    return !error_is_set(err) && function->fill(function, db, arguments, &cursor->rows, err)
               ? SQLITE_OK
               : SQLITE_ERROR;
}

static int function_next(sqlite3_vtab_cursor *base)
{
    cursor_of(base)->row++;
    return SQLITE_OK;
}

static int function_is_done(sqlite3_vtab_cursor *base)
{
    return cursor_of(base)->row >= row_set_count(&cursor_of(base)->rows);
}

static int function_column(sqlite3_vtab_cursor *base, sqlite3_context *context, int column)
{
    const struct function_cursor *cursor = cursor_of(base);
    int argument =
        column - CONTAINER_OF(base->pVtab, struct function_table, base)->function->column_count;
    if (argument >= 0)
        row_set_return(&cursor->arguments, 0, (size_t)argument, context);
    else if ((size_t)column < cursor->rows.column_count)
        row_set_return(&cursor->rows, cursor->row, (size_t)column, context);
    return SQLITE_OK;
}

static int function_row_id(sqlite3_vtab_cursor *base, sqlite3_int64 *id)
{
    *id = (sqlite3_int64)cursor_of(base)->row;
    return SQLITE_OK;
}

bool table_function_add(struct extension *extension, const struct table_function *function,
                        struct error *err)
{
    static const sqlite3_module module = {
        .xConnect = function_connect,
        .xBestIndex = function_plan,
        .xDisconnect = function_disconnect,
        .xOpen = function_open,
        .xClose = function_close,
        .xFilter = function_start,
        .xNext = function_next,
        .xEof = function_is_done,
        .xColumn = function_column,
        .xRowid = function_row_id,
    };
    struct function_table *model = mem_new(1, sizeof *model, err);
    if (!model)
        return false;
    *model = (struct function_table){.extension = extension, .function = function};
    return sqlite3_create_module_v2(extension->db, function->name, &module, model, free) ==
               SQLITE_OK ||
           error_out_of_memory(err);
}
