#include "base/sql.h"

#include "base/map.h"

#include <assert.h>
#include <limits.h>
#include <stdarg.h>

bool sql_fail(sqlite3 *db, struct error *err)
{
    int code = sqlite3_errcode(db) & 0xff;
    if (code == SQLITE_NOMEM)
        return error_out_of_memory(err);
    if (code == SQLITE_INTERRUPT || sqlite3_db_readonly(db, "main") == 1) {
        error_set(err, ERROR_INPUT, "cannot read the database: %s",
                  code == SQLITE_INTERRUPT ? "it takes far more work than its size explains"
                                           : sqlite3_errmsg(db));
        return error_advise(err, "If it is damaged, make it again with 'heaplapse ingest'.");
    }
    error_set(err, ERROR_OUTPUT, "cannot write the database: %s", sqlite3_errmsg(db));
    return error_advise(err, "Check the free space and the permissions of its folder.");
}

bool sql_script(sqlite3 *db, const char *sql, struct error *err)
{
    return !error_is_set(err) &&
           (sqlite3_exec(db, sql, NULL, NULL, NULL) == SQLITE_OK || sql_fail(db, err));
}

int64_t sql_file_size(sqlite3 *db, struct error *err)
{
    int64_t pages = sql_number(db, err, "PRAGMA page_count", "");
    return pages * sql_number(db, err, "PRAGMA page_size", "");
}

static int give_up(void *context)
{
    (void)context;
    return true;
}

bool sql_limit_steps(sqlite3 *db, struct error *err)
{
    enum { FREE_STEPS = 50 * 1000 * 1000, STEPS_PER_BYTE = 50 };
    sqlite3_progress_handler(db, 0, NULL, NULL);
    int64_t steps = FREE_STEPS + STEPS_PER_BYTE * sql_file_size(db, err);
    if (steps <= INT_MAX)
        sqlite3_progress_handler(db, (int)steps, give_up, NULL);
    return !error_is_set(err);
}

static int bind_one(sqlite3_stmt *statement, int at, char type, va_list *args)
{
    switch (type) {
    case 'i':
        return sqlite3_bind_int(statement, at, va_arg(*args, int));
    case 'I':
        return sqlite3_bind_int64(statement, at, va_arg(*args, int64_t));
    case 'd':
        return sqlite3_bind_double(statement, at, va_arg(*args, double));
    case 't':
        return sqlite3_bind_text(statement, at, va_arg(*args, const char *), -1, SQLITE_STATIC);
    case 'x': {
        uint32_t index = va_arg(*args, uint32_t);
        return index == NONE ? sqlite3_bind_null(statement, at)
                             : sqlite3_bind_int64(statement, at, index);
    }
    default: {
        assert(type == 'b');
        struct bytes text = va_arg(*args, struct bytes);
        return sqlite3_bind_text64(statement, at, text.size ? (const char *)text.data : "",
                                   text.size, SQLITE_STATIC, SQLITE_UTF8);
    }
    }
}

static bool bind_all(sqlite3_stmt *statement, struct error *err, const char *types, va_list *args)
{
    if (error_is_set(err))
        return false;
    sqlite3_reset(statement);
    sqlite3_stmt_status(statement, SQLITE_STMTSTATUS_VM_STEP, true); /* see sql_limit_steps() */
    for (int i = 0; types[i]; i++)
        if (bind_one(statement, i + 1, types[i], args) != SQLITE_OK)
            return sql_fail(sqlite3_db_handle(statement), err);
    return true;
}

static sqlite3_stmt *prepare(sqlite3 *db, struct error *err, const char *sql, const char *types,
                             va_list *args)
{
    sqlite3_stmt *statement = NULL;
    if (!error_is_set(err) && sqlite3_prepare_v2(db, sql, -1, &statement, NULL) != SQLITE_OK)
        sql_fail(db, err);
    if (bind_all(statement, err, types, args))
        return statement;
    sqlite3_finalize(statement);
    return NULL;
}

bool sql_next(sqlite3_stmt *statement, struct error *err)
{
    if (error_is_set(err))
        return false;
    int code = sqlite3_step(statement);
    return code == SQLITE_ROW ||
           (code != SQLITE_DONE && sql_fail(sqlite3_db_handle(statement), err));
}

static bool run_to_end(sqlite3_stmt *statement, struct error *err)
{
    while (sql_next(statement, err))
        continue;
    return !error_is_set(err);
}

sqlite3_stmt *sql_query(sqlite3 *db, struct error *err, const char *sql, const char *types, ...)
{
    va_list args;
    va_start(args, types);
    sqlite3_stmt *statement = prepare(db, err, sql, types, &args);
    va_end(args);
    return statement;
}

bool sql_run(sqlite3 *db, struct error *err, const char *sql, const char *types, ...)
{
    va_list args;
    va_start(args, types);
    sqlite3_stmt *statement = prepare(db, err, sql, types, &args);
    va_end(args);
    bool ok = run_to_end(statement, err);
    sqlite3_finalize(statement);
    return ok;
}

int64_t sql_number(sqlite3 *db, struct error *err, const char *sql, const char *types, ...)
{
    va_list args;
    va_start(args, types);
    sqlite3_stmt *statement = prepare(db, err, sql, types, &args);
    va_end(args);
    int64_t number = sql_next(statement, err) ? sqlite3_column_int64(statement, 0) : 0;
    sqlite3_finalize(statement);
    return number;
}

bool sql_rebind(sqlite3_stmt *statement, struct error *err, const char *types, ...)
{
    va_list args;
    va_start(args, types);
    bool ok = bind_all(statement, err, types, &args);
    va_end(args);
    return ok;
}

bool sql_rerun(sqlite3_stmt *statement, struct error *err, const char *types, ...)
{
    va_list args;
    va_start(args, types);
    bool ok = bind_all(statement, err, types, &args);
    va_end(args);
    return ok && run_to_end(statement, err);
}

const char *sql_text(sqlite3_stmt *row, int column)
{
    const char *text = (const char *)sqlite3_column_text(row, column);
    return text ? text : "";
}

struct bytes sql_bytes(sqlite3_stmt *row, int column)
{
    const unsigned char *text = sqlite3_column_text(row, column);
    return text ? bytes_of(text, (size_t)sqlite3_column_bytes(row, column)) : bytes_of("", 0);
}

uint32_t sql_index(sqlite3_stmt *row, int column)
{
    if (sqlite3_column_type(row, column) == SQLITE_NULL)
        return NONE;
    int64_t value = sqlite3_column_int64(row, column);
    return value >= 0 && value < NONE ? (uint32_t)value : NONE;
}
