/* The budgets that `check` and `record` share: their options, and the step that judges them.
 *
 *     budget_options_check(&settings->budgets, err)     before any slow work
 *     ...
 *     if (budget_options_given(&settings->budgets))
 *         code = budgets_judge(&settings->budgets, &input, &outputs, err);
 */
#pragma once

#include "analysis/budgets/verdict.h"
#include "base/json.h"
#include "cli/input/input.h"

struct budget_options {
    bool no_leaks, no_new_leaks;
    text_vec max, max_growth, max_instances, max_stack, max_retained, max_allocated, max_drift,
        allow;
    const char *baseline, *max_increase;
    struct amount min_increase, min_growth;
    const char *warmup, *per;
    const char *junit, *markdown, *history, *label;
    /* Not in the table, since only `check` has options for them. */
    const char *process, *heap, *dump, *range;
    bool suggests;
};

/* {"Budgets", budget_option_table, offsetof(struct my_settings, budgets)} */
extern const struct option budget_option_table[];

/* Whether there is a budget to judge or a history to add to. */
bool budget_options_given(const struct budget_options *options);
/* Refuses budgets that cannot be understood, with ERROR_USAGE, and a missing baseline. */
bool budget_options_check(const struct budget_options *options, struct error *err);

/* The forms of the result that the caller wants. Each may be NULL. */
struct budget_outputs {
    struct buf *text, *junit, *markdown; /* appended to */
    json_t **json;                       /* set to a new object, or NULL on failure */
};

/* Judges an open input, writes the files that the options name, and adds to the history. Returns
 * EXIT_DONE, EXIT_OVER_BUDGET or EXIT_INCONCLUSIVE; weigh that against an error left in `err`. */
enum exit_code budgets_judge(const struct budget_options *options, const struct input *input,
                             const struct budget_outputs *outputs, struct error *err);

/* The two halves of that. Destroy the verdict after a failure too. */
bool budgets_reach(const struct budget_options *options, sqlite3 *db, struct verdict *verdict,
                   struct error *err);
enum exit_code budgets_publish(const struct budget_options *options, const char *title,
                               const struct verdict *verdict, const struct budget_outputs *outputs,
                               struct error *err);
