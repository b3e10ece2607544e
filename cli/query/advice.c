#include "cli/query/advice.h"

#include "base/text.h"
#include "cli/query/perfetto/missing.h"

static void suggest_table(sqlite3 *db, const char *wrong, struct error *err)
{
    struct error ignored = {0};
    struct buf nearest = {0};
    size_t least = 4;
    sqlite3_stmt *names = sql_query(
        db, &ignored, "SELECT name FROM sqlite_master WHERE type IN ('table', 'view')", "");
    while (sql_next(names, &ignored)) {
        size_t distance = text_distance(sql_text(names, 0), wrong);
        if (distance < least) {
            least = distance;
            nearest.size = 0;
            buf_add_text(&nearest, sql_text(names, 0));
        }
    }
    sqlite3_finalize(names);
    if (nearest.size)
        error_advise(err, "Did you mean %s? '.tables' lists them all.", buf_text(&nearest));
    error_advise(err, "'.tables' lists the tables, and docs/schema.md describes them.");
    buf_destroy(&nearest);
}

/* What follows `prefix` in a message, or nothing. */
static const char *subject_of(const char *message, const char *prefix)
{
    return text_starts_with(message, prefix) ? message + strlen(prefix) : "";
}

bool query_advise(sqlite3 *db, struct error *err)
{
    const char *table = subject_of(err->cause, "no such table: ");
    perfetto_advise_on_table(table, err);
    perfetto_advise_on_function(table, err);
    perfetto_advise_on_function(subject_of(err->cause, "no such function: "), err);
    perfetto_advise_on_function(subject_of(err->cause, "no such macro: "), err);
    perfetto_advise_on_function(subject_of(err->cause, "no such module: "), err);
    if (*table)
        suggest_table(db, table, err);
    if (*subject_of(err->cause, "no such column: "))
        error_advise(err, "'.schema TABLE' lists a table's columns. Text goes in 'single quotes'.");
    return error_advise(
        err, "The dialect is SQLite's, with Perfetto's additions; docs/sql.md has recipes.");
}
