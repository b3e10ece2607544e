#include "cli/command.h"
#include "cli/workflow/graph_output.h"
#include "cli/workflow/view.h"

struct settings {
    struct view_options view, base_view;
    struct graph_options graph;
    struct input_options input, base_input;
};

static const struct option base_options[] = {
    {OPTION("base-dump", TEXT, struct settings, base_view.dump), "DUMP",
     "the dump to compare with (first; with two inputs, the same as --dump)",
     .suggestions = "first last peak"},
    {OPTION("base-range", TEXT, struct settings, base_view.range), "A..B",
     "the range to compare with (with two inputs, the same as --range)"},
    {OPTION("base-process", TEXT, struct settings, base_view.query.process), "NAME|PID",
     "the process to compare with (one of the same name)"},
    {OPTION("base-symbols", LIST, struct settings, base_input.symbols), "DIR",
     "--symbols for the base, if it is another build"},
    {OPTION("base-mapping", LIST, struct settings, base_input.mappings), "FILE",
     "--mapping for the base, if it is another build"},
    {0},
};

static const struct option_group groups[] = {
    {"What to compare", view_option_table, offsetof(struct settings, view)},
    {"What to compare it with", base_options, 0},
    {"Filters", filter_option_table, offsetof(struct settings, graph.filter)},
    {"Output", graph_option_table, offsetof(struct settings, graph)},
    {"Input", input_option_table, offsetof(struct settings, input)},
    {0},
};

struct comparison {
    struct frame_table frames;
    struct view view, other; /* `other` stays closed if the base is in the same history */
    struct graph_side now, base;
};

/* The options for the base: its own, and otherwise those of the other side. */
static struct view_options base_view_options(const struct settings *settings,
                                             const struct view *view)
{
    const struct view_options *own = &settings->base_view;
    const struct heap *heap = view->choice.heap;
    bool has_dumps = heap->kind != HEAP_SAMPLES;
    struct view_options options = settings->view;
    if (own->dump || own->range) {
        options.dump = own->dump;
        options.range = own->range;
    }
    if (own->query.process || has_dumps)
        options.query.process = own->query.process;
    options.query.heap = has_dumps ? heap->name : options.query.heap;
    options.query.metric = has_dumps ? metric_name(view->choice.metric) : heap->name;
    return options;
}

static bool select_other_base(struct comparison *comparison, const struct settings *settings,
                              const char *path, struct error *err)
{
    struct input_options names = settings->base_input;
    if (names.symbols.count == 0)
        names.symbols = settings->input.symbols;
    if (names.mappings.count == 0)
        names.mappings = settings->input.mappings;

    struct view *other = &comparison->other;
    const struct heap *heap = comparison->view.choice.heap;
    struct view_options options = base_view_options(settings, &comparison->view);
    if (!view_open(other, path, &names, &options.query, heap, err))
        return false;
    if (strcmp(other->choice.heap->unit, heap->unit) != 0 && !options.count)
        return error_set(err, ERROR_USAGE, "cannot compare %s with %s", other->choice.heap->unit,
                         heap->unit);
    return view_select(other, &options, &comparison->base, err) &&
           view_load(other, &options, &comparison->frames, err);
}

/* With no base named, it is the first dump, or the start of the range. */
static bool select_own_base(struct comparison *comparison, const struct settings *settings,
                            struct error *err)
{
    const struct heap *heap = comparison->view.choice.heap;
    struct view_options options = base_view_options(settings, &comparison->view);
    struct span *span = &comparison->now.source.span;
    if (settings->base_view.dump || settings->base_view.range)
        return view_select(&comparison->view, &options, &comparison->base, err);
    if (heap->kind == HEAP_SAMPLES || (heap->dumps.count == 1 && !span->is_range)) {
        error_set(err, ERROR_USAGE, "there is nothing to compare %s with",
                  heap->kind == HEAP_SAMPLES ? "the samples" : "the only dump");
        return error_advise(err, "Name a second input%s.",
                            heap->has_times ? ", or a --base-range" : "");
    }
    if (!span->is_range) {
        options.dump = "first";
        return view_select(&comparison->view, &options, &comparison->base, err);
    }
    comparison->base = comparison->now;
    comparison->base.source.span = (struct span){.to = span->from, .to_ts = span->from_ts};
    *span = span_at(heap, span->to);
    return true;
}

static enum exit_code run(void *data, const struct arguments *arguments, struct error *err)
{
    struct settings *settings = data;
    const text_vec *inputs = &arguments->operands;
    bool has_other = inputs->count > 1 || settings->base_view.query.process ||
                     settings->base_input.symbols.count || settings->base_input.mappings.count;
    struct comparison comparison = {0};
    struct view *view = &comparison.view;
    bool ok =
        graph_options_settle(&settings->graph, false, inputs, err) &&
        view_open(view, vec_last(inputs), &settings->input, &settings->view.query, NULL, err) &&
        view_select(view, &settings->view, &comparison.now, err) &&
        (has_other ? select_other_base(&comparison, settings, inputs->at[0], err)
                   : select_own_base(&comparison, settings, err)) &&
        view_load(view, &settings->view, &comparison.frames, err) &&
        graph_output(&settings->graph, &comparison.frames, &comparison.now, &comparison.base, err);

    enum exit_code code = EXIT_DONE;
    if (ok)
        code =
            exit_code_worse(view_exit_code(view, &comparison.now),
                            view_exit_code(has_other ? &comparison.other : view, &comparison.base));
    view_close(&comparison.other);
    view_close(view);
    frame_table_destroy(&comparison.frames);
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
    .settings_size = sizeof(struct settings),
    .run = run,
};
