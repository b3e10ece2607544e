/* The command after `--`, whose end stops the recording. A zeroed one has not started. */
#pragma once

#include "base/child.h"
#include "record/core/recorder.h"

struct wrapped_command {
    struct child child;
    bool has_started;
};

bool wrapped_command_start(struct wrapped_command *command, struct recorder *recorder);
bool wrapped_command_is_done(struct wrapped_command *command, struct recorder *recorder);
/* Waits for it if it still runs, and fills in its part of the result. */
void wrapped_command_finish(struct wrapped_command *command, struct recorder *recorder);
