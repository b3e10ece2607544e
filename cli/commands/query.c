#include "base/file.h"
#include "base/out_file.h"
#include "base/text.h"
#include "cli/command.h"
#include "cli/input/input.h"
#include "cli/query/shell.h"

#include "cli/fleet/fleet.h"
#include "cli/fleet/fleet_query.h"
#include "cli/query/baseline_tables.h"
#include <unistd.h>

enum { SCRIPT_SIZE_LIMIT = 64 << 20 };

struct query_settings {
    const char *file, *output, *baseline;
    enum query_format format;
    struct input_options input;
};

static const struct option options[] = {
    {OPTION("file", TEXT, struct query_settings, file), "FILE", "read the SQL from a file",
     .letter = 'f'},
    {OPTION("baseline", TEXT, struct query_settings, baseline), "FILE",
     "another recording, whose tables are then baseline.NAME"},
    {OPTION("format", CHOICE, struct query_settings, format), NULL, "how to print results (table)",
     .choices = query_format_names},
    {OPTION("output", TEXT, struct query_settings, output), "FILE", "write them to a file",
     .letter = 'o', .writes = true},
    {0},
};

/* It comes before the input is opened, which may take long. */
static bool load_script(const char *input, const char *sql, const char *file, struct buf *script,
                        struct error *err)
{
    if (sql && file) {
        error_set(err, ERROR_USAGE, "SQL was given both as an argument and with -f");
        return error_advise(err, "Give one of them.");
    }
    if (sql && strcmp(sql, "-") != 0)
        return text_decode(script, bytes_of_text(sql), err);
    file = file ? file : "-";
    if (strcmp(file, "-") == 0 && strcmp(input, "-") == 0) {
        error_set(err, ERROR_USAGE, "standard input cannot hold both the trace and the SQL");
        return error_advise(err, "Give the SQL as an argument, or with -f FILE.");
    }
    return file_load_text(file, SCRIPT_SIZE_LIMIT, script, err);
}

static bool check_script(const struct buf *script, struct error *err)
{
    if (text_trim(buf_bytes(script)).size)
        return true;
    error_set(err, ERROR_USAGE, "the SQL is empty");
    return error_advise(err, "Give it as an argument, with -f FILE, or on standard input.");
}

static bool run_script(struct shell *shell, struct bytes script, struct error *err)
{
    while (script.size && !shell->done)
        if (!shell_add_line(shell, bytes_cut(&script, '\n'), err))
            return false;
    return shell_finish(shell, err);
}

/* With no script, it prompts. */
static enum exit_code query_one(const struct query_settings *settings, const char *path,
                                const struct buf *script, struct buf *out, struct error *err)
{
    struct input input, base = {0};
    struct query_session session = {0}, base_session = {0};
    if (input_open(&input, path, &settings->input, err) &&
        (!settings->baseline ||
         (input_open(&base, settings->baseline, &(struct input_options){0}, err) &&
          query_session_init(&base_session, base.db, err) &&
          baseline_tables_install(input.db, base.db, err))) &&
        query_session_init(&session, input.db, err)) {
        struct shell shell = {&session, settings->format, out};
        if (script)
            run_script(&shell, buf_bytes(script), err);
        else
            shell_prompt(&shell, err);
        shell_destroy(&shell);
    }
    query_session_destroy(&session);
    input_close(&input);
    query_session_destroy(&base_session);
    input_close(&base);
    return exit_code_worse(input_exit_code(&input), input_exit_code(&base));
}

static enum exit_code query_folder(const struct query_settings *settings, const char *path,
                                   struct buf *script, struct buf *out, struct error *err)
{
    struct query_writer writer;
    query_writer_init(&writer, settings->format, out);
    const char *sql = buf_text(script);
    if (settings->baseline)
        error_set(err, ERROR_USAGE, "--baseline goes with one recording, and %s is a folder", path);
    enum exit_code code = buf_check(script, err) && !error_is_set(err)
                              ? fleet_query(sql, path, &settings->input, &writer, err)
                              : EXIT_DONE;
    query_writer_destroy(&writer);
    return code;
}

static enum exit_code run(void *context, const struct arguments *arguments, struct error *err)
{
    const struct query_settings *settings = context;
    const char *path = arguments->operands.at[0];
    const char *sql = arguments->operands.count > 1 ? arguments->operands.at[1] : NULL;
    bool prompts = !sql && !settings->file && isatty(STDIN_FILENO) && !path_is_folder(path);

    struct buf script = {0};
    struct out_file out = {0};
    enum exit_code code = EXIT_DONE;
    if ((prompts ||
         (load_script(path, sql, settings->file, &script, err) && check_script(&script, err))) &&
        out_file_open(&out, settings->output, err)) {
        code = path_is_folder(path)
                   ? query_folder(settings, path, &script, &out.buf, err)
                   : query_one(settings, path, prompts ? NULL : &script, &out.buf, err);
        if (error_is_set(&out.failure)) /* which the writer knows only as a failed buffer */
            *err = out.failure;
        else if (!error_is_set(err) ||
                 !out.temporary) /* what came before a failure is still shown */
            out_file_commit(&out, err);
    }
    out_file_destroy(&out);
    buf_destroy(&script);
    return code;
}

const struct command query_command = {
    .name = "query",
    .operands = "INPUT | DIR [SQL]",
    .summary = "Run SQL on a database or a trace",
    .details =
        "The SQL comes from the argument, from -f FILE, from standard input, or from a "
        "prompt. The database is opened read-only. '.tables' and '.schema TABLE' describe "
        "it; heap_dump is the place to start.\n"
        "Queries written for Perfetto run too: its memory tables, modules, macros and "
        "functions are there under their own names.\n"
        "In CSV, text that a spreadsheet would take for a formula gets a leading apostrophe. "
        "JSON is an array of objects for each statement.\n"
        "Given a folder, it runs on each recording there, and adds a column 'input'.",
    .examples = "heaplapse query run.db 'SELECT * FROM heap_dump ORDER BY heap, dump'\n"
                "heaplapse query run.db .tables\n"
                "heaplapse query run.pftrace 'SELECT * FROM process' --format csv",
    .min_operands = 1,
    .max_operands = 2,
    .groups = (const struct option_group[]){{"Options", options, 0},
                                            {"Input", input_option_table,
                                             offsetof(struct query_settings, input)},
                                            {0}},
    .settings_size = sizeof(struct query_settings),
    .run = run,
};
