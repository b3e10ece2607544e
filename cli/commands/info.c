#include "cli/command.h"
#include "cli/input/input.h"
#include "cli/terminal/console.h"
#include "report/overview.h"
#include "report/owners/owners.h"

struct info_settings {
    enum { FORMAT_TEXT, FORMAT_JSON } format;
    bool all_dumps;
    struct input_options input;
};

static const struct option options[] = {
    {OPTION("format", CHOICE, struct info_settings, format), NULL, "how to print it (text)",
     .choices = (const char *const[]){"text", "json", NULL}},
    {OPTION("all-dumps", FLAG, struct info_settings, all_dumps), NULL,
     "list every dump of a long series, as JSON always does"},
    {0},
};

static enum exit_code run(void *context, const struct arguments *arguments, struct error *err)
{
    struct info_settings *settings = context;
    settings->input.hide_problems = settings->input.hide_names = settings->format == FORMAT_TEXT;
    struct input input;
    struct overview overview = {0};
    struct shortages shortages = {0};
    if (input_open(&input, arguments->operands.at[0], &settings->input, err) &&
        overview_load(&overview, input.db, err) &&
        shortages_load(&shortages, input.db, &overview.catalog, NULL, err)) {
        struct buf out = {0};
        if (settings->format == FORMAT_JSON) {
            json_add_document(&out, json_with(overview_to_json(&overview), "out_of_memory",
                                              shortages_json(&shortages)));
        } else {
            shortages_write_text(&out, &shortages);
            overview_write_text(&out, &overview, input.name, settings->all_dumps);
        }
        console_print(&out, err);
    }
    shortages_destroy(&shortages);
    overview_destroy(&overview);
    input_close(&input);
    return input_exit_code(&input);
}

const struct command info_command = {
    .name = "info",
    .operands = "INPUT",
    .summary = "Show the processes, heaps and dumps, and whether the data is whole",
    .details = "INPUT is a database or a trace, or - for a trace on standard input. Times count "
               "from the start of the recording.\n"
               "It exits with 5 if heap data was lost, and says why.",
    .examples = "heaplapse info run.pftrace\n"
                "heaplapse info run.db --format json",
    .min_operands = 1,
    .max_operands = 1,
    .groups = (const struct option_group[]){{"Options", options, 0},
                                            {"Input", input_option_table,
                                             offsetof(struct info_settings, input)},
                                            {0}},
    .settings_size = sizeof(struct info_settings),
    .run = run,
};
