/* --max and --max-growth on a part of the breakdown: pss, graphics, code or stack. */
#pragma once

#include "analysis/budgets/judge.h"

void judge_part(struct judge *judge, const struct budget *budget);
/* The peak of a part over the scope; not given if there is no reading of it. */
struct amount judge_part_peak(struct judge *judge, enum memory_part part);
