/* Child processes, started without a shell. */
#pragma once

#include "base/wait.h"

#include <sys/types.h>

enum child_io {
    CHILD_INHERIT,
    CHILD_NULL,
    CHILD_PIPE,   /* for input and output */
    CHILD_STDERR, /* for output: to our standard error */
};

struct child_options {
    const char *const *argv; /* ends with NULL; argv[0] is looked for on PATH */
    const char *const *env;  /* "NAME=value" entries to add, ending with NULL; or NULL */
    enum child_io input, output, errors;
};

struct child {
    pid_t pid;         /* 0 once it has been waited for */
    int input, output; /* our ends of the pipes, or -1 */
    int status;        /* once ended: its exit code, or 128 plus the signal */
};

/* A program that is not there is ERROR_GONE. */
bool child_start(struct child *child, const struct child_options *options, struct error *err);
/* Runs `work` in a copy of this process, with a pipe for its output, as a way to bound code that
 * cannot be interrupted. The copy has no other threads, so `work` may take no lock but those of
 * malloc() and stdio. It keeps our open files until it ends, and hears no signal but SIGPROF,
 * which ends it. */
bool child_fork(struct child *child, void (*work)(const void *context, int output),
                const void *context, struct error *err);
/* Never blocks. */
bool child_has_ended(struct child *child);
bool child_wait(struct child *child, struct wait wait, struct error *err);
/* Closes the pipes, and kills the child if it still runs. Call it after a failed start too. */
void child_destroy(struct child *child);
