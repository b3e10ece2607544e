/* Functions that give a table, as in `SELECT * FROM f(1, 2)`. Each call works out all its rows. */
#pragma once

#include "cli/query/extension/extension.h"
#include "cli/query/extension/row_set.h"

enum { MAX_FUNCTION_ARGUMENTS = 16 }; /* SQLite would check any more against the result */

struct table_function {
    const char *name;
    const char
        *columns; /* as in CREATE TABLE: the result's, and then a HIDDEN one for each argument */
    int column_count, argument_count;
    /* `rows` starts with `column_count` columns. If it is made narrower, the rest are NULL. */
    bool (*fill)(const struct table_function *function, sqlite3 *db, sqlite3_value **arguments,
                 struct row_set *rows, struct error *err);
};

/* Borrows `function` for as long as the connection is open. It replaces one of that name. */
bool table_function_add(struct extension *extension, const struct table_function *function,
                        struct error *err);
