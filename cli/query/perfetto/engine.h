/* Perfetto's SQL on a connection of SQLite's: its functions and macros, and the statements that
 * define more.
 *
 * Statements are translated one at a time, and each must have been run before the next is given. */
#pragma once

#include "cli/query/perfetto/functions.h"
#include "cli/query/perfetto/macros.h"
#include "cli/query/perfetto/text_functions.h"

/* It must not move. */
struct perfetto_engine {
    struct extension extension;
    struct macros macros;
    struct sql_functions functions;
    struct text_functions text_functions;
};

bool perfetto_engine_init(struct perfetto_engine *engine, sqlite3 *db, struct error *err);
/* Comes just before the connection is closed. Call it after a failed init too. */
void perfetto_engine_destroy(struct perfetto_engine *engine);

/* Appends the statements for SQLite to run in place of this one, which may be none. Its SELECT
 * stays on the same lines. Fails with ERROR_USAGE. */
bool perfetto_translate(struct perfetto_engine *engine, const char *statement, struct buf *out,
                        struct error *err);
