/* A recording set against its budgets. Only whole dumps are measured, so a budget that is broken is
 * broken for certain. One holds only if what it measures was observed over the whole run. */
#pragma once

#include "analysis/budgets/result.h"

/* "pass", "inconclusive" or "fail". */
const char *outcome_name(enum outcome outcome);

bool verdict_reach(struct verdict *verdict, sqlite3 *db, const struct check_query *query,
                   struct error *err);
/* Call it after a failure too. */
void verdict_destroy(struct verdict *verdict);
