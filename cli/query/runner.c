#include "cli/query/runner.h"

#include "base/mem.h"
#include "base/text.h"
#include "base/units.h"
#include "cli/query/advice.h"
#include "cli/query/tokens.h"

/* Few, since a step that calls a function on a large value takes milliseconds. */
enum { STEPS_BETWEEN_CHECKS = 100 };

struct query_run {
    struct query *query;
    int64_t deadline;
};

static bool is_among(const char *name, const char *const *names, size_t count)
{
    for (size_t i = 0; name && i < count; i++)
        if (sqlite3_stricmp(name, names[i]) == 0)
            return true;
    return false;
}

static bool pragma_only_reads(const char *name, const char *argument)
{
    static const char *const describing[] = {
        "table_info",  "table_xinfo", "table_list",       "index_list",      "index_info",
        "index_xinfo", "quick_check", "foreign_key_list", "integrity_check",
    };
    static const char *const settings[] = {
        "user_version", "application_id", "page_size",     "page_count",
        "encoding",     "function_list",  "database_list", "compile_options",
    };
    return is_among(name, describing, COUNT_OF(describing)) ||
           (!argument && is_among(name, settings, COUNT_OF(settings)));
}

/* The connection is read-only already. This closes the ways to other files and to its settings. */
static int authorize(void *context, int action, const char *first, const char *second,
                     const char *database, const char *view)
{
    static const char *const per_object[] = {"_object", "_reference"};
    (void)database, (void)view;
    struct query_run *run = context;
    if (action == SQLITE_ATTACH || (action == SQLITE_PRAGMA && !pragma_only_reads(first, second)))
        return SQLITE_DENY;
    if (action == SQLITE_READ && is_among(first, per_object, COUNT_OF(per_object)))
        run->query->read_objects = true;
    return SQLITE_OK;
}

static bool is_over(const struct query_run *run)
{
    const struct query *query = run->query;
    return cancel_is_requested(query->cancel) || (query->time_limit && clock_now() > run->deadline);
}

static int must_stop(void *context)
{
    return is_over(context);
}

static int line_of(const char *script, const char *place)
{
    int line = 1;
    for (; script < place; script++)
        line += *script == '\n';
    return line;
}

static bool fail_as_over(const struct query_run *run, struct error *err)
{
    if (cancel_is_requested(run->query->cancel))
        return error_set(err, ERROR_CANCELLED, "the query was interrupted");
    error_set(err, ERROR_TIMEOUT, "the query ran for longer than %s",
              duration_label(run->query->time_limit).text);
    return error_advise(err, "Narrow it to one dump, or run it with 'heaplapse query'.");
}

static bool fail(const struct query_run *run, struct error *err)
{
    struct query_session *session = run->query->session;
    if (is_over(run)) /* whatever a virtual table made of the interruption */
        return fail_as_over(run, err);
    if (error_is_set(&session->perfetto.extension.failure))
        return error_copy(err, &session->perfetto.extension.failure);
    return extension_fail_statement(session->db, err);
}

static bool send_rows(const struct query_run *run, sqlite3_stmt *statement, struct error *err)
{
    struct query *query = run->query;
    struct query_sink *sink = query->sink;
    int code = sqlite3_step(statement);
    if (code != SQLITE_ROW && code != SQLITE_DONE)
        return fail(run, err);
    if (sqlite3_column_count(statement) == 0)
        return true;

    if (!sink->begin(sink, statement, err))
        return false;
    for (int64_t count = 0; code == SQLITE_ROW; code = sqlite3_step(statement)) {
        if (query->row_limit && count++ == query->row_limit) {
            query->cut_short = true;
            break;
        }
        if (!sink->row(sink, statement, err))
            return false;
    }
    return (code == SQLITE_ROW || code == SQLITE_DONE || fail(run, err)) && sink->end(sink, err);
}

/* Where in `text` SQLite found fault, as far as this version of it tells. */
static const char *place_of_fault(sqlite3 *db, const char *text)
{
#if SQLITE_VERSION_NUMBER >= 3038000
    int offset = sqlite3_error_offset(db);
    if (offset > 0 && (size_t)offset < strlen(text))
        return text + offset;
#endif
    (void)db;
    return text;
}

/* Runs the statement at `*rest`, and moves past it; on failure, to the fault. */
static bool run_statement(const struct query_run *run, const char **rest, struct error *err)
{
    struct query_session *session = run->query->session;
    sqlite3 *db = session->db;
    const char *text = *rest;
    sqlite3_stmt *statement = NULL;
    const char *tail;
    if (is_over(run)) /* SQLite counts each statement's steps afresh, so short ones go unchecked */
        return fail_as_over(run, err);
    error_clear(&session->perfetto.extension.failure);
    if (sqlite3_prepare_v2(db, text, -1, &statement, &tail) != SQLITE_OK) {
        *rest = place_of_fault(db, text);
        return fail(run, err);
    }
    bool ok = !statement || send_rows(run, statement, err);
    sqlite3_finalize(statement);
    if (ok)
        *rest = tail;
    return ok;
}

/* Sets `line` to that of a fault, counting from the statement's first. */
static bool translate_and_run(const struct query_run *run, const char *statement, int *line,
                              struct error *err)
{
    struct buf sql = {0};
    bool ok = perfetto_translate(&run->query->session->perfetto, statement, &sql, err);
    const char *start = buf_text(&sql), *rest = start;
    while (ok && *rest)
        ok = run_statement(run, &rest, err);
    *line = line_of(start, rest);
    buf_destroy(&sql);
    return ok;
}

static bool run_script(const struct query_run *run, const char *script, struct error *err)
{
    struct buf statement = {0};
    const char *rest = script, *start;
    int line = 1;
    do
        start = token_skip_space(rest);
    while (token_take_statement(&rest, &statement) && buf_check(&statement, err) &&
           translate_and_run(run, buf_text(&statement), &line, err));
    buf_destroy(&statement);
    if (err->kind != ERROR_USAGE)
        return !error_is_set(err);
    query_advise(run->query->session->db, err);
    line += line_of(script, start) - 1 + MAX_OF(run->query->first_line, 1) - 1;
    return line > 1 && error_prefix(err, "line %d", line);
}

bool query_run(struct query *query, const char *sql, struct error *err)
{
    char *script = mem_copy_text(sql, err);
    if (!script)
        return false;
    token_mend_spaces(script);
    struct query_run run = {query, clock_now() + query->time_limit};
    query->cut_short = query->read_objects = false;
    sqlite3_set_authorizer(query->session->db, authorize, &run);
    sqlite3_progress_handler(query->session->db, STEPS_BETWEEN_CHECKS, must_stop, &run);
    bool ok = run_script(&run, script, err);
    sqlite3_set_authorizer(query->session->db, NULL, NULL);
    sql_limit_steps(query->session->db, &(struct error){0}); /* for our own queries again */
    free(script);
    return ok;
}
