/* Why a heap is as large as it is: the owners of its bytes. */
#pragma once

#include "analysis/budgets/peak.h"

/* As causes: what is largest in a heap at its peak, or, given a base, what grew most since. */
void judge_add_largest(struct judge *judge, struct peak peak, sqlite3 *base_db,
                       const struct peak *base);
