/* --max-retained: the peak of what a class, a field or a package retains. */
#pragma once

#include "analysis/budgets/judge.h"

extern const struct budget_kind budget_max_retained;
