/* The programs that the shell can run. They print what Android's do. */
#pragma once

#include "support.h"

/* What a tool returns, instead of an exit code, to be called again later. */
enum { STILL_RUNNING = -1 };

struct invocation {
    char **argv;
    size_t argc;
    struct buf in, out, errors;
    bool input_ended;
    int pid;         /* of the process that it started, which a hang-up ends; or 0 */
    size_t progress; /* the tool's own; 0 at first */
};

typedef int tool(struct invocation *call);

/* system_tools.c */
tool tool_date, tool_echo, tool_false, tool_getprop, tool_kill, tool_pidof, tool_ps, tool_setprop,
    tool_true;
/* file_tools.c */
tool tool_cat, tool_df, tool_ls, tool_rm, tool_sha256sum, tool_stat;
/* android_tools.c */
tool tool_am, tool_cmd, tool_dumpsys, tool_log, tool_logcat, tool_pm;
/* memory_tools.c */
tool tool_run_as, dumpsys_meminfo;
/* False unless the path is /proc/PID/status of a process. */
bool print_process_status(struct buf *out, const char *path);
/* perfetto_tool.c */
tool tool_perfetto;

/* An argument, or "" past the last. */
const char *argument(const struct invocation *call, size_t index);
bool has_argument(const struct invocation *call, const char *word);
/* What follows this option, or NULL. */
const char *option_value(const struct invocation *call, const char *option);
/* Prints "NAME: text" as an error, and returns 1. */
int complain(struct invocation *call, const char *format, ...) PRINTF_LIKE(2);

int tool_run(struct invocation *call);
