#include "analysis/budgets/judge.h"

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
    /* Each of the baseline's results is about one heap. */
    struct measured measured = judge->measured;
    if (strcmp(judge->result->kind, "baseline") == 0 && judge->result->heap)
        measured.heap = judge->result->heap->name;
    const struct shortfall *shortfall = coverage_shortfall(judge->coverage, measured);
    if (outcome == OUTCOME_PASS && shortfall) {
        buf_printf(&judge->text, "; but %s", shortfall->cause);
        outcome = OUTCOME_INCONCLUSIVE;
    }
    judge->result->covered = coverage_share(judge->coverage, measured);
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

struct measured judge_measures_java(const struct judge *judge, const struct budget *budget)
{
    (void)judge, (void)budget;
    return (struct measured){.heaps = true, .heap = "java"};
}
