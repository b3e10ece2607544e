/* Budgets on how large something gets: a heap, a counter, a class, the stacks under a function. */
#pragma once

#include "analysis/budgets/judge.h"
#include "analysis/budgets/peak.h"

/* Concludes that a heap has no size to measure, and why. */
void judge_unmeasured(struct judge *judge, const char *heap);
/* Whether the heap of this name records no frees. */
bool judge_has_allocations(const struct judge *judge, const char *heap);

extern const struct budget_kind budget_max, budget_max_instances, budget_max_stack;

/* Calls `visit` with the window of each heap of this name. Returns whether any had a dump. */
bool judge_visit_windows(struct judge *judge, const char *name, const struct budget *budget,
                         void (*visit)(struct judge *, const struct window *, const struct budget *,
                                       struct peak *),
                         struct peak *peak);
/* Sets a peak against the budget's limit, and says where it was. */
void judge_conclude_size(struct judge *judge, const struct budget *budget, struct peak peak);
