/* The SQL box. Results go as columns and rows, which keep their order and their names. */
#include "cli/serve/dashboard.h"

#include "base/text.h"
#include "cli/input/database.h"
#include "cli/query/runner.h"
#include "cli/query/shell.h"

#include <math.h>

#define VALUE_LIMIT (4 * MIB)
#define MEMORY_LIMIT GIB
#define REPLY_LIMIT (16 * MIB)
/* JavaScript would round a larger integer, so it goes as text. */
#define EXACT_LIMIT (INT64_C(1) << 53)

struct results {
    struct query_sink sink;
    struct buf *out;
    size_t result_count, row_count;
};

static json_t *json_of_cell(sqlite3_stmt *row, int column)
{
    int type = sqlite3_column_type(row, column);
    int64_t integer = type == SQLITE_INTEGER ? sqlite3_column_int64(row, column) : INT64_MAX;
    if (type == SQLITE_NULL)
        return json_null();
    if (integer >= -EXACT_LIMIT && integer <= EXACT_LIMIT)
        return json_integer(integer);
    if (type == SQLITE_FLOAT && isfinite(sqlite3_column_double(row, column)))
        return json_real(sqlite3_column_double(row, column));
    if (type != SQLITE_BLOB)
        return json_of_bytes(sql_bytes(row, column));

    struct buf hex = {0};
    const void *data = sqlite3_column_blob(row, column);
    buf_add_hex(&hex, bytes_of(data, (size_t)sqlite3_column_bytes(row, column)));
    json_t *text = hex.failed ? NULL : json_of_text(buf_text(&hex));
    buf_destroy(&hex);
    return text;
}

static bool check_size(const struct buf *out, struct error *err)
{
    if (out->size <= REPLY_LIMIT)
        return buf_check(out, err);
    error_set(err, ERROR_USAGE, "the result is larger than %s", size_label(REPLY_LIMIT).text);
    return error_advise(err, "Select less, or run it with 'heaplapse query'.");
}

static bool begin(struct query_sink *sink, sqlite3_stmt *statement, struct error *err)
{
    struct results *results = CONTAINER_OF(sink, struct results, sink);
    json_t *names = json_array();
    for (int i = 0; i < sqlite3_column_count(statement); i++)
        names = json_push(names, json_of_text(sqlite3_column_name(statement, i)));
    buf_printf(results->out, "%s{\"columns\": ", results->result_count++ ? ", " : "");
    json_add_value(results->out, names);
    buf_add_text(results->out, ", \"rows\": [");
    results->row_count = 0;
    return check_size(results->out, err);
}

static bool add_row(struct query_sink *sink, sqlite3_stmt *row, struct error *err)
{
    struct results *results = CONTAINER_OF(sink, struct results, sink);
    struct buf *out = results->out;
    buf_add_text(out, results->row_count++ ? ", [" : "[");
    for (int i = 0, count = sqlite3_column_count(row); i < count; i++) {
        json_add_value(out, json_of_cell(row, i));
        buf_add_text(out, i + 1 < count ? ", " : "]");
        if (!check_size(out, err))
            return false;
    }
    return true;
}

static bool end(struct query_sink *sink, struct error *err)
{
    struct buf *out = CONTAINER_OF(sink, struct results, sink)->out;
    buf_add_text(out, "]}");
    return buf_check(out, err);
}

static void run_sql(const struct dashboard *dashboard, struct query_session *session,
                    const char *sql, struct buf *out, struct error *err)
{
    struct results results = {{begin, add_row, end}, out};
    struct query query = {session, &results.sink, dashboard->query_row_limit,
                          dashboard->sql_box.time_limit};
    buf_add_text(out, "{\"results\": [");
    bool lacks_objects = query_run(&query, sql, err) && query.read_objects &&
                         database_count_summarized(session->db, err);
    buf_printf(out, "], \"cut_short\": %s, \"lacks_objects\": %s}\n",
               query.cut_short ? "true" : "false", lacks_objects ? "true" : "false");
}

/* Such as .tables, which the advice after a mistake names. */
static void run_dot_command(struct query_session *session, struct bytes line, struct buf *out,
                            struct error *err)
{
    struct buf text = {0};
    struct shell shell = {.session = session, .out = &text};
    if (shell_add_line(&shell, line, err) && check_size(&text, err))
        json_add_line(out,
                      json_pack("{s[] sb sb so}", "results", "cut_short", false, "lacks_objects",
                                false, "text", json_of_bytes(buf_bytes(&text))));
    shell_destroy(&shell);
    buf_destroy(&text);
}

/* A request is a path and the SQL, each with a NUL after it. Temporary tables are kept in memory,
 * where they count towards its limit and cannot fill the disk that a recording writes to. */
static void answer(const struct bounded_process *process, struct bytes request, struct buf *out,
                   struct error *err)
{
    const struct dashboard *dashboard = CONTAINER_OF(process, struct dashboard, sql_box);
    const char *path = (const char *)request.data, *sql = path + strlen(path) + 1;
    struct bytes line = text_trim(bytes_of_text(sql));
    struct input_options options = dashboard_input_options(dashboard, path);
    struct input input;
    struct query_session session = {0};
    if (input_open(&input, path, &options, err) &&
        sql_script(input.db, "PRAGMA temp_store = MEMORY", err) &&
        query_session_init(&session, input.db, err)) {
        sqlite3_limit(input.db, SQLITE_LIMIT_LENGTH, VALUE_LIMIT);
        bounded_process_enforce_limits(process);
        if (bytes_start_with(line, "."))
            run_dot_command(&session, line, out, err);
        else
            run_sql(dashboard, &session, sql, out, err);
    }
    query_session_destroy(&session);
    input_close(&input);
}

bool sql_box_start(struct dashboard *dashboard, int64_t time_limit, struct error *err)
{
    dashboard->sql_box = (struct bounded_process){answer, time_limit, MEMORY_LIMIT};
    return bounded_process_start(&dashboard->sql_box, err);
}

/* A trace is first opened here, where Ctrl-C can end its ingest in order. The query then finds it
 * in the cache. */
void route_query(struct call *call, struct error *err)
{
    struct dashboard *dashboard = call->dashboard;
    struct input input;
    bool ok = call_open_input(call, &call->file, &input, err);
    input_close(&input);

    struct buf request = {0};
    buf_printf(&request, "%s%c%s%c", call->file.path, '\0', buf_text(&call->request->body), '\0');
    if (ok && buf_check(&request, err)) {
        bounded_process_ask(&dashboard->sql_box, buf_bytes(&request), &call->reply->body,
                            dashboard->input.cancel, err);
        folder_file_confirm(&call->file, err);
    }
    buf_destroy(&request);
}
