#include "analysis/budgets/sizes.h"

#include "analysis/budgets/largest.h"
#include "analysis/budgets/peak.h"
#include "analysis/frame_name.h"
#include "analysis/history_load.h"
#include "analysis/instances/holders.h"

#include "analysis/budgets/parts.h"
#include "analysis/filter.h"
#include <inttypes.h>

enum { MOST_PATHS = 3, MOST_OTHERS = 5 };

bool judge_has_allocations(const struct judge *judge, const char *name)
{
    struct heap_query query = {judge->query->leaks.scope.heaps.process, name};
    for (size_t i = 0; i < judge->catalog->heaps.count; i++)
        if (judge->catalog->heaps.at[i].kind == HEAP_ALLOCATIONS &&
            heap_matches(&judge->catalog->heaps.at[i], &query))
            return true;
    return false;
}

void judge_unmeasured(struct judge *judge, const char *heap)
{
    if (!judge_has_allocations(judge, heap)) {
        judge_conclude(judge, OUTCOME_INCONCLUSIVE,
                       "there is no whole dump of the %s heap to measure",
                       heap_name_in_prose(heap));
        return;
    }
    judge_conclude(judge, OUTCOME_INCONCLUSIVE,
                   "the %s heap records allocations and no frees, so it has no size", heap);
    judge_add_note(judge, "To limit what Java objects hold, record Java dumps and measure 'java'. "
                          "'heaplapse flame --metric allocated' shows what was allocated.");
}

static void conclude_unread(struct judge *judge, const char *counter)
{
    int64_t others = sql_number(judge->db, judge->err,
                                "SELECT count(DISTINCT upid) FROM process_counter_track"
                                " WHERE name IN ('mem.rss', 'mem.rss.anon')",
                                "");
    const struct scope *scope = &judge->query->leaks.scope;
    if (others == 0)
        judge_conclude(judge, OUTCOME_INCONCLUSIVE, "no process's memory counters were recorded");
    else if (scope->heaps.process || judge->verdict->overview.processes.count || others == 1 ||
             *judge->verdict->overview.app)
        judge_conclude(judge, OUTCOME_INCONCLUSIVE, "there is no reading of %s for %s%s", counter,
                       scope->heaps.process ? scope->heaps.process : "the app",
                       scope->range || scope->dump || scope->warmup ? " in that time" : "");
    else
        judge_conclude(judge, OUTCOME_INCONCLUSIVE,
                       "%s processes have counters, and nothing tells which is the app: give "
                       "--process NAME",
                       count_label(others).text);
}

/* Ends a summary with where the peak was. */
static void conclude_at(struct judge *judge, enum outcome outcome, struct peak peak)
{
    judge->result->heap = peak.heap;
    judge->result->dump = peak.dump;
    if (peak.process) {
        buf_add_text(&judge->text, " in ");
        process_add_title(&judge->text, peak.process, peak.pid);
        judge_conclude(judge, outcome, "%s", "");
        return;
    }
    buf_printf(&judge->text, " at dump %" PRIu32 " of the ", peak.dump);
    heap_add_title(&judge->text, peak.heap);
    judge_conclude(judge, outcome, "%s", "");
    judge_note_undercount(judge);
}

void judge_conclude_size(struct judge *judge, const struct budget *budget, struct peak peak)
{
    enum outcome outcome = judge_measure(judge, "bytes", (double)peak.value, (double)budget->limit);
    judge->result->has_native = peak.heap && peak.heap->kind == HEAP_JAVA;
    judge->result->native = (double)peak.native;
    const char *adjective = judge->result->has_native ? " reachable" : " live";
    buf_add_text(&judge->text, judge->query->leaks.scope.dump ? "" : "peak ");
    peak_add_size(&judge->text, peak, peak.heap ? adjective : "");
    conclude_at(judge, outcome, peak);
}

static void judge_max(struct judge *judge, const struct budget *budget)
{
    if (budget->gauge == GAUGE_PART) {
        judge_part(judge, budget);
        return;
    }
    struct peak peak = budget->gauge == GAUGE_HEAP
                           ? heap_peak(judge->db, judge->catalog, &judge->query->leaks.scope,
                                       budget->subject, judge->err)
                           : counter_peak(judge, budget->gauge);
    if (error_is_set(judge->err))
        return;
    if (peak.found)
        judge_conclude_size(judge, budget, peak);
    else if (budget->gauge == GAUGE_HEAP)
        judge_unmeasured(judge, budget->subject);
    else
        conclude_unread(judge, budget->subject);
    if (judge->result->outcome == OUTCOME_FAIL && peak.heap)
        judge_add_largest(judge, peak, NULL, NULL);
}

bool judge_visit_windows(struct judge *judge, const char *name, const struct budget *budget,
                         void (*visit)(struct judge *, const struct window *, const struct budget *,
                                       struct peak *),
                         struct peak *peak)
{
    const struct scope *scope = &judge->query->leaks.scope;
    bool has_dumps = false;
    for (size_t i = 0; i < judge->catalog->heaps.count; i++) {
        const struct heap *heap = &judge->catalog->heaps.at[i];
        struct window window = {0};
        if (scope_has_heap(scope, heap, name) &&
            size_window_init(&window, judge->db, judge->catalog, heap, scope, judge->err) &&
            window.dumps.count) {
            has_dumps = true;
            visit(judge, &window, budget, peak);
        }
        window_destroy(&window);
    }
    if (!has_dumps && !error_is_set(judge->err))
        judge_unmeasured(judge, name);
    return has_dumps && !error_is_set(judge->err);
}

static void visit_instances(struct judge *judge, const struct window *window,
                            const struct budget *budget, struct peak *peak)
{
    for (size_t point = 0; point < window->dumps.count; point++) {
        struct holders holders;
        if (holders_count(&holders, judge->db, window_dump(window, point),
                          class_query_of(budget->subject), judge->err) &&
            holders.families.count && (!peak->found || holders.families.at[0].count > peak->value))
            *peak = (struct peak){true, holders.families.at[0].count, window->heap,
                                  window->dumps.at[point]};
        holders_destroy(&holders);
    }
}

static void add_holders(struct judge *judge, const struct dump *dump, struct class_query class)
{
    struct holders holders;
    holders_find(&holders, judge->db, dump, class, MOST_PATHS, judge->err);
    for (size_t i = 0; i < holders.paths.count && !error_is_set(judge->err); i++) {
        const struct holder *holder = &holders.paths.at[i];
        buf_add_text(&judge->text, count_label(holder->count).text);
        if (strcmp(holder->class, class.pattern) != 0)
            buf_printf(&judge->text, " %s", holder->class);
        buf_add_text(&judge->text, " held by ");
        path_add_chain(&judge->text, &holders.frames, &holder->path, holder->path.count - 1, false);
        judge_add_cause(judge, " (%s)", holder->root);
    }
    holders_destroy(&holders);
}

static void conclude_instances(struct judge *judge, const struct budget *budget, struct peak peak,
                               const struct holders *all)
{
    const struct class_family *worst = all->families.at;
    enum outcome outcome = judge_measure(judge, "count", (double)peak.value, (double)budget->limit);
    bool may_miss = all->lacks_superclasses && outcome == OUTCOME_PASS;
    /* A class of the framework that has no instances of its own was named for its subclasses. */
    if (may_miss && peak.value == 0 && class_origin(worst->name) != ORIGIN_APP) {
        judge_conclude(judge, OUTCOME_INCONCLUSIVE, "the dumps do not tell which classes extend %s",
                       worst->name);
    } else {
        buf_printf(&judge->text, "%s instance%s of %s%s", count_label(peak.value).text,
                   plural(peak.value), worst->name, worst->subclasses ? " and its subclasses" : "");
        conclude_at(judge, outcome, peak);
    }
    if (may_miss)
        judge_add_note(judge, "Subclasses are not counted, since these dumps name no superclasses. "
                              "A pattern such as 'com.example.*Activity' finds them by name.");
}

static void judge_instances(struct judge *judge, const struct budget *budget)
{
    struct peak peak = {0};
    if (!judge_visit_windows(judge, "java", budget, visit_instances, &peak))
        return;
    if (!peak.found) {
        judge_conclude(judge, OUTCOME_INCONCLUSIVE, "no class that the dumps know matches");
        judge_add_note(judge, "Check the name, and give --mapping if the app is obfuscated.");
        return;
    }
    const struct dump *dump = &peak.heap->dumps.at[peak.dump - 1];
    struct holders all;
    struct class_query query = class_query_of(budget->subject);
    if (holders_count(&all, judge->db, dump, query, judge->err) && all.families.count) {
        const struct class_family *families = all.families.at;
        conclude_instances(judge, budget, peak, &all);
        query.pattern = families[0].name;
        if (peak.value > budget->limit)
            add_holders(judge, dump, query);
        for (size_t i = 1; i < all.families.count && i <= MOST_OTHERS; i++)
            if (families[i].count > budget->limit)
                judge_add_cause(judge, "also %s of %s", count_label(families[i].count).text,
                                families[i].name);
    }
    holders_destroy(&all);
}

static void visit_stacks(struct judge *judge, const struct window *window,
                         const struct budget *budget, struct peak *peak)
{
    struct frame_table frames = {0};
    struct history history;
    bool *matches = NULL, any = false;
    if (history_load(&history, judge->db, &(struct history_query){window->heap}, &frames,
                     judge->err) &&
        (matches = history_match(&history, budget->subject, &any, judge->err))) {
        int64_t live = 0;
        for (uint32_t point = 0, i = 0; any && point < window->dumps.count; point++) {
            for (; i < history.dump_ends.at[window->dumps.at[point]]; i++)
                live += matches[history.changes.at[i].node] ? history.changes.at[i].size : 0;
            if (!peak->found || live > peak->value)
                *peak = (struct peak){true, live, window->heap, window->dumps.at[point],
                                      .pattern = budget->subject};
        }
    }
    free(matches);
    history_destroy(&history);
    frame_table_destroy(&frames);
}

static void judge_stack(struct judge *judge, const struct budget *budget)
{
    struct peak peak = {0};
    if (!judge_visit_windows(judge, judge->measured.heap, budget, visit_stacks, &peak))
        return;
    if (!peak.found) {
        judge_conclude(judge, OUTCOME_INCONCLUSIVE, "no stack that was sampled matches");
        judge_add_note(judge, "Check the name, and give --symbols if the library is stripped.");
        return;
    }
    judge_conclude_size(judge, budget, peak);
    if (judge->result->outcome == OUTCOME_FAIL)
        judge_add_largest(judge, peak, NULL, NULL);
}

static struct measured measures_size(const struct judge *judge, const struct budget *budget)
{
    (void)judge;
    if (budget->gauge == GAUGE_HEAP)
        return (struct measured){.heaps = true, .heap = budget->subject};
    return (struct measured){.counters = budget->gauge != GAUGE_PART,
                             .breakdown = budget->gauge == GAUGE_PART};
}

static struct measured measures_stacks(const struct judge *judge, const struct budget *budget)
{
    (void)budget;
    const char *heap = judge->query->leaks.scope.heaps.heap;
    return (struct measured){.heaps = true,
                             .heap = heap && strcmp(heap, "java") != 0 ? heap : "native"};
}

const struct budget_kind budget_max = {"max", "native=64MiB", FORM_GAUGE_SIZE,
                                       .measures = measures_size, judge_max};
const struct budget_kind budget_max_instances = {"max-instances", "'com.example.*Activity=1'",
                                                 FORM_PATTERN_COUNT,
                                                 .measures = judge_measures_java, judge_instances};
const struct budget_kind budget_max_stack = {"max-stack", "Decoder::decode=8MiB", FORM_PATTERN_SIZE,
                                             .measures = measures_stacks, judge_stack};
