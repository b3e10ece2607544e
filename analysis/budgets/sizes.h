/* Budgets on how large something gets: a heap, a counter, a class, the stacks under a function. */
#pragma once

#include "analysis/budgets/judge.h"

/* Concludes that a heap has no size to measure, and why. */
void judge_unmeasured(struct judge *judge, const char *heap);
/* Whether the heap of this name records no frees. */
bool judge_has_allocations(const struct judge *judge, const char *heap);

extern const struct budget_kind budget_max, budget_max_instances, budget_max_stack;
