#include "analysis/budgets/growth.h"

#include "analysis/budgets/searches.h"
#include "analysis/budgets/sizes.h"

#include "analysis/budgets/parts.h"
#include <math.h>

/* The median slope misses growth that starts late, so sustained growth counts at its mean too,
 * over the time in which the app was busy. */
static double growth_rate(const struct window *window, const int64_t *sizes, int64_t floor)
{
    struct trend_series series = window_series(window, sizes, floor);
    struct trend trend = trend_judge(&series);
    double slope = trend_slope(&series), length = vec_last(&window->at) - window->at.at[0];
    if (window->busy_at.count && window->busy_at.at[trend.to] > window->busy_at.at[trend.from])
        length = vec_last(&window->busy_at);
    return trend.behaviour == BEHAVIOUR_GROWING ? fmax(slope, (double)trend.growth / length)
                                                : slope;
}

/* Finds the fastest growth of any lifetime or stretch, and sets the result's heap if there is one.
 */
static double find_worst_rate(struct judge *judge, const struct findings *findings,
                              const struct budget *budget)
{
    double worst = 0;
    for (size_t i = 0; i < findings->searches.count; i++) {
        const struct heap_search *entry = &findings->searches.at[i];
        const struct window *window = &entry->window;
        if (entry->state != SEARCH_DONE || !growth_is_read_at(findings, budget, window->heap))
            continue;
        int64_t *sizes = mem_new(window->dumps.count, sizeof *sizes, judge->err);
        if (sizes && judge_read_sizes(judge, findings, window, budget->gauge, sizes)) {
            double rate = growth_rate(window, sizes, entry->floor);
            if (!judge->result->heap || rate > worst) {
                worst = rate;
                judge->result->heap = window->heap;
                judge->result->has_native =
                    budget->gauge == GAUGE_HEAP && window->heap->kind == HEAP_JAVA;
                for (size_t point = 0; point < window->dumps.count; point++)
                    sizes[point] = window_dump(window, point)->native_size;
                judge->result->native = growth_rate(window, sizes, entry->floor);
            }
        }
        free(sizes);
    }
    return worst;
}

/* Gives the suspects of one heap, or of all, as causes. Returns whether there are any. */
static bool add_causes(struct judge *judge, const struct findings *findings,
                       const struct heap *heap)
{
    size_t count = 0;
    for (size_t i = 0; i < findings->suspects.count; i++) {
        const struct suspect *suspect = &findings->suspects.at[i];
        if ((!heap || suspect->heap == heap) && !judge_allows(judge, findings, suspect) &&
            ++count <= MOST_CAUSES)
            judge_add_suspect_cause(judge, findings, suspect, "");
    }
    return count > 0;
}

static void judge_growth(struct judge *judge, const struct budget *budget)
{
    if (budget->gauge == GAUGE_PART) {
        judge_part(judge, budget);
        return;
    }
    /* A budget that names its heap is not bound by --heap. */
    const char *only = judge->query->leaks.scope.heaps.heap;
    if (only && budget->gauge == GAUGE_HEAP)
        only = budget->subject;
    const struct findings *findings =
        judge_search(judge, budget->period ? NULL : budget->per, only);
    double rate = findings ? find_worst_rate(judge, findings, budget) : 0;
    const struct heap *heap = judge->result->heap;
    if (!findings || error_is_set(judge->err))
        return;
    if (!heap && budget->gauge == GAUGE_HEAP && judge_has_allocations(judge, budget->subject)) {
        judge_unmeasured(judge, budget->subject);
        return;
    }
    if (!heap) {
        judge_conclude(judge, OUTCOME_INCONCLUSIVE, "%s %s %d whole dumps%s", budget->subject,
                       budget->gauge == GAUGE_HEAP ? "was not recorded over"
                                                   : "is read at heap dumps, and was not at",
                       TREND_MIN_POINTS, budget->period ? "" : " of different repetitions");
        return;
    }
    double period = budget->period ? (double)budget->period / (double)SECOND : 1;
    enum outcome outcome =
        judge_measure(judge, budget->period ? "bytes_per_second" : "bytes_per_repetition", rate,
                      (double)budget->limit / period);
    buf_printf(&judge->text, "%s/%s in ",
               size_change_label(llround(fmin(rate * period, 0x1p62))).text, budget->per);
    process_add_title(&judge->text, heap->process, heap->pid);
    judge_conclude_growth(judge, findings, budget, outcome);
    judge_note_unused_patterns(judge, findings);
    if (judge->result->has_native && judge->result->native != 0)
        judge_add_note(
            judge, "Registered native memory changes by %s/%s, and objects by the rest.",
            size_change_label(llround(fmin(judge->result->native * period, 0x1p62))).text,
            budget->per);
    if (outcome != OUTCOME_FAIL ||
        add_causes(judge, findings, budget->gauge == GAUGE_HEAP ? heap : NULL))
        return;
    for (size_t i = 0; i < MIN_OF(findings->levelled.count, MOST_CAUSES); i++) {
        if (findings->levelled.at[i].heap->upid == heap->upid) {
            judge_add_suspect(judge, findings, &findings->levelled.at[i]);
            judge_add_cause(judge, ", and then levelled off; --warmup skips such growth");
        }
    }
}

/* A counter's growth is read at the dumps. */
static struct measured measures_growth(const struct judge *judge, const struct budget *budget)
{
    if (budget->gauge == GAUGE_PART)
        return (struct measured){.breakdown = true};
    if (budget->gauge == GAUGE_HEAP)
        return (struct measured){.heaps = true, .heap = budget->subject};
    return (struct measured){true, true, judge->query->leaks.scope.heaps.heap};
}

const struct budget_kind budget_max_growth = {
    "max-growth",    "native=1MiB/min, or java=10KiB/MARK for each repetition",
    FORM_GAUGE_RATE, .is_about_growth = true,
    measures_growth, judge_growth};
