/* Opens one of our databases for reading. It may have come from anyone. */
#pragma once

#include "base/sql.h"

/* Whether the file is regular and starts as a SQLite database does. Nothing is taken from a pipe.
 */
bool database_is_at(const char *path);

/* Refuses another program's database, and one from a newer heaplapse. `name` is for messages.
 * Close it with sqlite3_close(). */
sqlite3 *database_open(const char *path, const char *name, struct error *err);

/* How many Java dumps lack their per-object rows. */
int64_t database_count_summarized(sqlite3 *db, struct error *err);
