/* A command. Each lives in its own file, cli/commands/NAME.c, as `NAME_command`. */
#pragma once

#include "cli/options/options.h"
#include "cli/terminal/exit_code.h"

struct command {
    const char *name;
    const char *operands; /* as help shows them: "INPUT [SQL]" */
    const char *summary;  /* one short line, with no full stop */
    const char *details;  /* paragraphs, one a line, which help wraps */
    const char *examples; /* commands, one a line */
    size_t min_operands, max_operands;
    bool wraps_command; /* what follows "--" is a command to run, and not more operands */

    const struct option_group *groups;
    size_t settings_size;
    /* An error left in `err` is printed, and its exit code is weighed against the one returned. */
    enum exit_code (*run)(void *settings, const struct arguments *arguments, struct error *err);
};

/* In the order that help lists them. Ends with NULL. */
extern const struct command *const commands[];
