#include "cli/query/extension/extension.h"

bool extension_add_function(struct extension *extension, const struct extension_function *function,
                            void *data, struct error *err)
{
    bool is_aggregate = function->finish;
    int code = sqlite3_create_function(extension->db, function->name, function->argument_count,
                                       SQLITE_UTF8 | SQLITE_DIRECTONLY, data,
                                       is_aggregate ? NULL : function->call,
                                       is_aggregate ? function->call : NULL, function->finish);
    if (code == SQLITE_MISUSE)
        return error_set(err, ERROR_USAGE, "the function's name is too long");
    return code == SQLITE_OK || error_out_of_memory(err);
}

void extension_check_call(const struct extension *extension, sqlite3_context *context)
{
    if (error_is_set(&extension->failure))
        sqlite3_result_error(context, extension->failure.cause, -1);
}

bool extension_fail_statement(sqlite3 *db, struct error *err)
{
    switch (sqlite3_errcode(db) & 0xff) {
    case SQLITE_READONLY:
    case SQLITE_AUTH:
        error_set(err, ERROR_USAGE, "the database is open for reading only");
        return error_advise(err, "CREATE TEMP TABLE and CREATE TEMP VIEW work. To change the file, "
                                 "its settings or other files, use the sqlite3 shell.");
    case SQLITE_ERROR:
    case SQLITE_CONSTRAINT:
    case SQLITE_MISMATCH:
    case SQLITE_TOOBIG:
        return error_set(err, ERROR_USAGE, "%s", sqlite3_errmsg(db));
    default:
        return sql_fail(db, err);
    }
}

sqlite3_stmt *extension_prepare(sqlite3 *db, const char *sql, struct error *err)
{
    sqlite3_stmt *statement = NULL;
    if (!error_is_set(err) && sqlite3_prepare_v2(db, sql, -1, &statement, NULL) != SQLITE_OK)
        extension_fail_statement(db, err);
    return statement;
}

bool extension_step(sqlite3_stmt *statement, struct error *err)
{
    int code = error_is_set(err) ? SQLITE_DONE : sqlite3_step(statement);
    return code == SQLITE_ROW ||
           (code != SQLITE_DONE && extension_fail_statement(sqlite3_db_handle(statement), err));
}
