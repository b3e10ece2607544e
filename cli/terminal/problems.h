/* Tells of what went wrong in a recording, on standard error. */
#pragma once

#include "analysis/overview.h"
#include "trace/audit.h"

/* One problem: its cause, and its remedy below. */
void problem_print(const struct problem *problem);

/* Whether a row of the table `problem` is about symbols and mappings, rather than the trace. */
bool problem_is_about_names(const struct overview_problem *problem);
void problem_print_stored(const struct overview_problem *problem);
bool problem_print_java_omissions(sqlite3 *db, struct error *err);
