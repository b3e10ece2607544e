/* --max-drift: each heap against the oldest of the history's latest runs. A baseline moves with
 * every build, and so lets any number of small increases through. */
#pragma once

#include "analysis/budgets/judge.h"

extern const struct budget_kind budget_max_drift;
