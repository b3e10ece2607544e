/* The values of the dumps that have plain rows, copied from their packed graphs. */
#pragma once

#include "base/sql.h"

/* Call it once the names are resolved, on a store that is drained. */
bool value_rows_write(sqlite3 *db, struct error *err);
