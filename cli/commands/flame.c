#include "cli/command.h"
#include "cli/graphs/graph_output.h"
#include "cli/graphs/view.h"

struct flame_settings {
    struct view_options view;
    struct graph_options graph;
    struct input_options input;
    bool all;
};

static const struct option own_options[] = {
    {OPTION("all", FLAG, struct flame_settings, all), NULL,
     "a graph of each dump, or of each in --range, and an index page, in the folder -o"},
    {0},
};

static const struct option_group groups[] = {
    {"What to draw", view_option_table, offsetof(struct flame_settings, view)},
    {"Filters", filter_option_table, offsetof(struct flame_settings, graph.filter)},
    {"Output", graph_option_table, offsetof(struct flame_settings, graph)},
    {"Every dump", own_options, 0},
    {"Input", input_option_table, offsetof(struct flame_settings, input)},
    {0},
};

/* Makes the side's span run over the dumps that --all draws. */
static bool select_all(const struct view *view, const struct view_options *options,
                       struct graph_side *side, struct error *err)
{
    const struct heap *heap = view->choice.heap;
    if (view->choice.samples || options->thread)
        return error_set(err, ERROR_USAGE, "--all draws heap dumps, and not samples");
    if (options->dump || options->partial) {
        error_set(err, ERROR_USAGE, "--all draws every whole dump, and takes no %s",
                  options->dump ? "--dump" : "--partial");
        return error_advise(err, "For some dumps use --range, and for one leave out --all.");
    }
    *side = view_side(view, options);
    side->source.span = span_at(heap, (uint32_t)heap->dumps.count);
    return !options->range ||
           span_of_range(&view->catalog, heap, options->range, &side->source.span, err);
}

static enum exit_code run(void *data, const struct arguments *arguments, struct error *err)
{
    struct flame_settings *settings = data;
    struct frame_table frames = {0};
    struct view view = {0};
    struct graph_side side;
    bool ok = graph_options_settle(&settings->graph, settings->all, err) &&
              view_open(&view, arguments->operands.at[0], &settings->input, &settings->view.query,
                        NULL, err);
    if (settings->all)
        ok = ok && select_all(&view, &settings->view, &side, err) &&
             view_load(&view, &settings->view, &frames, err) &&
             graph_output_all(&settings->graph, &frames, &side, &arguments->files, err);
    else
        ok = ok && view_select(&view, &settings->view, &side, err) &&
             view_load(&view, &settings->view, &frames, err) &&
             graph_output(&settings->graph, &frames, &side, NULL, err);

    enum exit_code code = ok ? view_exit_code(&view, &side) : EXIT_DONE;
    view_close(&view);
    frame_table_destroy(&frames);
    return code;
}

const struct command flame_command = {
    .name = "flame",
    .operands = "INPUT",
    .summary = "Draw a heap as a flame graph",
    .details =
        "Draws one dump of one heap, or what changed in a range of dumps. INPUT is a trace or a "
        "database.\n"
        "The metric 'live' is what has not been freed; for Java it is what is reachable, along "
        "the shortest path from a root. 'allocated' counts freed memory too. 'retained' puts each "
        "Java object under the one that alone keeps it alive.\n"
        "A filter's REGEX is looked for in each frame's name and library. Filters can be repeated.",
    .examples = "heaplapse flame run.db -o heap.svg\n"
                "heaplapse flame run.db --heap java --metric retained -o java.svg\n"
                "heaplapse flame run.db --dump peak --format table\n"
                "heaplapse flame run.db --range 2..5 --metric allocated -o churn.pb.gz\n"
                "heaplapse flame run.db --all -o dumps",
    .min_operands = 1,
    .max_operands = 1,
    .groups = groups,
    .settings_size = sizeof(struct flame_settings),
    .run = run,
};
