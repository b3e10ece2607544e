#include "analysis/budgets/verdict.h"

#include "analysis/budgets/baseline.h"
#include "analysis/budgets/leaks.h"
#include "analysis/budgets/parts.h"
#include "analysis/budgets/peak.h"
#include "analysis/owners/out_of_memory.h"

enum { MOST_SHORTFALLS = 20 };

const char *outcome_name(enum outcome outcome)
{
    static const char *const names[] = {"pass", "inconclusive", "fail"};
    return names[outcome];
}

static struct measured measured_by_baseline(const struct check_query *query)
{
    return (struct measured){.heaps = true, .heap = query->leaks.scope.heaps.heap};
}

/* Whether anything that was asked about suffers from it. With no budget, everything was. */
static bool spoils_check(const struct shortfall *shortfall, const struct judge *judge)
{
    const struct check_query *query = judge->query;
    for (size_t i = 0; i < query->budgets.count; i++) {
        const struct budget *budget = &query->budgets.at[i];
        if (shortfall_spoils(shortfall, budget->kind->measures(judge, budget)))
            return true;
    }
    if (query->baseline.db)
        return shortfall_spoils(shortfall, measured_by_baseline(query));
    return !query->budgets.count && shortfall_spoils(shortfall, MEASURED_ALL);
}

static const struct shortfall *find_spoiler(const struct judge *judge)
{
    for (size_t i = 0; i < judge->coverage->shortfalls.count; i++)
        if (spoils_check(&judge->coverage->shortfalls.at[i], judge))
            return &judge->coverage->shortfalls.at[i];
    return NULL;
}

/* `told` is in the summary already. */
static void list_shortfalls(struct judge *judge, const struct shortfall *told)
{
    size_t count = judge->coverage->shortfalls.count;
    for (size_t i = 0; i < MIN_OF(count, MOST_SHORTFALLS); i++) {
        const struct shortfall *shortfall = &judge->coverage->shortfalls.at[i];
        if (!spoils_check(shortfall, judge) && shortfall->track && shortfall->track->is_breakdown)
            continue;
        if (!spoils_check(shortfall, judge))
            judge_add_note(judge, "Not held against the budgets: %s.", shortfall->cause);
        else if (shortfall != told)
            judge_add_cause(judge, "%s", shortfall->cause);
    }
    if (count > MOST_SHORTFALLS)
        judge_add_note(judge, "And %zu more.", count - MOST_SHORTFALLS);
    if (told && *told->remedy)
        judge_add_note(judge, "%s", told->remedy);
}

static void judge_recording(struct judge *judge)
{
    const struct overview *overview = &judge->verdict->overview;
    const char *process = judge->query->leaks.scope.heaps.process;
    int64_t whole = 0;
    for (size_t i = 0; i < judge->catalog->heaps.count; i++) {
        const struct heap *heap = &judge->catalog->heaps.at[i];
        if (heap_matches(heap, &(struct heap_query){process}))
            for (size_t j = 0; j < heap->dumps.count; j++)
                whole += heap->dumps.at[j].whole;
    }
    if (!judge_begin(judge, "recording", "whole recording"))
        return;
    const struct shortfall *spoiler = overview->whole ? find_spoiler(judge) : NULL;
    if (!overview->whole)
        judge_conclude(judge, OUTCOME_INCONCLUSIVE, "data was lost");
    else if (spoiler)
        judge_conclude(judge, OUTCOME_INCONCLUSIVE, "%s", spoiler->cause);
    else if (whole == 0 && counter_peak(judge, GAUGE_RSS).found)
        judge_conclude(judge, OUTCOME_PASS, "counters alone, nothing lost");
    else if (whole == 0 && process)
        judge_conclude(judge, OUTCOME_INCONCLUSIVE, "it has no heap dumps of '%s'", process);
    else if (whole == 0)
        judge_conclude(judge, OUTCOME_INCONCLUSIVE, "it has no heap dumps");
    else
        judge_conclude(judge, OUTCOME_PASS, "%s dump%s, nothing lost", count_label(whole).text,
                       plural(whole));
    for (size_t i = 0; i < overview->problems.count; i++)
        if (overview->problems.at[i].severity == OVERVIEW_LOSS)
            judge_add_cause(judge, "%s", overview->problems.at[i].cause);
    list_shortfalls(judge, spoiler);
    judge->result->covered = coverage_share(judge->coverage, MEASURED_ALL);
}

/* An app may catch an OutOfMemoryError and live on. Its dump then still tells. */
static void judge_shortage(struct judge *judge, const struct shortage *shortage)
{
    const struct lifetime *life = run_lifetime(&judge->coverage->run, shortage->upid);
    if ((shortage->is_kill && life && life->is_expendable) ||
        !judge_begin(judge, "exit", "enough memory"))
        return;
    shortage_add_title(&judge->text, shortage);
    judge_conclude(judge, OUTCOME_FAIL, "%s", "");
    struct buf lines = {0};
    shortage_add_lines(&lines, shortage);
    for (struct bytes rest = buf_bytes(&lines); buf_check(&lines, judge->err) && rest.size;)
        judge_add_cause(judge, "%s", (const char *)bytes_cut(&rest, '\0').data);
    buf_destroy(&lines);
}

static void judge_exits(struct judge *judge)
{
    struct shortages shortages;
    if (shortages_load(&shortages, judge->db, judge->catalog,
                       judge->query->leaks.scope.heaps.process, judge->err))
        for (size_t i = 0; i < shortages.all.count; i++)
            judge_shortage(judge, &shortages.all.at[i]);
    shortages_destroy(&shortages);
}

static void judge_budget(struct judge *judge, const struct budget *budget)
{
    if (!judge_begin(judge, budget->kind->name, budget->name))
        return;
    judge->coverage =
        budget->kind->is_about_growth ? &judge->growth_coverage : &judge->size_coverage;
    judge->measured = budget->kind->measures(judge, budget);
    budget->kind->judge(judge, budget);
}

static bool add_figure(struct judge *judge, const char *name, struct peak peak)
{
    struct figure figure = {name, peak.value, peak.native};
    if (peak.heap)
        figure.lasting = (struct amount){true, judge_lasting_size(judge, name).value};
    return !peak.found || vec_push(&judge->verdict->figures, figure, judge->err);
}

static void take_figures(struct judge *judge)
{
    static const char *const heaps[] = {"native", "java"};
    for (size_t i = 0; i < COUNT_OF(heaps); i++)
        add_figure(
            judge, heaps[i],
            heap_peak(judge->db, judge->catalog, &judge->query->leaks.scope, heaps[i], judge->err));
    add_figure(judge, "rss", counter_peak(judge, GAUGE_RSS));
    add_figure(judge, "anon+swap", counter_peak(judge, GAUGE_ANON_SWAP));
    struct amount pss = judge_part_peak(judge, MEMORY_PSS);
    if (!coverage_shortfall(&judge->size_coverage, (struct measured){.breakdown = true}))
        add_figure(judge, "pss", (struct peak){pss.given, pss.value});
}

/* A mark that a test never reached leaves the budget that needs it open, and no other. */
static void excuse_missing_data(struct judge *judge)
{
    struct error missing = *judge->err;
    if (missing.kind != ERROR_NO_DATA)
        return;
    error_clear(judge->err);
    judge->text.size = 0;
    if (judge->result && !*judge->result->summary)
        judge_conclude(judge, OUTCOME_INCONCLUSIVE, "%s", missing.cause);
}

static void load_coverage(struct judge *judge)
{
    struct verdict *verdict = judge->verdict;
    struct scope scope = judge->query->leaks.scope;
    coverage_load(&judge->size_coverage, judge->db, &verdict->overview, &scope, judge->err);
    scope.dump = NULL;
    coverage_load(&judge->growth_coverage, judge->db, &verdict->overview, &scope, judge->err);
    judge->coverage = &judge->size_coverage;
    verdict->is_whole =
        verdict->overview.whole && !coverage_shortfall(&judge->growth_coverage, MEASURED_ALL);
}

static bool is_about_java(const struct judge *judge, const struct result *result)
{
    bool searches =
        result->kind == budget_no_leaks.name || result->kind == budget_no_new_leaks.name;
    return result->has_native || (result->heap && result->heap->kind == HEAP_JAVA) ||
           (searches && findings_cover_java(&judge->findings));
}

/* Once, with the first result that they bear on. */
static void note_java_omissions(struct judge *judge)
{
    const struct verdict *verdict = judge->verdict;
    size_t first = 0;
    while (first < verdict->results.count && !is_about_java(judge, &verdict->results.at[first]))
        first++;
    for (size_t i = 0; first < verdict->results.count && i < verdict->overview.problems.count;
         i++) {
        const struct overview_problem *problem = &verdict->overview.problems.at[i];
        judge->result = &verdict->results.at[first];
        if (problem_is_java_omission(problem))
            judge_add_note(judge, "This may undercount: %s. %s", problem->cause, problem->remedy);
    }
}

bool verdict_reach(struct verdict *verdict, sqlite3 *db, const struct check_query *query,
                   struct error *err)
{
    *verdict = (struct verdict){0};
    struct judge judge = {verdict, query, db, &verdict->overview.catalog, err};
    if (!overview_load(&verdict->overview, db, err))
        return false;
    load_coverage(&judge);
    judge_prepare_leaks(&judge);
    excuse_missing_data(&judge);
    judge_exits(&judge);
    judge_recording(&judge);
    if (query->wants_figures && !error_is_set(err))
        take_figures(&judge);
    excuse_missing_data(&judge);
    for (size_t i = 0; i < query->budgets.count; i++) {
        judge_budget(&judge, &query->budgets.at[i]);
        excuse_missing_data(&judge);
    }
    judge.coverage = &judge.size_coverage;
    judge.measured = measured_by_baseline(query);
    if (query->baseline.db && !error_is_set(err))
        judge_baseline(&judge);
    excuse_missing_data(&judge);
    note_java_omissions(&judge);
    dead_findings_destroy(&judge.dead);
    growing_parts_destroy(&judge.parts);
    findings_destroy(&judge.findings);
    coverage_destroy(&judge.size_coverage);
    coverage_destroy(&judge.growth_coverage);
    buf_destroy(&judge.text);
    return !error_is_set(err);
}

void verdict_destroy(struct verdict *verdict)
{
    for (size_t i = 0; i < verdict->results.count; i++) {
        vec_free(&verdict->results.at[i].causes);
        vec_free(&verdict->results.at[i].notes);
    }
    vec_free(&verdict->results);
    vec_free(&verdict->allowed);
    vec_free(&verdict->figures);
    overview_destroy(&verdict->overview);
    intern_destroy(&verdict->texts);
}
