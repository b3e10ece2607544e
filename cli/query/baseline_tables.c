#include "cli/query/baseline_tables.h"

#include "base/map.h"

/* A view is computed anew for each look-up, so after this many it is copied and indexed. */
enum { LOOKUPS_BEFORE_A_COPY = 4 };

struct baseline_table {
    sqlite3_vtab base;
    sqlite3 *db;
    sqlite3_stmt *columns; /* never run */
    char *name;
    bool is_view;
};

struct baseline_cursor {
    sqlite3_vtab_cursor base;
    sqlite3_stmt *rows;
    int lookups;
    bool is_done;
};

static int table_disconnect(sqlite3_vtab *base)
{
    struct baseline_table *table = (struct baseline_table *)base;
    sqlite3_finalize(table->columns);
    sqlite3_free(table->name);
    sqlite3_free(table);
    return SQLITE_OK;
}

/* Takes the text over. */
static int prepare(sqlite3 *db, char *sql, sqlite3_stmt **statement)
{
    int code = sql ? sqlite3_prepare_v2(db, sql, -1, statement, NULL) : SQLITE_NOMEM;
    sqlite3_free(sql);
    return code;
}

static int table_connect(sqlite3 *db, void *baseline, int argc, const char *const *argv,
                         sqlite3_vtab **connected, char **message)
{
    (void)message;
    struct baseline_table *table = sqlite3_malloc(sizeof *table);
    if (!table)
        return SQLITE_NOMEM;
    *table = (struct baseline_table){
        .db = baseline, .name = sqlite3_mprintf("%s", argv[2]), .is_view = argc > 3};
    int code = table->name ? prepare(baseline, sqlite3_mprintf("SELECT * FROM \"%w\"", argv[2]),
                                     &table->columns)
                           : SQLITE_NOMEM;
    sqlite3_str *sql = sqlite3_str_new(db);
    for (int i = 0; i < sqlite3_column_count(table->columns); i++)
        sqlite3_str_appendf(sql, "%s\"%w\"", i ? ", " : "CREATE TABLE x(",
                            sqlite3_column_name(table->columns, i));
    sqlite3_str_appendall(sql, ")");
    char *text = sqlite3_str_finish(sql);
    code = code ? code : text ? sqlite3_declare_vtab(db, text) : SQLITE_NOMEM;
    sqlite3_free(text);
    if (code)
        table_disconnect(&table->base);
    else
        *connected = &table->base;
    return code;
}

/* A plan's text is the columns that must equal its arguments. */
static int table_plan(sqlite3_vtab *base, sqlite3_index_info *plan)
{
    const struct baseline_table *table = (struct baseline_table *)base;
    sqlite3_str *columns = sqlite3_str_new(NULL);
    plan->estimatedCost = 1e6;
    for (int i = 0; i < plan->nConstraint; i++) {
        if (!plan->aConstraint[i].usable || plan->aConstraint[i].op != SQLITE_INDEX_CONSTRAINT_EQ ||
            plan->aConstraint[i].iColumn < 0 ||
            sqlite3_stricmp(sqlite3_vtab_collation(plan, i), "BINARY"))
            continue;
        sqlite3_str_appendf(columns, "%s\"%w\"", plan->idxNum ? ", " : "",
                            sqlite3_column_name(table->columns, plan->aConstraint[i].iColumn));
        plan->aConstraintUsage[i].argvIndex = ++plan->idxNum;
        plan->estimatedCost /= 100;
    }
    int code = sqlite3_str_errcode(columns);
    plan->estimatedRows = 1 + (int64_t)plan->estimatedCost;
    plan->idxStr = sqlite3_str_finish(columns);
    plan->needToFreeIdxStr = true;
    return code;
}

static int cursor_open(sqlite3_vtab *table, sqlite3_vtab_cursor **opened)
{
    (void)table;
    struct baseline_cursor *cursor = sqlite3_malloc(sizeof *cursor);
    if (!cursor)
        return SQLITE_NOMEM;
    *cursor = (struct baseline_cursor){0};
    *opened = &cursor->base;
    return SQLITE_OK;
}

static int cursor_close(sqlite3_vtab_cursor *cursor)
{
    sqlite3_finalize(((struct baseline_cursor *)cursor)->rows);
    sqlite3_free(cursor);
    return SQLITE_OK;
}

static int pass_on(sqlite3_vtab *table, int code)
{
    if (code) {
        sqlite3_free(table->zErrMsg);
        table->zErrMsg = sqlite3_mprintf("in the baseline: %s",
                                         sqlite3_errmsg(((struct baseline_table *)table)->db));
    }
    return code;
}

static int cursor_next(sqlite3_vtab_cursor *base)
{
    struct baseline_cursor *cursor = (struct baseline_cursor *)base;
    int code = sqlite3_step(cursor->rows);
    cursor->is_done = code != SQLITE_ROW;
    return pass_on(base->pVtab, code == SQLITE_ROW || code == SQLITE_DONE ? SQLITE_OK : code);
}

static int copy_view(const struct baseline_table *table, const char *columns)
{
    char *sql =
        sqlite3_mprintf("CREATE TEMP TABLE IF NOT EXISTS \"copy of %w\" AS SELECT * FROM \"%w\";"
                        "CREATE INDEX IF NOT EXISTS \"%w by %w\" ON \"copy of %w\"(%s)",
                        table->name, table->name, table->name, columns, table->name, columns);
    int code = sql ? sqlite3_exec(table->db, sql, NULL, NULL, NULL) : SQLITE_NOMEM;
    sqlite3_free(sql);
    return code;
}

static int cursor_start(sqlite3_vtab_cursor *base, int plan, const char *columns, int argc,
                        sqlite3_value **argv)
{
    (void)plan;
    struct baseline_cursor *cursor = (struct baseline_cursor *)base;
    const struct baseline_table *table = (struct baseline_table *)base->pVtab;
    bool copies = table->is_view && argc && ++cursor->lookups > LOOKUPS_BEFORE_A_COPY;
    int code = copies && cursor->lookups == LOOKUPS_BEFORE_A_COPY + 1 ? copy_view(table, columns)
                                                                      : SQLITE_OK;

    sqlite3_str *sql = sqlite3_str_new(NULL);
    sqlite3_str_appendf(sql, "SELECT * FROM \"%s%w\"", copies ? "copy of " : "", table->name);
    for (int i = 0; i < argc; i++)
        sqlite3_str_appendf(sql, i ? ", ?" : " WHERE (%s) = (?", columns);
    sqlite3_str_appendall(sql, argc ? ")" : "");
    char *text = sqlite3_str_finish(sql);
    if (code || (cursor->rows && text && strcmp(sqlite3_sql(cursor->rows), text) == 0)) {
        sqlite3_reset(cursor->rows);
        sqlite3_free(text);
    } else {
        sqlite3_finalize(cursor->rows);
        cursor->rows = NULL;
        code = prepare(table->db, text, &cursor->rows);
    }
    for (int i = 0; !code && i < argc; i++)
        code = sqlite3_bind_value(cursor->rows, i + 1, argv[i]);
    return code ? pass_on(base->pVtab, code) : cursor_next(base);
}

static int cursor_is_done(sqlite3_vtab_cursor *cursor)
{
    return ((struct baseline_cursor *)cursor)->is_done;
}

static int cursor_column(sqlite3_vtab_cursor *cursor, sqlite3_context *result, int column)
{
    sqlite3_result_value(result,
                         sqlite3_column_value(((struct baseline_cursor *)cursor)->rows, column));
    return SQLITE_OK;
}

/* SQLite asks so as to give a row once that matches both sides of an OR, and equal rows match
 * alike. */
static int cursor_row_id(sqlite3_vtab_cursor *cursor, sqlite3_int64 *id)
{
    sqlite3_stmt *row = ((struct baseline_cursor *)cursor)->rows;
    uint64_t hash = 0;
    for (int i = 0; i < sqlite3_column_count(row); i++) {
        hash = hash_mix(hash + (uint64_t)sqlite3_column_type(row, i));
        struct bytes text = sql_bytes(row, i);
        hash += hash_bytes(text.data, text.size);
    }
    *id = (int64_t)hash;
    return SQLITE_OK;
}

/* What is attached to a read-only connection is read-only too, but for a deserialized database. */
static bool attach_schema(sqlite3 *db, struct error *err)
{
    int limit = sqlite3_limit(db, SQLITE_LIMIT_ATTACHED, 1);
    bool ok = sql_script(db, "ATTACH ':memory:' AS baseline", err) &&
              (sqlite3_deserialize(db, "baseline", NULL, 0, 0,
                                   SQLITE_DESERIALIZE_FREEONCLOSE |
                                       SQLITE_DESERIALIZE_RESIZEABLE) == SQLITE_OK ||
               sql_fail(db, err));
    sqlite3_limit(db, SQLITE_LIMIT_ATTACHED, limit);
    return ok;
}

bool baseline_tables_install(sqlite3 *db, sqlite3 *baseline, struct error *err)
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
    if (sqlite3_create_module(db, "baseline_table", &module, baseline) != SQLITE_OK)
        return error_out_of_memory(err);
    /* A temporary table hides a view of its name. */
    sqlite3_stmt *row = sql_query(
        baseline, err,
        "SELECT printf('CREATE VIRTUAL TABLE baseline.\"%w\" USING baseline_table%s', name,"
        "  iif(min(type = 'view'), '(view)', ''))"
        " FROM (SELECT name, type FROM sqlite_master UNION ALL SELECT name, type FROM "
        "sqlite_temp_master)"
        " WHERE type IN ('table', 'view') AND name NOT GLOB 'sqlite_*' GROUP BY name",
        "");
    attach_schema(db, err);
    while (sql_next(row, err))
        sql_script(db, sql_text(row, 0), err);
    sqlite3_finalize(row);
    return !error_is_set(err);
}
