#include "analysis/budgets/baseline.h"

#include "analysis/budgets/largest.h"
#include "analysis/budgets/lasting.h"
#include "analysis/budgets/peak.h"

#include <inttypes.h>
#include <math.h>

enum { ERROR_DEVIATIONS = 3 };

/* One run's lifetimes of a heap: those that have a dump in the scope. */
struct lifetimes {
    VEC(struct window) windows;
    size_t longest; /* by its number of dumps */
};

static void lifetimes_load(struct lifetimes *lifetimes, sqlite3 *db, const struct catalog *catalog,
                           const struct scope *scope, const char *name, struct error *err)
{
    *lifetimes = (struct lifetimes){0};
    for (size_t i = 0; i < catalog->heaps.count && !error_is_set(err); i++) {
        const struct heap *heap = &catalog->heaps.at[i];
        struct window window = {0};
        if (!scope_has_heap(scope, heap, name) ||
            !size_window_init(&window, db, catalog, heap, scope, err) || !window.dumps.count ||
            !vec_push(&lifetimes->windows, window, err))
            window_destroy(&window);
        else if (window.dumps.count > lifetimes->windows.at[lifetimes->longest].dumps.count)
            lifetimes->longest = lifetimes->windows.count - 1;
    }
}

static void lifetimes_destroy(struct lifetimes *lifetimes)
{
    for (size_t i = 0; i < lifetimes->windows.count; i++)
        window_destroy(&lifetimes->windows.at[i]);
    vec_free(&lifetimes->windows);
}

/* The largest lasting size of any lifetime. With no time to last for, each one's last dump. */
static struct peak lifetimes_measure(const struct lifetimes *lifetimes, double seconds,
                                     struct error *err)
{
    struct peak most = {0};
    for (size_t i = 0; i < lifetimes->windows.count; i++) {
        const struct window *window = &lifetimes->windows.at[i];
        struct lasting lasting = lasting_find(window, seconds, err);
        if (!most.found || lasting.size > most.value)
            /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): it loses track in vec_push() */
            most = (struct peak){true, lasting.size, window->heap, window->dumps.at[lasting.point],
                                 lasting.native_size};
    }
    return most;
}

/* A run that was cut short may never have reached its usual size. */
static void add_shortfall(struct judge *judge, const struct overview *base,
                          const struct scope *scope, const char *name)
{
    struct coverage coverage;
    const struct shortfall *shortfall =
        coverage_load(&coverage, judge->query->baseline.db, base, scope, judge->err)
            ? coverage_shortfall(&coverage, (struct measured){.heaps = true, .heap = name})
            : NULL;
    if (shortfall)
        buf_printf(&judge->text, "in the baseline, %s", shortfall->cause);
    coverage_destroy(&coverage);
}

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

/* Sampled bytes have a variance of their size times the interval. A block of the interval or more
 * is exact, and a smaller one that was sampled stands for under 1.6 intervals on average, so a heap
 * with few samples has few bytes that are not exact. */
static double variance_of(sqlite3 *db, struct peak peak, struct error *err)
{
    double interval = (double)heap_sampling_interval(peak.heap);
    double samples = (double)sql_number(db, err, "SELECT live_count FROM heap_dump WHERE id = ?",
                                        "I", peak.heap->dumps.at[peak.dump - 1].id);
    return interval *
           (samples > 0 ? fmin((double)peak.value, 1.6 * samples * interval) : (double)peak.value);
}

static void compare(struct judge *judge, struct peak now, struct peak before)
{
    const struct baseline *baseline = &judge->query->baseline;
    double error = ERROR_DEVIATIONS * sqrt(variance_of(judge->db, now, judge->err) +
                                           variance_of(baseline->db, before, judge->err));
    double margin =
        fmax(baseline->max_share * (double)before.value, fmax((double)baseline->floor, error));
    enum outcome outcome =
        judge_measure(judge, "bytes", (double)now.value, floor((double)before.value + margin));
    judge->result->heap = now.heap;
    judge->result->dump = now.dump;
    judge->result->has_native = now.heap->kind == HEAP_JAVA;
    judge->result->native = (double)now.native;

    int64_t increase = now.value - before.value;
    peak_add_size(&judge->text, now, "");
    buf_add_text(&judge->text, " against ");
    peak_add_size(&judge->text, before, "");
    buf_printf(&judge->text, ": %s", size_change_label(increase).text);
    if (before.value > 0)
        buf_printf(&judge->text, " (%+.1f%%)", 100 * (double)increase / (double)before.value);
    judge_conclude(judge, outcome, ", where %s is allowed",
                   size_change_label((int64_t)margin).text);
    if (margin > baseline->max_share * (double)before.value)
        judge_add_note(judge, "The margin is %s, which is more than %g%%.%s",
                       error > (double)baseline->floor ? "the sampling error" : "--min-increase",
                       100 * baseline->max_share,
                       error > (double)baseline->floor
                           ? " A smaller --sampling in both runs narrows it."
                           : "");
    judge_note_undercount(judge);
    if (outcome == OUTCOME_FAIL)
        judge_add_largest(judge, now, baseline->db, &before);
}

static void compare_runs(struct judge *judge, const struct overview *base,
                         const struct scope *scope, const char *name)
{
    sqlite3 *base_db = judge->query->baseline.db;
    struct error *err = judge->err;
    struct lifetimes ours, theirs;
    lifetimes_load(&ours, judge->db, judge->catalog, scope, name, err);
    lifetimes_load(&theirs, base_db, &base->catalog, scope, name, err);
    double seconds =
        ours.windows.count && theirs.windows.count
            ? lasting_seconds(&ours.windows.at[ours.longest], &theirs.windows.at[theirs.longest])
            : 0;
    struct peak now = lifetimes_measure(&ours, seconds, err);
    struct peak before = lifetimes_measure(&theirs, seconds, err);
    lifetimes_destroy(&ours);
    lifetimes_destroy(&theirs);
    if (error_is_set(err))
        return;
    find_difference(judge, base, now, before);
    if (!judge->text.size)
        add_shortfall(judge, base, scope, name);
    if (judge->text.size || !now.found || !before.found) {
        judge_conclude(judge, OUTCOME_INCONCLUSIVE, ", so they cannot be compared");
        return;
    }
    compare(judge, now, before);
    if (scope->dump || now.heap->kind == HEAP_PEAK)
        return;
    if (seconds > 0)
        buf_printf(&judge->text, "Each size is the most that the heap held for %s.",
                   duration_label(llround(fmin(seconds, 1e9) * (double)SECOND)).text);
    else
        buf_add_text(
            &judge->text,
            "It takes three dumps to tell what lasts, so each size is that of a last dump.");
    judge_add_note(judge, " The peaks are %s, and %s in the baseline.",
                   size_label(heap_peak(judge->db, judge->catalog, scope, name, err).value).text,
                   size_label(heap_peak(base_db, &base->catalog, scope, name, err).value).text);
}

static bool has_one_process(const struct catalog *catalog)
{
    for (size_t i = 1; i < catalog->heaps.count; i++)
        if (strcmp(catalog->heaps.at[i].process, catalog->heaps.at[0].process) != 0)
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
    compare_runs(judge, base, &scope, heap->name);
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

struct peak judge_lasting_size(struct judge *judge, const char *name)
{
    struct lifetimes own;
    lifetimes_load(&own, judge->db, judge->catalog, &judge->query->leaks.scope, name, judge->err);
    const struct window *longest = own.windows.count ? &own.windows.at[own.longest] : NULL;
    struct peak size =
        lifetimes_measure(&own, longest ? lasting_seconds(longest, longest) : 0, judge->err);
    lifetimes_destroy(&own);
    return size;
}
