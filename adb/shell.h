/* Commands on a device. Its shell reads them, so quote names with text_add_shell_word(). */
#pragma once

#include "adb/device.h"
#include "base/buf.h"

#define SHELL_OUTPUT_LIMIT (64 * MIB)

struct shell_result {
    struct buf output, errors;
    int status; /* the exit code, or 128 plus the signal */
};

/* Runs a command to its end, with `input` and then an end of file on its standard input. A status
 * other than 0 is no failure. This fills `result` from scratch; destroy it after a failure too. */
bool shell_run(struct device *device, const char *command, struct bytes input, struct wait wait,
               struct shell_result *result, struct error *err);
void shell_result_destroy(struct shell_result *result);
