#include "cli/query/shell.h"

#include "base/text.h"
#include "base/units.h"
#include "cli/input/database.h"
#include "cli/query/advice.h"
#include "cli/query/tokens.h"
#include "cli/terminal/console.h"

/* A view of the file says more than the virtual table that hides it (see object_tables.h). */
#define DEFINITIONS                                                                                \
    "(SELECT * FROM sqlite_master UNION ALL SELECT * FROM sqlite_temp_master"                      \
    " WHERE name NOT IN (SELECT name FROM sqlite_master WHERE type = 'view'))"

void shell_destroy(struct shell *shell)
{
    buf_destroy(&shell->pending);
}

static void tell_of_objects(struct shell *shell, struct error *err)
{
    int64_t omitted = database_count_summarized(shell->session->db, err);
    int64_t all =
        sql_number(shell->session->db, err, "SELECT count(*) FROM _dump WHERE kind = 'graph'", "");
    shell->told_of_objects = true;
    if (omitted) {
        console_warn(
            "the per-object rows of %lld of %lld Java dump%s were omitted from this database",
            (long long)omitted, (long long)all, plural(all));
        console_note("  heap_dump.has_objects shows which. Query the trace, or ingest it again "
                     "without '--objects none'.");
    }
}

static bool run_sql(struct shell *shell, const char *sql, int first_line, struct error *err)
{
    struct query_writer writer;
    query_writer_init(&writer, shell->format, shell->out);
    writer.result_count = shell->result_count;
    struct query query = {shell->session, &writer.sink, .cancel = shell->cancel,
                          .first_line = first_line};
    bool ok = query_run(&query, sql, err);
    shell->result_count = writer.result_count;
    query_writer_destroy(&writer);
    if (ok && query.read_objects && !shell->told_of_objects)
        tell_of_objects(shell, err);
    return !error_is_set(err);
}

static bool list_tables(struct shell *shell, const char *pattern, struct error *err)
{
    char *sql = sqlite3_mprintf(
        "SELECT name, type FROM " DEFINITIONS " WHERE type IN ('table', 'view')"
        " AND name NOT GLOB 'sqlite_*' AND (name NOT GLOB '_*' OR %d) AND name LIKE '%%%q%%'"
        " ORDER BY name",
        *pattern != '\0', pattern);
    bool ok = sql ? run_sql(shell, sql, 0, err) : error_out_of_memory(err);
    sqlite3_free(sql);
    return ok;
}

static bool show_schema(struct shell *shell, const char *pattern, struct error *err)
{
    sqlite3_stmt *row =
        sql_query(shell->session->db, err,
                  "SELECT sql FROM " DEFINITIONS " WHERE sql IS NOT NULL AND tbl_name LIKE ?", "t",
                  *pattern ? pattern : "%");
    bool found = false;
    for (; sql_next(row, err); found = true) {
        for (struct bytes rest = sql_bytes(row, 0); rest.size;) {
            text_add_printable(shell->out, bytes_cut(&rest, '\n'));
            buf_add_text(shell->out, rest.size ? "\n" : ";\n");
        }
    }
    sqlite3_finalize(row);
    if (!found && !error_is_set(err)) {
        error_set(err, ERROR_USAGE, "no such table: %s", pattern);
        return query_advise(shell->session->db, err);
    }
    return found;
}

static bool set_mode(struct shell *shell, const char *name, struct error *err)
{
    for (size_t i = 0; query_format_names[i]; i++) {
        if (strcmp(name, query_format_names[i]) == 0) {
            shell->format = (enum query_format)i;
            return true;
        }
    }
    error_set(err, ERROR_USAGE, "unknown mode '%s'", name);
    return error_advise(err, "The modes are table, csv, json and ndjson.");
}

static bool quit(struct shell *shell, const char *argument, struct error *err)
{
    (void)argument, (void)err;
    shell->done = true;
    return true;
}

static bool show_help(struct shell *shell, const char *argument, struct error *err);

static const struct dot_command {
    const char *name, *argument, *help;
    bool (*run)(struct shell *shell, const char *argument, struct error *err);
} dot_commands[] = {
    {".tables", "[TEXT]", "list the tables and views, or those with TEXT in their name",
     list_tables},
    {".schema", "[TABLE]", "show how one is defined, or all", show_schema},
    {".mode", "table|csv|json", "choose how results are printed", set_mode},
    {".help", "", "show this list", show_help},
    {".quit", "", "leave, as Ctrl-D does", quit},
    {".exit", "", "the same", quit},
};

static bool show_help(struct shell *shell, const char *argument, struct error *err)
{
    (void)argument;
    for (size_t i = 0; i < COUNT_OF(dot_commands); i++)
        buf_printf(shell->out, "%-8s%-16s%s\n", dot_commands[i].name, dot_commands[i].argument,
                   dot_commands[i].help);
    return buf_check(shell->out, err);
}

static bool run_dot_command(struct shell *shell, struct bytes line, struct error *err)
{
    line.size -= line.data[line.size - 1] == ';';
    struct bytes name = bytes_cut(&line, ' ');
    for (size_t i = 0; i < COUNT_OF(dot_commands); i++) {
        if (bytes_is(name, dot_commands[i].name)) {
            line = text_trim(line);
            char *argument = mem_copy(line.data, line.size, err);
            bool ok = argument && dot_commands[i].run(shell, argument, err);
            free(argument);
            return ok;
        }
    }
    error_set(err, ERROR_USAGE, "unknown command '%.*s'", (int)MIN_OF(name.size, 40),
              (const char *)name.data);
    return error_advise(err, "'.help' lists the commands.");
}

bool shell_finish(struct shell *shell, struct error *err)
{
    bool ok = buf_check(&shell->pending, err) &&
              run_sql(shell, buf_text(&shell->pending), shell->pending_line, err);
    shell->pending.size = 0;
    return ok;
}

/* Whether there is nothing but space and whole comments. */
static bool is_blank(struct buf *sql)
{
    size_t size = sql->size;
    buf_add_char(sql, ';');
    const char *text = buf_text(sql);
    bool blank = !sql->failed && token_skip_space(text) == text + size;
    sql->size = size;
    return blank;
}

bool shell_add_line(struct shell *shell, struct bytes line, struct error *err)
{
    struct buf *pending = &shell->pending;
    shell->line_count++;
    if (line.size && memchr(line.data, '\0', line.size)) {
        error_set(err, ERROR_INPUT, "line %d of the SQL holds a NUL byte", shell->line_count);
        return error_advise(err, "Check that it is a text file.");
    }
    if (pending->size == 0 && bytes_start_with(text_trim(line), "."))
        return run_dot_command(shell, text_trim(line), err);

    if (pending->size == 0)
        shell->pending_line = shell->line_count;
    buf_add_bytes(pending, line);
    buf_add_char(pending, '\n');
    if (is_blank(pending))
        pending->size = 0;
    bool may_end = line.size && memchr(line.data, ';', line.size);
    return !may_end || !sqlite3_complete(buf_text(pending)) || shell_finish(shell, err);
}
