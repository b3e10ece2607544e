#include "base/text.h"
#include "cli/command.h"
#include "cli/input/input.h"
#include "cli/terminal/console.h"
#include "report/overview.h"

#include <sys/stat.h>

struct ingest_settings {
    const char *output;
    enum ingest_objects objects;
    enum { FORMAT_TEXT, FORMAT_JSON } format;
    struct input_options input;
};

static const struct option options[] = {
    {OPTION("output", TEXT, struct ingest_settings, output), "FILE", "the database to write",
     .letter = 'o', .writes = true},
    {OPTION("objects", CHOICE, struct ingest_settings, objects), NULL,
     "which Java dumps get a row for each object and reference, for sqlite3 (all)",
     .choices = (const char *const[]){"all", "last", "none", NULL}},
    {OPTION("format", CHOICE, struct ingest_settings, format), NULL,
     "how to print the result; json is as from 'info' (text)",
     .choices = (const char *const[]){"text", "json", NULL}},
    {0},
};

static bool check_output(const struct ingest_settings *settings, struct error *err)
{
    const char *output = settings->output;
    if (!output || !*output) {
        error_set(err, ERROR_USAGE, "'ingest' needs -o DB");
        return error_advise(err, "Name the database to write, as in '-o run.db'.");
    }
    struct stat status;
    bool is_stdout = strcmp(output, "-") == 0;
    if (is_stdout || (stat(output, &status) == 0 && !S_ISREG(status.st_mode))) {
        error_set(err, is_stdout ? ERROR_USAGE : ERROR_OUTPUT,
                  "cannot write %s: a database must be a regular file",
                  is_stdout ? "to standard output" : output);
        return error_advise(err, "Name a file, as in '-o run.db'.");
    }
    return true;
}

static void write_summary(struct buf *out, const struct overview *overview, const char *path)
{
    struct stat status = {0};
    stat(path, &status);
    buf_add_text(out, "Wrote ");
    text_add_printable(out, bytes_of_text(path));
    buf_printf(out, " (%s)", size_label(status.st_size).text);

    struct buf line = {0};
    for (size_t i = 0; i < overview->catalog.heaps.count; i++) {
        const struct heap *heap = &overview->catalog.heaps.at[i];
        size_t partial = 0, count = heap->dumps.count;
        for (size_t k = 0; k < count; k++)
            partial += !heap->dumps.at[k].whole;
        line.size = 0;
        heap_add_title(&line, heap);
        buf_printf(&line, ": %zu dump%s", count, plural((int64_t)count));
        if (partial)
            buf_printf(&line, ", %zu partial", partial);
        buf_add_text(out, "\n  ");
        text_add_printable(out, buf_bytes(&line));
    }
    for (size_t i = 0; i < overview->catalog.sample_types.count; i++) {
        line.size = 0;
        sample_type_add_title(&line, &overview->catalog.sample_types.at[i]);
        buf_add_text(out, "\n  ");
        text_add_printable(out, buf_bytes(&line));
    }
    buf_add_text(out, overview->catalog.heaps.count + overview->catalog.sample_types.count
                          ? "\n"
                          : ", with no heap dumps\n");
    out->failed |= line.failed;
    buf_destroy(&line);
}

static enum exit_code run(void *context, const struct arguments *arguments, struct error *err)
{
    const struct ingest_settings *settings = context;
    const text_vec *paths = &arguments->operands;
    struct input_job job = {paths->at[0], settings->output, settings->objects,
                            .more_dumps = {paths->at + 1, paths->count - 1}};
    struct input input = {0};
    struct overview overview = {0};
    if (check_output(settings, err) && input_ingest(&input, &job, &settings->input, err) &&
        overview_load(&overview, input.db, err)) {
        struct buf out = {0};
        if (settings->format == FORMAT_JSON)
            json_add_document(&out, overview_to_json(&overview));
        else
            write_summary(&out, &overview, settings->output);
        console_print(&out, err);
    }
    overview_destroy(&overview);
    input_close(&input);
    return input_exit_code(&input);
}

const struct command ingest_command = {
    .name = "ingest",
    .operands = "TRACE... -o DB",
    .summary = "Turn a trace into a SQLite database",
    .details =
        "TRACE is a Perfetto trace: plain, in gzip or zstd, in a TAR or ZIP bundle, or - for "
        "standard input. The database appears whole or not at all, and the stock sqlite3 "
        "reads it.\n"
        "Several HPROF heap dumps become one recording, in the order of their times.\n"
        "'heaplapse query' has the objects of every dump whether or not they have rows, unless "
        "--objects is none. That keeps only the summaries, and gives the smallest file.\n"
        "A damaged trace still gives its whole dumps, and exit code 5.",
    .examples = "heaplapse ingest run.pftrace -o run.db\n"
                "heaplapse ingest run.pftrace -o run.db --objects last\n"
                "heaplapse ingest monday.hprof tuesday.hprof -o run.db",
    .min_operands = 1,
    .max_operands = SIZE_MAX,
    .groups = (const struct option_group[]){{"Options", options, 0},
                                            {"Input", input_option_table,
                                             offsetof(struct ingest_settings, input)},
                                            {0}},
    .settings_size = sizeof(struct ingest_settings),
    .run = run,
};
