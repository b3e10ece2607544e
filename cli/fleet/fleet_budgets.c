#include "cli/fleet/fleet_budgets.h"

#include "base/text.h"
#include "cli/fleet/survey.h"
#include "cli/terminal/console.h"

#include <math.h>

enum { MOST_NAMED = 5 };

/* What the recordings made of one budget. */
struct budget_tally {
    const char *kind, *unit;
    size_t counts[OUTCOME_FAIL + 1]; /* by outcome */
    i64_vec measured;
    double worst, limit, covered;
    const char *worst_path, *last_path;
    text_vec causes[OUTCOME_FAIL + 1]; /* the first few recordings with that outcome */
};

struct fleet_verdict {
    const struct budget_options *budgets;
    bool streams;
    struct intern names;
    VEC(struct budget_tally) tallies; /* by name */
    struct verdict verdict;
};

static bool add_text(text_vec *list, struct verdict *verdict, char *text, struct error *err)
{
    bool ok = text && vec_push(list, intern_keep(&verdict->texts, text, err), err);
    free(text);
    return ok;
}

static bool add_result(struct fleet_verdict *all, const struct result *result, const char *path,
                       struct error *err)
{
    uint32_t index = intern_add_text(&all->names, result->name, err);
    if (index == NONE || !vec_resize(&all->tallies, intern_count(&all->names), err))
        return false;
    struct budget_tally *tally = &all->tallies.at[index];
    tally->kind = result->kind;
    tally->covered = tally->last_path ? fmin(tally->covered, result->covered) : result->covered;
    tally->counts[result->outcome] +=
        tally->last_path != path; /* several processes may have run out */
    tally->last_path = path;
    if (result->unit && (!tally->unit || result->measured > tally->worst)) {
        tally->unit = result->unit;
        tally->worst = result->measured;
        tally->limit = result->limit;
        tally->worst_path = path;
    }
    text_vec *causes = &tally->causes[result->outcome];
    if (result->outcome != OUTCOME_PASS && causes->count < MOST_NAMED)
        add_text(causes, &all->verdict,
                 mem_format(err, "%s: %s%s%s", path, result->summary,
                            result->causes.count ? ": " : "",
                            result->causes.count ? result->causes.at[0] : ""),
                 err);
    return !result->unit ||
           vec_push(&tally->measured, llround(fmin(result->measured, 0x1p62)), err);
}

static json_t *row_json(const struct result *result, const char *path)
{
    return json_pack("{so so ss so so so so}", "input", json_of_text(path), "name",
                     json_of_text(result->name), "outcome", outcome_name(result->outcome),
                     "summary", json_of_text(result->summary), "unit", json_of_text(result->unit),
                     "measured", result->unit ? json_real(result->measured) : json_null(), "limit",
                     result->unit ? json_real(result->limit) : json_null());
}

static bool examine(void *context, struct fleet_member *member, struct error *err)
{
    struct fleet_verdict *all = context;
    struct verdict verdict;
    struct buf lines = {0};
    if (budgets_reach(all->budgets, member->input.db, &verdict, err))
        fleet_await_turn(member);
    for (size_t i = 0; i < verdict.results.count && !error_is_set(err); i++)
        if (add_result(all, &verdict.results.at[i], member->path, err) && all->streams)
            json_add_line(&lines, row_json(&verdict.results.at[i], member->path));
    verdict_destroy(&verdict);
    return console_print(&lines, err) && !error_is_set(err);
}

static void add_figure(struct buf *out, const char *unit, int64_t value)
{
    buf_printf(out, "%s%s",
               (text_starts_with(unit, "bytes") ? size_label : count_label)(value).text,
               text_ends_with(unit, "second")       ? "/s"
               : text_ends_with(unit, "repetition") ? " a repetition"
                                                    : "");
}

static bool conclude(struct verdict *verdict, const char *name, struct budget_tally *tally,
                     size_t total, struct error *err)
{
    static const char *const verbs[] = {"holds", "cannot be told", "fails"};
    enum outcome outcome = OUTCOME_FAIL;
    while (outcome > OUTCOME_PASS && !tally->counts[outcome])
        outcome--;
    struct buf summary = {0};
    buf_printf(&summary, "%s in %zu of %zu recording%s", verbs[outcome], tally->counts[outcome],
               total, plural((int64_t)total));
    if (outcome == OUTCOME_FAIL && tally->counts[OUTCOME_INCONCLUSIVE])
        buf_printf(&summary, ", and cannot be told in %zu", tally->counts[OUTCOME_INCONCLUSIVE]);
    if (tally->unit && tally->worst > 0) {
        buf_add_text(&summary, "; median ");
        add_figure(&summary, tally->unit, median_of(&tally->measured));
        buf_add_text(&summary, ", and at worst ");
        add_figure(&summary, tally->unit, vec_last(&tally->measured));
        buf_printf(&summary, " in %s", tally->worst_path);
    }
    struct result result = {tally->kind,
                            name,
                            outcome,
                            intern_keep(&verdict->texts, buf_text(&summary), err),
                            tally->causes[outcome],
                            .unit = tally->unit,
                            .measured = tally->worst,
                            .limit = tally->limit,
                            .covered = tally->covered};
    verdict->outcome = MAX_OF(verdict->outcome, outcome);
    if (buf_check(&summary, err) && vec_push(&verdict->results, result, err))
        tally->causes[outcome] = (text_vec){0};
    buf_destroy(&summary);
    return !error_is_set(err);
}

static bool add_unread(struct fleet_verdict *all, const struct fleet *fleet, struct error *err)
{
    for (size_t i = 0; i < fleet->unread.count; i++)
        if (!add_result(all,
                        &(struct result){"recording", "whole recording", OUTCOME_INCONCLUSIVE,
                                         fleet->unread.at[i].cause},
                        fleet->unread.at[i].path, err))
            return false;
    return true;
}

enum exit_code fleet_judge(const struct budget_options *budgets, const char *path,
                           const struct input_options *options, bool streams,
                           const struct budget_outputs *outputs, struct error *err)
{
    if (budgets->history) {
        error_set(err, ERROR_USAGE, "a history takes one recording at a time");
        error_advise(err, "Check each file with --history, or leave that out.");
        return EXIT_DONE;
    }
    struct fleet_verdict all = {budgets, streams};
    struct fleet fleet = {examine, &all, options};
    bool ok = fleet_run(&fleet, path, err) && add_unread(&all, &fleet, err);
    for (uint32_t i = 0; ok && i < all.tallies.count; i++)
        ok = conclude(&all.verdict, intern_text(&all.names, i), &all.tallies.at[i],
                      fleet.paths.count, err);
    enum exit_code code =
        ok ? budgets_publish(budgets, path, &all.verdict, outputs, err) : EXIT_INCONCLUSIVE;
    for (size_t i = 0; i < all.tallies.count; i++) {
        vec_free(&all.tallies.at[i].measured);
        for (size_t j = 0; j <= OUTCOME_FAIL; j++)
            vec_free(&all.tallies.at[i].causes[j]);
    }
    vec_free(&all.tallies);
    verdict_destroy(&all.verdict);
    intern_destroy(&all.names);
    fleet_destroy(&fleet);
    return code;
}
