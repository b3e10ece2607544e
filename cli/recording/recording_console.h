/* A recording job at a terminal or in a log: its signals, its progress and its verdict. */
#pragma once

#include "cli/devices/connect.h"
#include "cli/recording/recording_job.h"

enum recording_format { RECORDING_FORMAT_TEXT, RECORDING_FORMAT_JSON };
extern const char *const recording_format_choices[];

/* From its start until the program ends, the first Ctrl-C, SIGTERM or SIGHUP stops the recording in
 * order, and the next Ctrl-C cancels. `device` may be NULL, and is then opened by `connect`. */
enum exit_code recording_console_run(const struct connect_settings *connect, struct device *device,
                                     const struct recording_job *job, enum recording_format format,
                                     struct error *err);
