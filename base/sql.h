/* SQLite, with sticky errors and one call per statement.
 *
 *     sqlite3_stmt *rows = sql_query(db, err, "SELECT ts FROM heap_dump WHERE upid = ?", "i", id);
 *     while (sql_next(rows, err)) ...
 *     sqlite3_finalize(rows);
 *     return !error_is_set(err);
 *
 * Once `err` is set, every call here does nothing. `types` has a letter for each parameter:
 *
 *     i  int        I  int64_t    x  uint32_t, with NONE as NULL
 *     d  double     t  const char *, or NULL     b  struct bytes, as text
 *
 * Texts are not copied, so they must outlive the statement's use of them. */
#pragma once

#include "base/bytes.h"
#include "base/error.h"

#include <sqlite3.h>

/* Sets `err` from the connection's last failure, and returns false. */
bool sql_fail(sqlite3 *db, struct error *err);

/* In bytes, with what is not yet written. */
int64_t sql_file_size(sqlite3 *db, struct error *err);
/* Fails any statement that takes far more steps than the file's size explains, as one does on a
 * view that never ends. It is the connection's progress handler. SQLite counts steps in an int, so
 * a file over 40 MiB gets no limit. */
bool sql_limit_steps(sqlite3 *db, struct error *err);

/* Any number of statements, without parameters. */
bool sql_script(sqlite3 *db, const char *sql, struct error *err);
/* One statement, run to its end. */
bool sql_run(sqlite3 *db, struct error *err, const char *sql, const char *types, ...);
/* The first column of the first row; 0 if that is NULL, if there is no row, or on failure. */
int64_t sql_number(sqlite3 *db, struct error *err, const char *sql, const char *types, ...);

/* A statement to step and finalize, or NULL. Parameters beyond `types` stay unbound. */
sqlite3_stmt *sql_query(sqlite3 *db, struct error *err, const char *sql, const char *types, ...);
/* Whether there is another row. */
bool sql_next(sqlite3_stmt *statement, struct error *err);
/* Starts a statement over with new parameters. */
bool sql_rebind(sqlite3_stmt *statement, struct error *err, const char *types, ...);
/* The same, and runs it to its end. */
bool sql_rerun(sqlite3_stmt *statement, struct error *err, const char *types, ...);

/* Columns of the current row. NULL reads as empty text, and as NONE. */
const char *sql_text(sqlite3_stmt *row, int column);
struct bytes sql_bytes(sqlite3_stmt *row, int column);
uint32_t sql_index(sqlite3_stmt *row, int column);
