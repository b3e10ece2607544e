/* --max-allocated: how fast a heap allocates, whether or not it frees. */
#pragma once

#include "analysis/budgets/judge.h"

extern const struct budget_kind budget_max_allocated;
