/* `check` over a folder: each recording is judged alone, and each budget then has one result. */
#pragma once

#include "cli/budgets/budgets.h"

/* As budgets_judge(). With `streams`, each recording's results go to standard output as lines of
 * JSON. */
enum exit_code fleet_judge(const struct budget_options *budgets, const char *path,
                           const struct input_options *options, bool streams,
                           const struct budget_outputs *outputs, struct error *err);
