/* Why a heap is as large as it is: its bytes by the app's functions, or by the app's classes. */
#pragma once

#include "analysis/budgets/peak.h"
#include "analysis/history.h"

/* For each node of a history, whether its stack matches a pattern; free() it. Sets `*any` if one
 * does. NULL when memory runs out. */
bool *history_match(const struct history *history, const char *text, bool *any, struct error *err);

/* As causes: what is largest in a heap at its peak, or, given a base, what grew most since. */
void judge_add_largest(struct judge *judge, struct peak peak, sqlite3 *base_db,
                       const struct peak *base);
