/* `check --suggest`: budgets that a recording meets with room to spare, as the lines of an @FILE.
 */
#pragma once

#include "cli/budgets/budgets.h"

/* It takes the scope from `options`. A recording that is not whole is ERROR_NO_DATA. */
bool budgets_suggest(struct buf *out, const struct budget_options *options,
                     const struct input *input, struct error *err);
