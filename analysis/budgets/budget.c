#include "analysis/budgets/budget.h"

#include "base/text.h"
#include "base/units.h"

static bool refuse_form(const struct budget *budget, const char *text, struct error *err)
{
    error_set(err, ERROR_USAGE, "'%s' is not a budget", text);
    return error_advise(err, "Write it as in --%s %s.", budget->kind->name, budget->kind->example);
}

static bool parse_gauge(struct budget *budget, struct error *err)
{
    static const char own_heap[] = "heap:";
    static const enum memory_part parts[] = {MEMORY_PSS, MEMORY_GRAPHICS, MEMORY_CODE,
                                             MEMORY_STACK};
    const char *name = budget->subject;
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        if (strcmp(name, memory_parts[parts[i]].word) == 0) {
            budget->gauge = GAUGE_PART;
            budget->part = parts[i];
            return true;
        }
    }
    if (strcmp(name, "rss") == 0) {
        budget->gauge = GAUGE_RSS;
    } else if (strcmp(name, "anon+swap") == 0) {
        budget->gauge = GAUGE_ANON_SWAP;
    } else if (text_starts_with(name, own_heap)) {
        budget->subject += strlen(own_heap);
    } else if (strcmp(name, "native") != 0 && strcmp(name, "java") != 0) {
        error_set(err, ERROR_USAGE, "'%s' cannot be measured", name);
        return error_advise(err, "Use native, java, rss, anon+swap, pss, graphics, code, stack, or "
                                 "heap:NAME for a heap of the "
                                 "app's own.");
    }
    return true;
}

/* "min" and "30s" are periods; any other word is a mark. */
static bool parse_period(struct budget *budget, const char *mark, struct error *err)
{
    if (strcmp(budget->per, "repetition") == 0 || strcmp(budget->per, "rep") == 0) {
        budget->per = mark;
        if (!mark) {
            error_set(err, ERROR_USAGE, "a repetition of what?");
            return error_advise(err, "Add --per MARK, or put the mark's name after the slash.");
        }
        return true;
    }
    char *one = mem_format(err, "1%s", budget->per);
    if (one && !duration_parse(budget->per, &budget->period, &(struct error){0}) &&
        !duration_parse(one, &budget->period, &(struct error){0}))
        budget->period = 0;
    free(one);
    return one && duration_check_comma(budget->per, err);
}

static const char *keep(struct intern *texts, const char *start, const char *end, struct error *err)
{
    uint32_t index = intern_add(texts, bytes_of(start, (size_t)(end - start)), err);
    return index == NONE ? "" : intern_text(texts, index);
}

static bool parse_limit(struct budget *budget, const char *text, const char *mark,
                        struct intern *texts, struct error *err)
{
    if (budget->kind->form == FORM_SHARE)
        return percentage_parse(text, &budget->share, err);
    /* A pattern may hold '=', as in "operator=", and a mark may too. */
    const char *equals =
        budget->kind->form == FORM_GAUGE_RATE ? strchr(text, '=') : strrchr(text, '=');
    if (!equals || equals == text)
        return refuse_form(budget, text, err);
    budget->subject = keep(texts, text, equals, err);
    const char *limit = equals + 1, *slash = strchr(limit, '/');

    switch (budget->kind->form) {
    case FORM_PATTERN_COUNT:
        return integer_parse(limit, &budget->limit, err) &&
               (budget->limit >= 0 || refuse_form(budget, text, err));
    case FORM_GAUGE_RATE:
        if (!slash || !slash[1])
            return refuse_form(budget, text, err);
        budget->per = intern_keep(texts, slash + 1, err);
        return parse_gauge(budget, err) &&
               (!budget->kind->needs_heap || budget->gauge == GAUGE_HEAP ||
                refuse_form(budget, text, err)) &&
               size_parse(keep(texts, limit, slash, err), &budget->limit, err) &&
               parse_period(budget, mark, err);
    default:
        return (budget->kind->form == FORM_PATTERN_SIZE || parse_gauge(budget, err)) &&
               size_parse(limit, &budget->limit, err);
    }
}

bool budget_parse(struct budget *budget, const struct budget_kind *kind, const char *text,
                  const char *mark, struct intern *texts, struct error *err)
{
    char *name = mem_format(err, "--%s%s%s", kind->name, *text ? " " : "", text);
    *budget = (struct budget){kind, name ? intern_keep(texts, name, err) : "", .subject = ""};
    free(name);
    if (kind->form != FORM_NONE && !parse_limit(budget, text, mark, texts, err))
        error_prefix(err, "--%s", kind->name);
    return !error_is_set(err);
}

bool percentage_parse(const char *text, double *share, struct error *err)
{
    char *end;
    *share = strtod(text, &end) / 100;
    if (end != text && end == text + strspn(text, "0123456789.") && strcmp(end, "%") == 0 &&
        *share < 1e6)
        return true;
    error_set(err, ERROR_USAGE, "'%s' is not a percentage", text);
    return error_advise(err, "Write it as in 5%%.");
}
