/* CREATE PERFETTO TABLE, VIEW, INDEX, FUNCTION and MACRO. What they make lasts as long as the
 * connection. The types of columns and parameters are read and dropped, since SQLite needs none. */
#pragma once

#include "cli/query/perfetto/functions.h"
#include "cli/query/perfetto/macros.h"

struct perfetto_definition {
    sqlite3 *db;
    struct macros *macros;
    struct sql_functions *functions;
    const char *statement;
    const char *rest; /* of the statement, after PERFETTO */
    bool replaces, is_built_in;
};

/* Adds a function or a macro, or else appends the statements that SQLite needs. */
bool definition_translate(const struct perfetto_definition *definition, struct buf *out,
                          struct error *err);
