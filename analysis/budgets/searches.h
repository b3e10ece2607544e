/* What the budgets on leaks and on growth share: the search, --allow, and what is left unjudged. */
#pragma once

#include "analysis/budgets/judge.h"

enum { MOST_CAUSES = 10 };

/* The findings on an axis, in one heap or in all; NULL on failure. Those of the last call are kept,
 * since most checks ask for the same each time. */
const struct findings *judge_search(struct judge *judge, const char *per, const char *heap);

/* Appends to the judge's text what it is, and how it grows. */
void judge_add_suspect(struct judge *judge, const struct findings *findings,
                       const struct suspect *suspect);
/* The same as a cause, after `standing` and with its path and signature. */
void judge_add_suspect_cause(struct judge *judge, const struct findings *findings,
                             const struct suspect *suspect, const char *standing);

/* Takes the judge's text as a line of what --allow hides, unless that has it already. */
bool judge_add_allowed(struct judge *judge);
/* Whether --allow hides it. If so the verdict lists it. */
bool judge_allows(struct judge *judge, const struct findings *findings,
                  const struct suspect *suspect);
/* A pattern that hides nothing is mistyped, or its leak was fixed. */
void judge_note_unused_patterns(struct judge *judge, const struct findings *findings);

/* Whether a budget's growth is read at the dumps of this heap. */
bool growth_is_read_at(const struct findings *findings, const struct budget *budget,
                       const struct heap *heap);
/* At each of the window's dumps, less what is allowed. False if the process has no such counter. */
bool judge_read_sizes(struct judge *judge, const struct findings *findings,
                      const struct window *window, enum gauge gauge, int64_t *sizes);
/* Ends the summary in the judge's text. A pass is inconclusive if a stretch had too few dumps. */
void judge_conclude_growth(struct judge *judge, const struct findings *findings,
                           const struct budget *budget, enum outcome outcome);
