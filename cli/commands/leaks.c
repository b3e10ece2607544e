#include "cli/command.h"
#include "cli/fleet/survey.h"
#include "cli/input/input.h"
#include "cli/options/view_options.h"
#include "cli/terminal/console.h"
#include "cli/terminal/problems.h"
#include "report/leaks/suspects.h"
#include "report/owners/owners.h"

enum { DEFAULT_TOP = 20 };

struct leaks_settings {
    struct leak_query query;
    struct amount top;
    enum survey_format format;
    struct input_options input;
};

static const struct option options[] = {
    {OPTION("range", TEXT, struct leaks_settings, query.scope.range), "A..B",
     "judge only this part; A and B are dumps, marks or times"},
    {OPTION("warmup", TEXT, struct leaks_settings, query.scope.warmup), "TIME|N|MARK",
     "skip the start of each process: a time, N dumps or repetitions, or up to a mark"},
    {OPTION("per", TEXT, struct leaks_settings, query.scope.per), "MARK",
     "judge growth per repetition of this mark, not per second"},
    {OPTION("min-growth", SIZE, struct leaks_settings, query.floor), "SIZE",
     "the least growth that counts (16KiB for Java; 24 sampling intervals, at least 64KiB)"},
    {OPTION("top", NUMBER, struct leaks_settings, top), "N",
     "how many of each list the text shows (20)"},
    {OPTION("format", CHOICE, struct leaks_settings, format), NULL,
     "how to print the result (text)", .choices = survey_format_names},
    {0},
};

static bool explain_inconclusive(const struct findings *findings, struct error *err)
{
    for (size_t i = 0; i < findings->searches.count; i++) {
        if (findings->searches.at[i].state != SEARCH_TOO_FEW_DUMPS)
            continue;
        error_set(err, ERROR_NO_DATA, "too few dumps: it takes %d whole ones to judge a heap",
                  TREND_MIN_POINTS);
        if (findings->per)
            return error_advise(err, "Repeat the mark more often, with a dump after each.");
        return error_advise(err, "Record for longer or with a shorter --dump-interval, or choose "
                                 "what to judge with --heap and --process.");
    }
    if (findings->searches.count == 0) {
        error_set(err, ERROR_NO_DATA, "the input has no heap dumps");
        return error_advise(err, "'heaplapse info' shows what it holds.");
    }
    error_set(err, ERROR_NO_DATA, "no heap records frees, so growth cannot be told from churn");
    return error_advise(err, "Record the native heap or Java dumps, at intervals.");
}

static bool print_leaks(const void *context, const struct input *input,
                        const struct catalog *catalog, struct error *err)
{
    const struct leaks_settings *settings = context;
    const struct heap_query *heaps = &settings->query.scope.heaps;
    if ((heaps->process || heaps->heap) &&
        !heap_choose(catalog, heaps, &(struct heap_choice){0}, err))
        return false;

    struct findings findings;
    struct shortages shortages = {0};
    bool ok = findings_search(&findings, input->db, catalog, &settings->query, err) &&
              shortages_load(&shortages, input->db, catalog, heaps->process, err);
    if (ok) {
        struct buf out = {0};
        bool is_conclusive = findings_are_conclusive(&findings);
        bool has_answer = is_conclusive || findings.dead.searched_dumps || shortages.all.count;
        if (settings->format == SURVEY_JSON) {
            json_add_document(
                &out, json_with(findings_json(&findings, is_conclusive && !input->lost_data),
                                "out_of_memory", shortages_json(&shortages)));
        } else {
            shortages_write_text(&out, &shortages);
            findings_write_text(&out, &findings, (size_t)amount_or(settings->top, DEFAULT_TOP));
        }
        ok = console_print(&out, err) &&
             (!findings_cover_java(&findings) || problem_print_java_omissions(input->db, err)) &&
             (has_answer || explain_inconclusive(&findings, err));
    }
    shortages_destroy(&shortages);
    findings_destroy(&findings);
    return ok;
}

/* A recording in which nothing could be judged must not count as one without leaks. */
static json_t *leak_rows(const void *context, sqlite3 *db, struct error *err)
{
    const struct leaks_settings *settings = context;
    struct catalog catalog;
    struct findings findings = {0};
    json_t *rows = NULL;
    if (catalog_load(&catalog, db, err) &&
        findings_search(&findings, db, &catalog, &settings->query, err) &&
        (findings_are_conclusive(&findings) || findings.dead.searched_dumps ||
         findings.suspects.count || explain_inconclusive(&findings, err)))
        rows = findings_rows_json(&findings);
    findings_destroy(&findings);
    catalog_destroy(&catalog);
    return rows;
}

static enum exit_code run(void *context, const struct arguments *arguments, struct error *err)
{
    const struct leaks_settings *settings = context;
    struct survey survey = {leak_rows,        print_leaks,
                            settings,         "leaks",
                            settings->format, (size_t)amount_or(settings->top, DEFAULT_TOP)};
    return survey_run(&survey, arguments->operands.at[0], &settings->input, err);
}

const struct command leaks_command = {
    .name = "leaks",
    .operands = "INPUT | DIR",
    .summary = "Find leaked Activities and the like, and rank what keeps growing",
    .details =
        "Dead objects come first: destroyed Activities, Services, Fragments and so on that "
        "something still holds, with every holder. One Java dump is enough for those.\n"
        "A suspect is one cause of growth: the app's function with its stack, or the app's class "
        "with the path that holds it. Caches that fill, one-off loads, spikes, pools, churn "
        "and sampling noise are no suspects. What grew and levelled off is listed apart, "
        "and so is growth of anonymous memory that the heaps do not explain.\n"
        "It takes five whole dumps to judge growth. Leaks do not change the exit code; "
        "'heaplapse check --no-leaks' does that.\n"
        "Given a folder, it groups the leaks of all recordings there by signature.",
    .examples = "heaplapse leaks run.db\n"
                "heaplapse leaks run.db --heap java --per screen_closed\n"
                "heaplapse leaks run.pftrace --symbols app/build --format json",
    .min_operands = 1,
    .max_operands = 1,
    .groups = (const struct option_group[]){{"Options", options, 0},
                                            {"Heaps (all by default)", heap_option_table,
                                             offsetof(struct leaks_settings, query.scope.heaps)},
                                            {"Input", input_option_table,
                                             offsetof(struct leaks_settings, input)},
                                            {0}},
    .settings_size = sizeof(struct leaks_settings),
    .run = run,
};
