/* Budgets on growth: no suspects, or no more than a rate. */
#pragma once

#include "analysis/budgets/judge.h"

void judge_no_leaks(struct judge *judge);
void judge_growth(struct judge *judge, const struct budget *budget);
