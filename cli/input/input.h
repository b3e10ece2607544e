/* What a command reads: a database, or a trace that is first ingested into the cache.
 *
 *     struct input input;
 *     bool ok = input_open(&input, path, &settings->input, err) &&
 *               draw(input.db, err);
 *     enum exit_code code = input_exit_code(&input);
 *     input_close(&input);
 *
 * Progress, the trace's problems and what became of names go to standard error. */
#pragma once

#include "base/sql.h"
#include "base/wait.h"
#include "cli/options/options.h"
#include "cli/terminal/exit_code.h"
#include "ingest/ingest.h"

struct input_options {
    enum input_format format;
    text_vec symbols;  /* folders; PERFETTO_BINARY_PATH adds to them */
    text_vec mappings; /* FILE or PACKAGE=FILE; PERFETTO_PROGUARD_MAP adds to them */
    /* No option sets these. */
    const struct cancel *cancel; /* or NULL */
    bool hide_problems;          /* the caller shows the trace's problems itself */
    bool hide_names;             /* and what became of the names */
};

/* --input-format, --symbols and --mapping:
 *     {"Input", input_option_table, offsetof(struct my_settings, input)} */
extern const struct option input_option_table[];
/* The last two alone, for a command that makes its own trace. */
#define NAMES_OPTION_TABLE (input_option_table + 1)

/* Whether the folders and files can be read. Call it before long work that ends in an ingest. */
bool input_check_options(const struct input_options *options, struct error *err);

struct input {
    sqlite3 *db;      /* read-only, and its contents are not to be trusted */
    const char *name; /* for messages and titles: the path as given, or "standard input" */
    bool is_trace;
    bool lost_data; /* the verdict on the trace was "inconclusive" */
};

/* `path` is a database or a trace, told apart by content, or "-" for standard input. */
bool input_open(struct input *input, const char *path, const struct input_options *options,
                struct error *err);
/* Call it after a failed open too. */
void input_close(struct input *input);

/* What a command that went well exits with. */
static inline enum exit_code input_exit_code(const struct input *input)
{
    return input->lost_data ? EXIT_INCONCLUSIVE : EXIT_DONE;
}

/* The summaries of a trace from `offset` on, for a look while it is being recorded. It prints
 * nothing, and leaves nothing behind once the database is closed. */
sqlite3 *input_peek(const char *trace, int64_t offset, const struct input_options *options,
                    struct error *err);

struct input_job {
    const char *trace;    /* or "-" */
    const char *database; /* appears whole or not at all */
    enum ingest_objects objects;
    bool append_names;   /* add the names that were resolved to the trace file, as packets */
    text_vec more_dumps; /* HPROF files, if `trace` is one */
};

/* Ingests a trace into a named file, bypassing the cache, and opens that as input_open() would. */
bool input_ingest(struct input *input, const struct input_job *job,
                  const struct input_options *options, struct error *err);
