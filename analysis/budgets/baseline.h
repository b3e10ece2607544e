/* The lasting sizes of a recording's heaps against those of an earlier one. */
#pragma once

#include "analysis/budgets/judge.h"

/* Begins a result for each heap. */
void judge_baseline(struct judge *judge);
