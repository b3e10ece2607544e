/* The budget on the rate of growth. */
#pragma once

#include "analysis/budgets/judge.h"

extern const struct budget_kind budget_max_growth;
