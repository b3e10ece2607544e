#include "cli/command.h"
#include "cli/graphs/comparison.h"
#include "cli/graphs/graph_output.h"

struct diff_settings {
    struct comparison_options sides;
    struct graph_options graph;
};

static const struct option base_options[] = {
    {OPTION("base-dump", TEXT, struct comparison_options, base_view.dump), "DUMP",
     "the dump to compare with (first; with two inputs, the same as --dump)",
     .suggestions = "first last peak"},
    {OPTION("base-range", TEXT, struct comparison_options, base_view.range), "A..B",
     "the range to compare with (with two inputs, the same as --range)"},
    {OPTION("base-process", TEXT, struct comparison_options, base_view.query.process), "NAME|PID",
     "the process to compare with (one of the same name)"},
    {OPTION("base-symbols", LIST, struct comparison_options, base_input.symbols), "DIR",
     "--symbols for the base, if it is another build"},
    {OPTION("base-mapping", LIST, struct comparison_options, base_input.mappings), "FILE",
     "--mapping for the base, if it is another build"},
    {0},
};

static const struct option_group groups[] = {
    {"What to compare", view_option_table, offsetof(struct diff_settings, sides.view)},
    {"What to compare it with", base_options, offsetof(struct diff_settings, sides)},
    {"Filters", filter_option_table, offsetof(struct diff_settings, graph.filter)},
    {"Output", graph_option_table, offsetof(struct diff_settings, graph)},
    {"Input", input_option_table, offsetof(struct diff_settings, sides.input)},
    {0},
};

static enum exit_code run(void *data, const struct arguments *arguments, struct error *err)
{
    struct diff_settings *settings = data;
    const text_vec *inputs = &arguments->operands;
    const char *base = inputs->count > 1 ? inputs->at[0] : NULL;
    struct comparison comparison = {0};
    bool ok =
        graph_options_settle(&settings->graph, false, err) &&
        comparison_open(&comparison, &settings->sides, base, vec_last(inputs), err) &&
        graph_output(&settings->graph, &comparison.frames, &comparison.now, &comparison.base, err);
    enum exit_code code = ok ? comparison_exit_code(&comparison) : EXIT_DONE;
    comparison_close(&comparison);
    return code;
}

const struct command diff_command = {
    .name = "diff",
    .operands = "[BASE] INPUT",
    .summary = "Show what changed between two dumps, ranges or recordings",
    .details =
        "With one input it compares the last dump with the first, or the two ends of --range. "
        "With two it compares their last dumps. The older one, the base, comes first.\n"
        "Stacks are matched by name, so different builds compare. In an SVG growth is red and "
        "shrinkage blue, and a stack that vanished keeps its old width.",
    .examples =
        "heaplapse diff run.db -o growth.svg\n"
        "heaplapse diff run.db --base-dump 2 --dump peak --format table\n"
        "heaplapse diff run.db --metric allocated --base-range 1..3 --range 3..5 -o churn.svg\n"
        "heaplapse diff before.db run.db --heap java --format table",
    .min_operands = 1,
    .max_operands = 2,
    .groups = groups,
    .settings_size = sizeof(struct diff_settings),
    .run = run,
};
