#include "analysis/budgets/churn.h"

#include "analysis/owners/owner_list.h"

#include <math.h>

/* Java dumps do not show what came and went between them. heapprofd does, under ART's name. */
static const char *heap_of(const struct budget *budget)
{
    return strcmp(budget->subject, "java") == 0 ? HEAP_NAME_ART : budget->subject;
}

struct churn {
    const struct heap *heap;
    uint32_t from, to;
    double rate, length;
};

static void offer(struct churn *worst, const struct window *window)
{
    size_t count = window->dumps.count;
    double length = count ? window->at.at[count - 1] - window->at.at[0] : 0;
    if (length <= 0)
        return;
    double rate =
        (double)(MAX_OF(
            window_dump(window, count - 1)->allocated - window_dump(window, 0)->allocated, 0)) /
        length;
    if (!worst->heap || rate > worst->rate)
        *worst = (struct churn){window->heap, window->dumps.at[0], vec_last(&window->dumps), rate,
                                length};
}

static struct churn find_worst(struct judge *judge, const struct budget *budget)
{
    struct scope scope = judge->query->leaks.scope;
    scope.dump = NULL;
    scope.per = budget->period ? NULL : budget->per;
    struct churn worst = {0};
    for (size_t i = 0; i < judge->catalog->heaps.count && !error_is_set(judge->err); i++) {
        const struct heap *heap = &judge->catalog->heaps.at[i];
        if (heap->kind > HEAP_ALLOCATIONS ||
            !heap_matches(heap, &(struct heap_query){scope.heaps.process, heap_of(budget)}))
            continue;
        struct window window, rest;
        window_init(&rest, judge->db, judge->catalog, heap, &scope, judge->err);
        while (rest.dumps.count && !error_is_set(judge->err)) {
            window = rest;
            if (window_split(&window, &rest, judge->db, judge->err))
                offer(&worst, &window);
            window_destroy(&window);
        }
        window_destroy(&rest);
    }
    return worst;
}

static void add_causes(struct judge *judge, const struct budget *budget, struct churn churn,
                       double period)
{
    struct owner_list list = {.counts_allocated = true};
    if (owner_list_add(&list, (struct heap_at_dump){judge->db, churn.heap, churn.to}, judge->err) &&
        owner_list_add_base(&list, (struct heap_at_dump){judge->db, churn.heap, churn.from},
                            judge->err))
        owner_list_sort(&list);
    for (size_t i = 0; i < owners_worth_naming(&list) && !error_is_set(judge->err); i++)
        judge_add_cause(
            judge, "%s/%s allocated by %s",
            size_label(llround(fmin((double)owner_change(&list.rows.at[i]) / churn.length * period,
                                    0x1p62)))
                .text,
            budget->per, list.rows.at[i].name);
    owner_list_destroy(&list);
}

static void judge_churn(struct judge *judge, const struct budget *budget)
{
    struct churn churn = find_worst(judge, budget);
    if (error_is_set(judge->err))
        return;
    if (!churn.heap) {
        bool is_java = strcmp(heap_of(budget), HEAP_NAME_ART) == 0;
        judge_conclude(judge, OUTCOME_INCONCLUSIVE, "it takes two whole dumps of %s allocations%s",
                       is_java ? "Java" : budget->subject,
                       budget->period ? "" : ", after different repetitions");
        if (is_java)
            judge_add_note(judge, "Record with --java-allocations.");
        return;
    }
    double period = budget->period ? (double)budget->period / (double)SECOND : 1;
    enum outcome outcome =
        judge_measure(judge, budget->period ? "bytes_per_second" : "bytes_per_repetition",
                      churn.rate, (double)budget->limit / period);
    judge->result->heap = churn.heap;
    buf_printf(&judge->text, "%s/%s allocated in ",
               size_label(llround(fmin(churn.rate * period, 0x1p62))).text, budget->per);
    process_add_title(&judge->text, churn.heap->process, churn.heap->pid);
    judge_conclude(judge, outcome, "%s", "");
    if (outcome == OUTCOME_FAIL)
        add_causes(judge, budget, churn, period);
}

static struct measured measures_churn(const struct judge *judge, const struct budget *budget)
{
    (void)judge;
    return (struct measured){.heaps = true, .heap = heap_of(budget)};
}

const struct budget_kind budget_max_allocated = {
    "max-allocated",   "native=50MiB/MARK, or java=5MiB/s",
    FORM_GAUGE_RATE,   .is_about_growth = true,
    measures_churn,    judge_churn,
    .needs_heap = true};
