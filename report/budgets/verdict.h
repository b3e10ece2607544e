/* The result of checking budgets: for a terminal, a program, a test runner and a pull request. */
#pragma once

#include "analysis/budgets/runs.h"
#include "base/json.h"

struct check_report {
    const char *title; /* the input's name */
    const struct verdict *verdict;
    const struct drifts *drifts; /* empty without a history */
};

void verdict_write_text(struct buf *out, const struct check_report *report);
void verdict_write_markdown(struct buf *out, const struct check_report *report);
/* A budget that is broken is a failure, and one that is inconclusive an error. */
void verdict_write_junit(struct buf *out, const struct check_report *report);
/* NULL when memory runs out. */
json_t *verdict_json(const struct check_report *report);
