#include "cli/budgets/budgets.h"

#include "analysis/budgets/growth.h"
#include "analysis/budgets/leaks.h"
#include "analysis/budgets/sizes.h"
#include "base/file.h"
#include "cli/budgets/junit_file.h"

#include "analysis/budgets/churn.h"
#include "analysis/budgets/drift.h"
#include "analysis/budgets/retained.h"
#include <fcntl.h>
#include <unistd.h>

#define DEFAULT_MIN_INCREASE (256 * KIB)
#define BUDGET(name, type, field) OPTION(name, type, struct budget_options, field)

const struct option budget_option_table[] = {
    {BUDGET("no-leaks", FLAG, no_leaks), NULL,
     "fail if dead objects are held, or anything keeps growing"},
    {BUDGET("no-new-leaks", FLAG, no_new_leaks), NULL,
     "the same, but only for leaks that the --baseline lacks"},
    {BUDGET("max", LIST, max), "WHAT=SIZE",
     "limit the peak of native, java, rss, anon+swap, pss, graphics, code, stack or heap:NAME"},
    {BUDGET("max-growth", LIST, max_growth), "WHAT=SIZE/PER",
     "limit its growth, as in native=1MiB/min or java=10KiB/MARK"},
    {BUDGET("max-instances", LIST, max_instances), "CLASS=N",
     "limit the reachable instances of each class that matches; * is a wildcard"},
    {BUDGET("max-stack", LIST, max_stack), "PATTERN=SIZE",
     "limit the live native bytes of the stacks that match"},
    {BUDGET("max-retained", LIST, max_retained), "NAME=SIZE",
     "limit what a Java class, field or package retains"},
    {BUDGET("max-allocated", LIST, max_allocated), "HEAP=SIZE/PER",
     "limit what native or java allocates, freed or not, as in native=50MiB/MARK"},
    {BUDGET("max-drift", LIST, max_drift), "PERCENT",
     "limit how far a heap has crept up over the last 30 runs of the --history"},
    {BUDGET("baseline", TEXT, baseline), "FILE",
     "compare each heap's lasting size with this recording's"},
    {BUDGET("max-increase", TEXT, max_increase), "PERCENT",
     "how far above the baseline a heap may be (5%)"},
    {BUDGET("min-increase", SIZE, min_increase), "SIZE",
     "a smaller increase than this never fails (256KiB)"},
    {BUDGET("allow", LIST, allow), "PATTERN",
     "leave out the leaks with this signature, holder, class or function, and list them"},
    {BUDGET("min-growth", SIZE, min_growth), "SIZE", "the least growth that makes a suspect"},
    {BUDGET("warmup", TEXT, warmup), "TIME|N|MARK",
     "skip the start of each process: a time, N dumps or repetitions, or up to a mark"},
    {BUDGET("per", TEXT, per), "MARK", "look for leaks per repetition of this mark"},
    {BUDGET("junit", TEXT, junit), "FILE", "also write the result as JUnit XML", .writes = true},
    {BUDGET("markdown", TEXT, markdown), "FILE",
     "also append the result as Markdown, as to $GITHUB_STEP_SUMMARY", .writes = true},
    {BUDGET("history", TEXT, history), "FILE",
     "add the run's figures to this SQLite file, and show their drift"},
    {BUDGET("label", TEXT, label), "NAME", "the run's name in the history (the input's)"},
    {0},
};

/* The budget behind each of those options that is one, in the order of the results. */
static const struct {
    const struct budget_kind *kind;
    size_t offset; /* of its flag, if its form is FORM_NONE, or else of its list */
} kinds[] = {
    {&budget_no_leaks, offsetof(struct budget_options, no_leaks)},
    {&budget_no_new_leaks, offsetof(struct budget_options, no_new_leaks)},
    {&budget_max, offsetof(struct budget_options, max)},
    {&budget_max_growth, offsetof(struct budget_options, max_growth)},
    {&budget_max_instances, offsetof(struct budget_options, max_instances)},
    {&budget_max_stack, offsetof(struct budget_options, max_stack)},
    {&budget_max_retained, offsetof(struct budget_options, max_retained)},
    {&budget_max_allocated, offsetof(struct budget_options, max_allocated)},
    {&budget_max_drift, offsetof(struct budget_options, max_drift)},
};

/* The options as the judge takes them. */
struct plan {
    struct check_query query;
    struct intern texts;
};

static text_vec texts_of(const struct budget_options *options, size_t kind)
{
    static const char *nothing[] = {""};
    const void *given = (const char *)options + kinds[kind].offset;
    return kinds[kind].kind->form == FORM_NONE ? (text_vec){nothing, *(const bool *)given}
                                               : *(const text_vec *)given;
}

static bool add_budgets(struct plan *plan, const struct budget_options *options, struct error *err)
{
    for (size_t kind = 0; kind < COUNT_OF(kinds); kind++) {
        text_vec texts = texts_of(options, kind);
        for (size_t i = 0; i < texts.count; i++) {
            struct budget budget;
            if (!budget_parse(&budget, kinds[kind].kind, texts.at[i], options->per, &plan->texts,
                              err) ||
                !vec_push(&plan->query.budgets, budget, err))
                return false;
        }
    }
    return true;
}

static bool plan_init(struct plan *plan, const struct budget_options *options, struct error *err)
{
    struct scope scope = {.heaps = {options->process, options->heap},
                          .range = options->range,
                          .dump = options->dump,
                          .warmup = options->warmup,
                          .per = options->per};
    *plan = (struct plan){{
        .leaks = {scope, options->min_growth},
        .allow = options->allow,
        .baseline.floor = amount_or(options->min_increase, DEFAULT_MIN_INCREASE),
        .history = options->history,
        .wants_figures = options->history || options->suggests,
    }};
    return add_budgets(plan, options, err) &&
           (percentage_parse(options->max_increase ? options->max_increase : "5%",
                             &plan->query.baseline.max_share, err) ||
            error_prefix(err, "--max-increase"));
}

static void plan_destroy(struct plan *plan)
{
    vec_free(&plan->query.budgets);
    intern_destroy(&plan->texts);
}

bool budget_options_given(const struct budget_options *options)
{
    for (size_t kind = 0; kind < COUNT_OF(kinds); kind++)
        if (texts_of(options, kind).count)
            return true;
    return options->baseline || options->history;
}

static bool check_companions(const struct budget_options *options, struct error *err)
{
    if (options->max_drift.count && !options->history)
        return error_set(err, ERROR_USAGE,
                         "--max-drift needs a --history that has the earlier runs");
    if ((options->max_increase || (options->min_increase.given && !options->max_drift.count)) &&
        !options->baseline)
        return error_set(err, ERROR_USAGE, "an increase needs a --baseline to compare with");
    if (options->no_new_leaks && !options->baseline) {
        error_set(err, ERROR_USAGE, "--no-new-leaks needs a --baseline that has the old ones");
        return error_advise(err, "Keep a run's database as that, or use --no-leaks.");
    }
    if (options->label && !options->history)
        return error_set(err, ERROR_USAGE, "--label names a run in a --history, and there is none");
    if (options->allow.count && !options->no_leaks && !options->no_new_leaks &&
        !options->max_growth.count)
        return error_set(err, ERROR_USAGE,
                         "--allow applies to --no-leaks, --no-new-leaks and --max-growth alone");
    if ((options->junit || options->markdown) && !budget_options_given(options))
        return error_set(err, ERROR_USAGE, "there is no budget to write the result of");
    if (options->dump && options->range)
        return error_set(err, ERROR_USAGE, "give --dump or --range, and not both");
    for (size_t i = 0; i < options->allow.count; i++)
        if (!*options->allow.at[i])
            return error_set(err, ERROR_USAGE, "an empty --allow would hide every suspect");
    return true;
}

bool budget_options_check(const struct budget_options *options, struct error *err)
{
    struct plan plan;
    bool ok = plan_init(&plan, options, err) && check_companions(options, err);
    plan_destroy(&plan);
    if (ok && options->baseline && strcmp(options->baseline, "-") != 0 &&
        access(options->baseline, R_OK) != 0) {
        error_set_errno(err, ERROR_INPUT, "cannot read the baseline %s", options->baseline);
        return error_advise(err, "Leave out --baseline until there is one.");
    }
    return ok;
}

/* A job's summary may have other steps' text in it already. */
static bool append_markdown(const char *path, const struct check_report *report, struct error *err)
{
    int fd = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
    if (fd < 0) {
        error_set_errno(err, ERROR_OUTPUT, "cannot write %s", path);
        return error_advise(err, "Name a file in a folder that exists and that you may write to.");
    }
    struct buf text = {0};
    verdict_write_markdown(&text, report);
    bool ok = buf_check(&text, err) && file_write(fd, text.data, text.size, path, err);
    buf_destroy(&text);
    close(fd);
    return ok;
}

/* Each output is tried whatever became of the others, so that the verdict is never lost. */
enum exit_code budgets_publish(const struct budget_options *options, const char *title,
                               const struct verdict *verdict, const struct budget_outputs *outputs,
                               struct error *err)
{
    struct drifts drifts = {0};
    struct check_report report = {title, verdict, &drifts};
    struct error failures[3] = {0};
    if (options->history && !runs_add(options->history, options->label ? options->label : title,
                                      verdict, &drifts, &failures[0])) {
        drifts_destroy(&drifts);
        drifts = (struct drifts){0};
    }
    if (options->junit)
        junit_file_write(options->junit, &report, &failures[1]);
    if (options->markdown)
        append_markdown(options->markdown, &report, &failures[2]);
    if (outputs->text)
        verdict_write_text(outputs->text, &report);
    if (outputs->junit)
        verdict_write_junit(outputs->junit, &report);
    if (outputs->markdown)
        verdict_write_markdown(outputs->markdown, &report);
    if (outputs->json && !(*outputs->json = verdict_json(&report)))
        error_out_of_memory(err);
    for (size_t i = 0; i < COUNT_OF(failures); i++)
        if (error_is_set(&failures[i]))
            error_copy(err, &failures[i]);
    drifts_destroy(&drifts);
    return verdict->outcome == OUTCOME_FAIL   ? EXIT_OVER_BUDGET
           : verdict->outcome == OUTCOME_PASS ? EXIT_DONE
                                              : EXIT_INCONCLUSIVE;
}

bool budgets_reach(const struct budget_options *options, sqlite3 *db, struct verdict *verdict,
                   struct error *err)
{
    struct plan plan;
    struct input baseline = {0};
    *verdict = (struct verdict){0};
    bool ok =
        plan_init(&plan, options, err) &&
        (!options->baseline || input_open(&baseline, options->baseline,
                                          &(struct input_options){.hide_problems = true}, err));
    plan.query.baseline.db = baseline.db;
    ok = ok && verdict_reach(verdict, db, &plan.query, err);
    input_close(&baseline);
    plan_destroy(&plan);
    return ok;
}

enum exit_code budgets_judge(const struct budget_options *options, const struct input *input,
                             const struct budget_outputs *outputs, struct error *err)
{
    struct verdict verdict;
    enum exit_code code = EXIT_INCONCLUSIVE;
    if (outputs->json)
        *outputs->json = NULL;
    if (budgets_reach(options, input->db, &verdict, err))
        code = budgets_publish(options, input->name, &verdict, outputs, err);
    verdict_destroy(&verdict);
    return code;
}
