#include "analysis/budgets/judge.h"

const char *outcome_name(enum outcome outcome)
{
    static const char *const names[] = {"pass", "inconclusive", "fail"};
    return names[outcome];
}

bool judge_begin(struct judge *judge, const char *kind, const char *name)
{
    struct verdict *verdict = judge->verdict;
    struct result result = {kind, intern_keep(&verdict->texts, name, judge->err), .summary = ""};
    if (error_is_set(judge->err) || !vec_push(&verdict->results, result, judge->err))
        return false;
    judge->result = &vec_last(&verdict->results);
    return true;
}

const char *judge_take_text(struct judge *judge)
{
    const char *text = intern_keep(&judge->verdict->texts, buf_text(&judge->text), judge->err);
    buf_check(&judge->text, judge->err);
    judge->text.size = 0;
    return text;
}

void judge_conclude(struct judge *judge, enum outcome outcome, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    buf_vprintf(&judge->text, format, args);
    va_end(args);
    if (outcome == OUTCOME_PASS && !judge->verdict->overview.whole) {
        buf_add_text(&judge->text, "; but data was lost");
        outcome = OUTCOME_INCONCLUSIVE;
    }
    judge->result->outcome = outcome;
    judge->result->summary = judge_take_text(judge);
    judge->verdict->outcome = MAX_OF(judge->verdict->outcome, outcome);
}

static bool add_line(struct judge *judge, text_vec *lines, const char *format, va_list args)
{
    buf_vprintf(&judge->text, format, args);
    const char *line = judge_take_text(judge);
    return vec_push(lines, line, judge->err);
}

void judge_add_cause(struct judge *judge, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    add_line(judge, &judge->result->causes, format, args);
    va_end(args);
}

void judge_add_note(struct judge *judge, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    add_line(judge, &judge->result->notes, format, args);
    va_end(args);
}

enum outcome judge_measure(struct judge *judge, const char *unit, double measured, double limit)
{
    judge->result->unit = unit;
    judge->result->measured = measured;
    judge->result->limit = limit;
    return measured > limit ? OUTCOME_FAIL : OUTCOME_PASS;
}

void judge_note_undercount(struct judge *judge)
{
    const struct heap *heap = judge->result->heap;
    if (heap && heap->kind != HEAP_JAVA && !heap->from_startup)
        judge_add_note(judge, "This undercounts: the app was already running, and what it had "
                              "allocated by then is not seen.");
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
    if (!overview->whole)
        judge_conclude(judge, OUTCOME_INCONCLUSIVE, "data was lost");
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
}

/* An app may catch an OutOfMemoryError and live on. Its dump then still tells. */
static void judge_exits(struct judge *judge)
{
    sqlite3_stmt *rows =
        sql_query(judge->db, judge->err,
                  "SELECT p.name, p.pid, e.reason IS 'low_memory', e.detail"
                  " FROM process p LEFT JOIN process_exit e USING (upid)"
                  " WHERE (e.reason IN ('low_memory', 'out_of_memory')"
                  "  OR p.upid IN (SELECT upid FROM _java_dump WHERE reason = 'OOME'))"
                  " AND (?1 IS NULL OR ?1 IN (p.name, CAST(p.pid AS TEXT))) ORDER BY p.upid",
                  "t", judge->query->leaks.scope.heaps.process);
    while (sql_next(rows, judge->err) && judge_begin(judge, "exit", "enough memory")) {
        judge_conclude(judge, OUTCOME_FAIL, "%s (pid %lld) %s", sql_text(rows, 0),
                       sqlite3_column_int64(rows, 1),
                       sqlite3_column_int(rows, 2) ? "was killed for low memory"
                                                   : "threw an OutOfMemoryError");
        if (*sql_text(rows, 3))
            judge_add_cause(judge, "%s", sql_text(rows, 3));
    }
    sqlite3_finalize(rows);
}

static void judge_budget(struct judge *judge, const struct budget *budget)
{
    if (!judge_begin(judge, budget_kind_name(budget->kind), budget->name))
        return;
    switch (budget->kind) {
    case BUDGET_NO_LEAKS:
        judge_no_leaks(judge);
        break;
    case BUDGET_MAX:
        judge_max(judge, budget);
        break;
    case BUDGET_GROWTH:
        judge_growth(judge, budget);
        break;
    case BUDGET_INSTANCES:
        judge_instances(judge, budget);
        break;
    case BUDGET_STACK:
        judge_stack(judge, budget);
        break;
    }
}

static bool add_figure(struct judge *judge, const char *name, struct peak peak)
{
    struct figure figure = {name, peak.value, peak.native};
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

bool verdict_reach(struct verdict *verdict, sqlite3 *db, const struct check_query *query,
                   struct error *err)
{
    *verdict = (struct verdict){0};
    struct judge judge = {verdict, query, db, &verdict->overview.catalog, err};
    if (!overview_load(&verdict->overview, db, err))
        return false;
    judge_recording(&judge);
    judge_exits(&judge);
    for (size_t i = 0; i < query->budgets.count; i++) {
        judge_budget(&judge, &query->budgets.at[i]);
        excuse_missing_data(&judge);
    }
    if (query->baseline.db && !error_is_set(err))
        judge_baseline(&judge);
    excuse_missing_data(&judge);
    if (query->wants_figures && !error_is_set(err))
        take_figures(&judge);
    excuse_missing_data(&judge);
    findings_destroy(&judge.findings);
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
