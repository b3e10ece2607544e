/* SQL and dot commands as people type them, with the results on standard output. */
#pragma once

#include "cli/query/writer.h"

struct shell {
    struct query_session *session;
    enum query_format format;
    struct buf *out;             /* results go here, and may be flushed by its `spill` */
    const struct cancel *cancel; /* or NULL */

    size_t result_count;
    struct buf pending; /* the lines of a statement that has not ended */
    int pending_line, line_count;
    bool told_of_objects;
    bool done; /* .quit has come */
};

void shell_destroy(struct shell *shell);
/* Runs what the line completes. After a failure, the statement at fault is forgotten. */
bool shell_add_line(struct shell *shell, struct bytes line, struct error *err);
/* Runs a last statement that lacks its semicolon. */
bool shell_finish(struct shell *shell, struct error *err);

/* Reads lines from the terminal, with editing and history, until .quit or the end of input. */
bool shell_prompt(struct shell *shell, struct error *err);
