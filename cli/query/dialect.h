/* Where Perfetto's SQL differs from SQLite's: what can be translated, and what to say of the rest.
 */
#pragma once

#include "base/sql.h"

/* Moves past white space and comments. */
const char *dialect_skip_space(const char *text);

/* Turns the no-break spaces of SQL that was copied from a web page into plain ones, except between
 * quotes. SQLite would take them for letters. */
void dialect_mend_spaces(char *text);

/* If the statement that `text` starts with is Perfetto's own, rewrites it in place to SQLite's, at
 * the same length and on the same lines, or fails with ERROR_USAGE. */
bool dialect_translate(char *text, struct error *err);

/* Adds a remedy to `err`, whose cause is SQLite's complaint about the statement that `text` starts
 * with. Returns false. */
bool dialect_advise(sqlite3 *db, const char *text, struct error *err);
