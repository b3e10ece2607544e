/* What the functions that we add to a connection share. Only the user's own statements can call
 * them: the views of a database, which may have come from anyone, cannot. */
#pragma once

#include "base/sql.h"

struct extension {
    sqlite3 *db;
    /* SQLite hands on only a message, so a function that fails leaves its whole error here, for
     * whoever ran the statement to take. */
    struct error failure;
};

struct extension_function {
    const char *name;
    int argument_count; /* -1 for any */
    /* It is called for each row of an aggregate, which is a function that has `finish`. */
    void (*call)(sqlite3_context *context, int count, sqlite3_value **arguments);
    void (*finish)(sqlite3_context *context);
};

/* `data` is the function's sqlite3_user_data(). It replaces one of that name and count. */
bool extension_add_function(struct extension *extension, const struct extension_function *function,
                            void *data, struct error *err);
/* Ends a call: fails it if `failure` is set. */
void extension_check_call(const struct extension *extension, sqlite3_context *context);

/* As sql_fail(), for a statement that the user wrote, and so is to blame for. */
bool extension_fail_statement(sqlite3 *db, struct error *err);
/* Such a statement, or NULL. */
sqlite3_stmt *extension_prepare(sqlite3 *db, const char *sql, struct error *err);
/* Whether it has another row. */
bool extension_step(sqlite3_stmt *statement, struct error *err);
