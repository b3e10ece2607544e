/* The budgets on leaks: no dead objects and no suspects, or none that the baseline lacks. */
#pragma once

#include "analysis/budgets/judge.h"

extern const struct budget_kind budget_no_leaks, budget_no_new_leaks;

/* Finds the dead objects if a budget is about them. It comes before any result, since what it finds
 * decides how much of the run must have been observed. */
void judge_prepare_leaks(struct judge *judge);
