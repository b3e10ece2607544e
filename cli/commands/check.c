#include "cli/budgets/budgets.h"
#include "cli/budgets/suggest.h"
#include "cli/command.h"
#include "cli/fleet/fleet.h"
#include "cli/fleet/fleet_budgets.h"
#include "cli/terminal/console.h"

enum check_format { FORMAT_TEXT, FORMAT_JSON, FORMAT_JUNIT, FORMAT_MARKDOWN, FORMAT_NDJSON };

struct check_settings {
    struct budget_options budgets;
    enum check_format format;
    struct input_options input;
};

static const struct option options[] = {
    {OPTION("process", TEXT, struct check_settings, budgets.process), "NAME|PID",
     "judge only this process (the worst of all)"},
    {OPTION("heap", TEXT, struct check_settings, budgets.heap), "native|java|NAME",
     "look for leaks in, and compare, only this heap (all)", .suggestions = "native java"},
    {OPTION("dump", TEXT, struct check_settings, budgets.dump), "N|MARK",
     "measure sizes and instances at this dump: a number, first, last, a mark or a time (the "
     "peak)",
     .suggestions = "first last peak"},
    {OPTION("range", TEXT, struct check_settings, budgets.range), "A..B",
     "judge only this part; A and B are dumps, marks or times"},
    {OPTION("suggest", FLAG, struct check_settings, budgets.suggests), NULL,
     "judge nothing, but print budgets that fit this recording, as an @FILE"},
    {OPTION("format", CHOICE, struct check_settings, format), NULL,
     "how to print the result (text)",
     .choices = (const char *const[]){"text", "json", "junit", "markdown", "ndjson", NULL}},
    {0},
};

static enum exit_code judge(const struct check_settings *settings, const char *path,
                            struct error *err)
{
    struct buf out = {0};
    json_t *json = NULL;
    struct budget_outputs outputs = {
        .text = settings->format == FORMAT_TEXT ? &out : NULL,
        .junit = settings->format == FORMAT_JUNIT ? &out : NULL,
        .markdown = settings->format == FORMAT_MARKDOWN ? &out : NULL,
        .json = settings->format == FORMAT_JSON ? &json : NULL,
    };
    struct input input = {0};
    enum exit_code code = EXIT_DONE;
    bool streams = settings->format == FORMAT_NDJSON;
    if (streams || path_is_folder(path))
        code = fleet_judge(&settings->budgets, path, &settings->input, streams, &outputs, err);
    else if (input_open(&input, path, &settings->input, err))
        code = budgets_judge(&settings->budgets, &input, &outputs, err);
    input_close(&input);
    if (json)
        json_add_document(&out, json);
    /* The verdict is printed even when a file could not be written. */
    struct error printing = {0};
    if (!console_print(&out, &printing))
        error_copy(err, &printing);
    return code;
}

static void suggest(const struct check_settings *settings, const char *path, struct error *err)
{
    struct input input = {0};
    struct buf out = {0};
    if (budget_options_given(&settings->budgets) || settings->format != FORMAT_TEXT)
        error_set(err, ERROR_USAGE, "--suggest prints budgets as text, and takes none");
    else if (input_open(&input, path, &settings->input, err) &&
             budgets_suggest(&out, &settings->budgets, &input, err))
        console_print(&out, err);
    buf_destroy(&out);
    input_close(&input);
}

static enum exit_code run(void *context, const struct arguments *arguments, struct error *err)
{
    const struct check_settings *settings = context;
    if (!budget_options_check(&settings->budgets, err))
        return EXIT_DONE;
    if (settings->budgets.suggests) {
        suggest(settings, arguments->operands.at[0], err);
        return EXIT_DONE;
    }
    if (!budget_options_given(&settings->budgets)) {
        error_set(err, ERROR_USAGE, "there is no budget to check");
        error_advise(err, "Give at least one, such as --no-leaks or --max java=200MiB. --suggest "
                          "prints some that fit.");
        return EXIT_DONE;
    }
    return judge(settings, arguments->operands.at[0], err);
}

const struct command check_command = {
    .name = "check",
    .operands = "INPUT | DIR",
    .summary = "Pass or fail a recording against budgets",
    .details = "It exits with 0 if every budget holds, 1 if one is broken, and 5 if it cannot "
               "tell: the recording is empty or lost data, a heap was not recorded, a pattern "
               "matches nothing, or the baseline is of another kind of run. A low-memory kill or "
               "an OutOfMemoryError always fails.\n"
               "Sizes are the peak over whole dumps, in the worst lifetime of any process. Java "
               "sizes are reachable bytes. Budgets may be repeated, and kept in an @FILE.\n"
               "Given a folder, it judges each recording there alone, and gives the worst result.",
    .examples = "heaplapse check run.db --no-leaks --max java=200MiB\n"
                "heaplapse check run.db --max-instances 'com.example.*Activity=1' --dump last\n"
                "heaplapse check run.db --baseline main.db --max-increase 5% --format markdown",
    .min_operands = 1,
    .max_operands = 1,
    .groups =
        (const struct option_group[]){
            {"Budgets", budget_option_table, offsetof(struct check_settings, budgets)},
            {"Options", options, 0},
            {"Input", input_option_table, offsetof(struct check_settings, input)},
            {0}},
    .settings_size = sizeof(struct check_settings),
    .run = run,
};
