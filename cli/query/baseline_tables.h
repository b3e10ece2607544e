/* Another recording's tables under the schema name `baseline`. They are virtual, and pass each
 * question on to that recording's own connection, which has its objects and its Perfetto tables. */
#pragma once

#include "base/sql.h"

/* `baseline` must stay open for as long as `db` does. */
bool baseline_tables_install(sqlite3 *db, sqlite3 *baseline, struct error *err);
