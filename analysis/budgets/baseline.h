/* The lasting sizes of a recording's heaps against those of an earlier one. */
#pragma once

#include "analysis/budgets/judge.h"
#include "analysis/budgets/peak.h"

/* Begins a result for each heap. */
void judge_baseline(struct judge *judge);
/* A heap's lasting size in this recording alone. */
struct peak judge_lasting_size(struct judge *judge, const char *name);
