#include "report/owners/top.h"
#include "cli/command.h"
#include "cli/fleet/survey.h"
#include "cli/input/input.h"
#include "cli/options/view_options.h"
#include "cli/terminal/console.h"
#include "cli/terminal/problems.h"

enum { DEFAULT_TOP = 12, OWNERS_OF_EACH_RECORDING = 200 };

struct top_settings {
    struct top_query query;
    struct amount top;
    enum survey_format format;
    struct input_options input;
};

static const struct option options[] = {
    {OPTION("dump", TEXT, struct top_settings, query.dump), "N|MARK",
     "a number, first, last, peak, a mark or a time (last)", .suggestions = "first last peak"},
    {OPTION("group", CHOICE, struct top_settings, query.group), NULL,
     "add the owners up by where they come from",
     .choices = (const char *const[]){"", "package", "library", NULL}},
    {OPTION("top", NUMBER, struct top_settings, top), "N",
     "how many rows of each table the text shows; 0 for all (12)"},
    {OPTION("format", CHOICE, struct top_settings, format), NULL, "how to print the result (text)",
     .choices = survey_format_names},
    {0},
};

static size_t row_limit(const struct top_settings *settings)
{
    int64_t limit = amount_or(settings->top, DEFAULT_TOP);
    return limit ? (size_t)limit : SIZE_MAX;
}

static bool print_top(const void *context, const struct input *input, const struct catalog *catalog,
                      struct error *err)
{
    const struct top_settings *settings = context;
    struct top top;
    if (top_find(&top, input->db, catalog, &settings->query, err) && top_find_waste(&top, err)) {
        struct buf out = {0};
        if (top.had_other_processes)
            console_note("Several processes have dumps. Showing pid %lld; --process picks another.",
                         (long long)top.dumps.at[0].heap->pid);
        if (settings->format == SURVEY_JSON)
            json_add_document(&out, top_json(&top));
        else
            top_write_text(&out, &top, catalog, row_limit(settings));
        if (console_print(&out, err))
            problem_print_java_omissions(input->db, err);
    }
    top_destroy(&top);
    return !error_is_set(err);
}

static json_t *owner_rows(const void *context, sqlite3 *db, struct error *err)
{
    const struct top_settings *settings = context;
    struct catalog catalog;
    struct top top = {0};
    json_t *rows = NULL;
    if (catalog_load(&catalog, db, err) && top_find(&top, db, &catalog, &settings->query, err))
        rows = top_rows_json(&top, settings->format == SURVEY_NDJSON ? SIZE_MAX
                                                                     : OWNERS_OF_EACH_RECORDING);
    if (err->kind == ERROR_USAGE) /* as when this one lacks the heap or the dump */
        err->kind = ERROR_NO_DATA;
    top_destroy(&top);
    catalog_destroy(&catalog);
    return rows;
}

static enum exit_code run(void *context, const struct arguments *arguments, struct error *err)
{
    const struct top_settings *settings = context;
    struct survey survey = {owner_rows, print_top,        settings,
                            "owners",   settings->format, row_limit(settings)};
    return survey_run(&survey, arguments->operands.at[0], &settings->input, err);
}

const struct command top_command = {
    .name = "top",
    .operands = "INPUT | DIR",
    .summary = "Show what is big, and who owns it",
    .details =
        "Each byte of a Java heap is charged once, to the nearest field or class of the app's or "
        "of a library's that retains it; and each native byte to the innermost function of the "
        "app's. So the rows add up to the heap.\n"
        "It also lists waste: collections that are mostly empty and, in an HPROF file, equal "
        "strings, arrays and bitmaps.\n"
        "Given a folder, it groups the owners of all recordings there.",
    .examples = "heaplapse top run.db\n"
                "heaplapse top app.hprof --group package\n"
                "heaplapse top run.db --dump peak --format json",
    .min_operands = 1,
    .max_operands = 1,
    .groups =
        (const struct option_group[]){
            {"Options", options, 0},
            {"Heaps (all of one process by default)", heap_option_table,
             offsetof(struct top_settings, query.heaps)},
            {"Input", input_option_table, offsetof(struct top_settings, input)},
            {0}},
    .settings_size = sizeof(struct top_settings),
    .run = run,
};
