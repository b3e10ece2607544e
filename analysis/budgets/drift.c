#include "analysis/budgets/drift.h"

#include "analysis/budgets/baseline.h"
#include "analysis/budgets/largest.h"
#include "analysis/budgets/runs.h"
#include "base/text.h"

static double share_of(const struct drift *drift)
{
    return (double)(vec_last(&drift->sizes) - drift->sizes.at[0]) /
           (double)MAX_OF(drift->sizes.at[0], 1);
}

static bool exceeds(const struct judge *judge, const struct budget *budget,
                    const struct drift *drift)
{
    return share_of(drift) > budget->share &&
           vec_last(&drift->sizes) - drift->sizes.at[0] > judge->query->baseline.floor;
}

static void conclude(struct judge *judge, const struct budget *budget, const struct drift *drift)
{
    bool fails = exceeds(judge, budget, drift);
    const char *heap = text_starts_with(drift->name, "java") ? "java" : "native";
    judge_measure(judge, "percent", 100 * share_of(drift), 100 * budget->share);
    judge_conclude(judge, fails ? OUTCOME_FAIL : OUTCOME_PASS,
                   "the %s heap's %s is %+.1f%% over %zu runs, from %s at %s to %s",
                   heap_name_in_prose(heap),
                   strcmp(drift->name, heap) == 0 ? "peak" : "lasting size", 100 * share_of(drift),
                   drift->sizes.count, size_label(drift->sizes.at[0]).text, drift->first_label,
                   size_label(vec_last(&drift->sizes)).text);
    if (!fails)
        return;
    judge_add_largest(judge, judge_lasting_size(judge, heap), NULL, NULL);
    judge_add_note(judge, "Those are the largest now. 'heaplapse report' on the history shows "
                          "which builds added to it.");
}

static void judge_drift(struct judge *judge, const struct budget *budget)
{
    struct drifts drifts;
    const struct drift *worst = NULL;
    bool ok = runs_preview(judge->query->history, judge->verdict, &drifts, judge->err);
    for (size_t i = 0; ok && i < drifts.all.count; i++) {
        const struct drift *drift = &drifts.all.at[i];
        if (drift->sizes.count < 2)
            continue;
        int order = worst ? exceeds(judge, budget, drift) - exceeds(judge, budget, worst) : 1;
        worst = order > 0 || (order == 0 && share_of(drift) > share_of(worst)) ? drift : worst;
    }
    if (worst)
        conclude(judge, budget, worst);
    else if (ok && drifts.all.count)
        judge_conclude(judge, OUTCOME_PASS, "this is the first run of its kind in the history");
    else if (ok)
        judge_conclude(judge, OUTCOME_INCONCLUSIVE, "there is no whole dump of a heap to measure");
    drifts_destroy(&drifts);
}

static struct measured measures_drift(const struct judge *judge, const struct budget *budget)
{
    (void)judge, (void)budget;
    return (struct measured){.heaps = true};
}

const struct budget_kind budget_max_drift = {"max-drift", "15%", FORM_SHARE,
                                             .measures = measures_drift, judge_drift};
