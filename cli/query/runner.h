/* Runs a user's SQL on a database, which it cannot change. It prints nothing, so it serves the
 * command line and the dashboard alike.
 *
 * Statements may read, and may make temporary tables and views. They cannot attach files or set
 * pragmas. */
#pragma once

#include "base/wait.h"
#include "cli/query/session.h"

/* Where the result of each statement that has columns goes. Each call may fail the run. */
struct query_sink {
    bool (*begin)(struct query_sink *sink, sqlite3_stmt *statement, struct error *err);
    bool (*row)(struct query_sink *sink, sqlite3_stmt *statement, struct error *err);
    bool (*end)(struct query_sink *sink, struct error *err);
};

struct query {
    struct query_session *session;
    struct query_sink *sink;
    int64_t row_limit;           /* for each statement; 0 for none */
    int64_t time_limit;          /* in nanoseconds, for the whole run; 0 for none */
    const struct cancel *cancel; /* or NULL */
    int first_line;              /* of the text in its file, for messages; 0 is as 1 */

    /* Set by a run. */
    bool cut_short;    /* a result had more rows than the limit */
    bool read_objects; /* a statement read per-object rows, which a database may lack */
};

/* Runs the statements in order, up to the first that fails. Wrong SQL is ERROR_USAGE, with its
 * place and a remedy; the time limit is ERROR_TIMEOUT. */
bool query_run(struct query *query, const char *sql, struct error *err);
