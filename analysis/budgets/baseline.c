/* A recording's peaks against those of an earlier one. */
#include "analysis/budgets/judge.h"

#include <inttypes.h>
#include <math.h>

enum { ERROR_DEVIATIONS = 3 };

/* Starts `text` with why two runs cannot be compared, if they cannot. */
static void find_difference(struct judge *judge, const struct overview *base, struct peak now,
                            struct peak before)
{
    const struct overview_device *ours = &judge->verdict->overview.device, *theirs = &base->device;
    struct buf *text = &judge->text;
    if (!now.found || !before.found)
        buf_printf(text, "%s has no whole dump of this heap",
                   now.found ? "the baseline" : "this recording");
    else if (!base->whole)
        buf_add_text(text, "the baseline lost data");
    else if (ours->android_sdk != theirs->android_sdk)
        buf_printf(text, "the API level is %" PRId64 ", and the baseline's %" PRId64,
                   ours->android_sdk, theirs->android_sdk);
    else if (strcmp(ours->abi, theirs->abi) != 0)
        buf_printf(text, "the ABI is '%s', and the baseline's '%s'", ours->abi, theirs->abi);
    else if (now.heap->sampling_interval != before.heap->sampling_interval)
        buf_printf(text, "the sampling interval is %s, and the baseline's %s",
                   size_label(now.heap->sampling_interval).text,
                   size_label(before.heap->sampling_interval).text);
    else if (now.heap->kind != before.heap->kind)
        buf_add_text(text, "one run has the heap at its exact peak, and the other at intervals");
    else if (now.heap->kind != HEAP_JAVA && now.heap->from_startup != before.heap->from_startup)
        buf_add_text(text, "one run was profiled from its start, and the other was not");
}

static void compare(struct judge *judge, struct peak now, struct peak before)
{
    const struct baseline *baseline = &judge->query->baseline;
    /* Each sample stands for one interval, so a total's variance is its size times that. */
    double error = ERROR_DEVIATIONS * sqrt((double)heap_sampling_interval(now.heap) *
                                           (double)(now.value + before.value));
    double margin =
        fmax(baseline->max_share * (double)before.value, fmax((double)baseline->floor, error));
    enum outcome outcome =
        judge_measure(judge, "bytes", (double)now.value, floor((double)before.value + margin));
    judge->result->heap = now.heap;
    judge->result->dump = now.dump;

    int64_t increase = now.value - before.value;
    buf_printf(&judge->text, "%s against %s: %s", size_label(now.value).text,
               size_label(before.value).text, size_change_label(increase).text);
    if (before.value > 0)
        buf_printf(&judge->text, " (%+.1f%%)", 100 * (double)increase / (double)before.value);
    judge_conclude(judge, outcome, ", where %s is allowed",
                   size_change_label((int64_t)margin).text);
    if (margin > baseline->max_share * (double)before.value)
        judge_add_note(judge, "The margin is %s, which is more than %g%%.",
                       error > (double)baseline->floor ? "the sampling error" : "--min-increase",
                       100 * baseline->max_share);
    judge_note_undercount(judge);
    if (outcome == OUTCOME_FAIL)
        judge_add_largest(judge, now, baseline->db, &before);
}

static bool has_one_process(const struct catalog *catalog)
{
    for (size_t i = 1; i < catalog->heaps.count; i++)
        if (catalog->heaps.at[i].kind != HEAP_SAMPLES &&
            strcmp(catalog->heaps.at[i].process, catalog->heaps.at[0].process) != 0)
            return false;
    return true;
}

/* Whether one of the first `count` heaps of a catalog is compared along with this one. */
static bool has_peer(const struct catalog *catalog, size_t count, const struct heap *heap,
                     bool by_process)
{
    for (size_t i = 0; i < count; i++) {
        const struct heap *other = &catalog->heaps.at[i];
        if (by_process ? heap_is_like(other, heap) : strcmp(other->name, heap->name) == 0)
            return true;
    }
    return false;
}

static void judge_heap(struct judge *judge, const struct overview *base, const struct heap *heap,
                       bool by_process)
{
    struct scope scope = judge->query->leaks.scope;
    if (!heap_matches(heap, &scope.heaps) || !scope_has_heap(&scope, heap, heap->name))
        return;
    buf_printf(&judge->text, "--baseline: %s", heap->name);
    if (by_process)
        buf_printf(&judge->text, " of %s", heap->process);
    if (!judge_begin(judge, "baseline", judge_take_text(judge)))
        return;

    scope.heaps.process = by_process ? heap->process : NULL;
    struct peak now = heap_peak(judge->db, judge->catalog, &scope, heap->name, judge->err);
    struct peak before =
        heap_peak(judge->query->baseline.db, &base->catalog, &scope, heap->name, judge->err);
    if (error_is_set(judge->err))
        return;
    find_difference(judge, base, now, before);
    if (judge->text.size)
        judge_conclude(judge, OUTCOME_INCONCLUSIVE, ", so they cannot be compared");
    else
        compare(judge, now, before);
}

void judge_baseline(struct judge *judge)
{
    const struct catalog *ours = judge->catalog;
    size_t results_before = judge->verdict->results.count;
    struct overview base;
    if (overview_load(&base, judge->query->baseline.db, judge->err)) {
        /* With one process on each side, names may differ, as a debug build's does. */
        bool by_process = !has_one_process(ours) || !has_one_process(&base.catalog);
        for (size_t i = 0; i < ours->heaps.count; i++)
            if (!has_peer(ours, i, &ours->heaps.at[i], by_process))
                judge_heap(judge, &base, &ours->heaps.at[i], by_process);
        for (size_t i = 0; i < base.catalog.heaps.count; i++) {
            const struct heap *heap = &base.catalog.heaps.at[i];
            if (!has_peer(ours, ours->heaps.count, heap, by_process) &&
                !has_peer(&base.catalog, i, heap, by_process))
                judge_heap(judge, &base, heap, by_process);
        }
    }
    overview_destroy(&base);
    if (judge->verdict->results.count == results_before &&
        judge_begin(judge, "baseline", "--baseline"))
        judge_conclude(judge, OUTCOME_INCONCLUSIVE, "neither run has a heap to compare");
}
