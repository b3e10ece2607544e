/* What the program exits with. Scripts rely on these numbers. */
#pragma once

#include "base/error.h"

enum exit_code {
    EXIT_DONE = 0,
    EXIT_OVER_BUDGET = 1,
    EXIT_USAGE = 2,
    EXIT_FILE = 3,
    EXIT_DEVICE = 4,
    EXIT_INCONCLUSIVE = 5,
    EXIT_COMMAND_FAILED = 6,
    EXIT_CANCELLED = 130,
};

/* EXIT_DONE if no error is set. */
enum exit_code exit_code_of(const struct error *err);
/* The one that wins when both apply. */
enum exit_code exit_code_worse(enum exit_code a, enum exit_code b);
