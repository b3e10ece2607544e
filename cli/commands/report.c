#include "analysis/budgets/runs.h"
#include "base/out_file.h"
#include "base/text.h"
#include "cli/command.h"
#include "cli/files/own_files.h"
#include "cli/input/input.h"
#include "cli/terminal/console.h"
#include "report/page/page.h"

struct report_settings {
    const char *output, *baseline;
    struct page_options page;
    struct input_options input, base_input;
};

static const struct option options[] = {
    {OPTION("output", TEXT, struct report_settings, output), "FILE",
     "where to write, or - for standard output (INPUT's name with .html)", .letter = 'o',
     .writes = true},
    {OPTION("baseline", TEXT, struct report_settings, baseline), "FILE",
     "lead with what changed since this recording"},
    {OPTION("base-symbols", LIST, struct report_settings, base_input.symbols), "DIR",
     "--symbols for the baseline"},
    {OPTION("base-mapping", LIST, struct report_settings, base_input.mappings), "FILE",
     "--mapping for the baseline"},
    {OPTION("source", LIST, struct report_settings, page.source_folders), "DIR",
     "show the lines around each allocation site, from files under DIR"},
    {0},
};

/* To free, or NULL. */
static char *choose_output(const char *given, const struct arguments *arguments, struct error *err)
{
    const char *input = arguments->operands.at[0];
    if (given)
        return mem_copy_text(given, err);
    if (strcmp(input, "-") == 0) {
        error_set(err, ERROR_USAGE, "a report of standard input needs a name");
        error_advise(err, "Add -o FILE.html.");
        return NULL;
    }
    const char *dot = strrchr(text_base_name(input), '.');
    int stem = (int)(dot ? (size_t)(dot - input) : strlen(input));
    char *path = mem_format(err, "%.*s.html", stem, input);
    if (path && named_files_check(&arguments->files, (struct named_file){path, NULL, true}, err) &&
        own_file_may_replace(path, OWN_REPORT, err))
        return path;
    free(path);
    return NULL;
}

static void tell(const struct page_options *page, const struct page_outcome *outcome,
                 const char *path)
{
    if (outcome->heap_count == 0)
        console_warn("%s has no heap dumps and no samples, so the report has no flame graph",
                     page->input);
    else if (page->source_folders.count > 0 && outcome->named_files == 0)
        console_warn("no frame has a source line, so --source shows nothing. Add --symbols DIR, "
                     "with the unstripped libraries.");
    else if (page->source_folders.count > 0 && outcome->found_files == 0)
        console_warn("none of the source files that frames name is under --source");
    if (strcmp(path, "-") != 0)
        console_note("Wrote %s", path);
}

/* Whether the input is a history, well or badly as that may have gone. */
static bool report_history(const char *path, const char *output, struct error *err)
{
    sqlite3 *history = runs_open(path, err);
    struct out_file out = {0};
    if (history && out_file_open(&out, output, err) &&
        page_write_history(&out.buf, history, text_base_name(path), err) &&
        out_file_commit(&out, err) && strcmp(output, "-") != 0)
        console_note("Wrote %s", output);
    out_file_destroy(&out);
    sqlite3_close(history);
    return history || error_is_set(err);
}

static enum exit_code run(void *raw_settings, const struct arguments *arguments, struct error *err)
{
    struct report_settings *settings = raw_settings;
    const char *path = arguments->operands.at[0];
    char *output = choose_output(settings->output, arguments, err);
    if (!output || report_history(path, output, err)) {
        free(output);
        return EXIT_DONE;
    }

    struct input input, base = {0};
    struct page_outcome outcome = {0};
    bool ok =
        input_open(&input, path, &settings->input, err) &&
        (!settings->baseline || input_open(&base, settings->baseline, &settings->base_input, err));
    if (ok) {
        settings->page.baseline = base.db;
        settings->page.baseline_input = base.db ? text_base_name(base.name) : NULL;
        settings->page.input = text_base_name(input.name);
        struct out_file out;
        ok = out_file_open(&out, output, err) &&
             page_write(&out.buf, input.db, &settings->page, &outcome, err) &&
             out_file_commit(&out, err);
        out_file_destroy(&out);
    }
    if (ok)
        tell(&settings->page, &outcome, output);
    enum exit_code code = outcome.heap_count > 0 ? input_exit_code(&input) : EXIT_INCONCLUSIVE;
    code = exit_code_worse(code, input_exit_code(&base));
    input_close(&base);
    input_close(&input);
    free(output);
    return code;
}

const struct command report_command = {
    .name = "report",
    .operands = "INPUT",
    .summary = "Write one offline HTML page for the whole recording",
    .details = "The page has a timeline of RSS and every heap, the suspects, and a flame graph of "
               "any dump, range or difference, with search and filters. It needs no network and no "
               "other file, so it can be mailed or kept as a CI artifact.\n"
               "It holds function and class names, and with --source some lines of your code.\n"
               "Given a --history file of 'check', it draws its figures over the builds.",
    .examples = "heaplapse report run.db -o run.html\n"
                "heaplapse report run.db --baseline main.db\n"
                "heaplapse report run.pftrace --symbols build/intermediates --source app/src",
    .min_operands = 1,
    .max_operands = 1,
    .groups =
        (const struct option_group[]){
            {"Output", options, 0},
            {"Input", input_option_table, offsetof(struct report_settings, input)},
            {0},
        },
    .settings_size = sizeof(struct report_settings),
    .run = run,
};
