#include "cli/budgets/suggest.h"

#include "base/text.h"

#include <inttypes.h>

/* A fifth more, in whole MiB with at most two digits that are not zero. */
static int64_t limit_in_mib(int64_t bytes)
{
    int64_t limit = (bytes + bytes / 5) / MIB + 1, step = 1;
    while (limit > 100 * step)
        step *= 10;
    return (limit + step - 1) / step * step;
}

static void add_scope(struct buf *out, const struct budget_options *options)
{
    const char *const given[][2] = {{"process", options->process}, {"heap", options->heap},
                                    {"dump", options->dump},       {"range", options->range},
                                    {"warmup", options->warmup},   {"per", options->per}};
    for (size_t i = 0; i < COUNT_OF(given); i++)
        if (given[i][1])
            buf_printf(out, "--%s=%s\n", given[i][0], given[i][1]);
}

static void write_budgets(struct buf *out, const struct verdict *verdict)
{
    for (size_t i = 0; i < verdict->figures.count; i++) {
        const struct figure *figure = &verdict->figures.at[i];
        buf_printf(out, "# %s peaked at %s\n--max=%s=%" PRId64 "MiB\n", figure->name,
                   size_label(figure->bytes).text, figure->name, limit_in_mib(figure->bytes));
    }
    const struct result *leaks = &vec_last(&verdict->results);
    if (leaks->outcome != OUTCOME_PASS) {
        buf_add_text(out, "# This recording would not pass the next one: ");
        text_add_printable(out, bytes_of_text(leaks->summary));
        buf_add_text(out, "\n# ");
    }
    buf_add_text(out, "--no-leaks\n");
}

/* The results before the budget's own are about the recording. */
static bool check_whole(const struct verdict *verdict, struct error *err)
{
    for (size_t i = 0; i + 1 < verdict->results.count; i++) {
        if (verdict->results.at[i].outcome != OUTCOME_PASS) {
            error_set(err, ERROR_NO_DATA, "no budget can be taken from this recording: %s",
                      verdict->results.at[i].summary);
            return error_advise(err, "Record a run that goes well, and try that.");
        }
    }
    return true;
}

bool budgets_suggest(struct buf *out, const struct budget_options *options,
                     const struct input *input, struct error *err)
{
    struct budget_options probe = *options;
    probe.no_leaks = true;
    struct verdict verdict;
    if (budgets_reach(&probe, input->db, &verdict, err) && check_whole(&verdict, err)) {
        buf_add_text(out, "# Budgets that fit ");
        text_add_printable(out, bytes_of_text(input->name));
        buf_add_text(out, ", with a fifth to spare. Give them as @FILE.\n");
        add_scope(out, options);
        write_budgets(out, &verdict);
    }
    verdict_destroy(&verdict);
    return !error_is_set(err);
}
