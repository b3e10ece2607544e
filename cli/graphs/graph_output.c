#include "cli/graphs/graph_output.h"

#include "base/out_file.h"
#include "base/text.h"
#include "cli/terminal/console.h"
#include "report/graph/caption.h"

#include <strings.h>
#include <unistd.h>

enum { DEFAULT_ROWS = 25 };

static const char *const directions[] = {"icicle", "flame", NULL};

const struct option graph_option_table[] = {
    {OPTION("output", TEXT, struct graph_options, output), "FILE",
     "where to write (standard output)", .letter = 'o', .writes = true},
    {OPTION("format", CHOICE, struct graph_options, format), NULL,
     "what to write (by the file's name, else svg; on a terminal, table)",
     .choices = graph_format_names},
    {OPTION("direction", CHOICE, struct graph_options, direction), NULL,
     "an SVG's root at the top, or at the bottom (icicle)", .choices = directions},
    {OPTION("top", NUMBER, struct graph_options, top), "N",
     "the rows of a table, or 0 for all (25)"},
    {0},
};

/* A name that says nothing gets SVG, but not one that promises something else. */
static bool choose_format(struct graph_options *options, struct error *err)
{
    static const char *const others[] = {".html",  ".htm", ".png", ".jpg", ".jpeg", ".gif",
                                         ".pdf",   ".csv", ".tsv", ".md",  ".db",   ".pftrace",
                                         ".hprof", ".pb",  ".gz",  ".zip"};
    options->format = graph_format_of_path(options->output);
    const char *ending = strrchr(text_base_name(options->output), '.');
    for (size_t i = 0; options->format == GRAPH_UNCHOSEN && ending && i < COUNT_OF(others); i++) {
        if (strcasecmp(ending, others[i]) == 0) {
            error_set(err, ERROR_USAGE, "a graph cannot be written as %s", ending);
            return error_advise(err, "End the name in .svg, which any browser opens, or give "
                                     "--format. 'heaplapse report' writes an HTML page.");
        }
    }
    return true;
}

bool graph_options_settle(struct graph_options *options, bool to_folder, struct error *err)
{
    if (options->output && strcmp(options->output, "-") == 0)
        options->output = NULL;
    if (to_folder && !options->output) {
        error_set(err, ERROR_USAGE, "--all writes a file for each dump");
        return error_advise(err, "Name a folder for them with -o DIR.");
    }
    bool to_terminal = !options->output && isatty(STDOUT_FILENO);
    if (to_terminal && options->format == GRAPH_PPROF) {
        error_set(err, ERROR_USAGE, "a pprof profile is not text, and cannot go to a terminal");
        return error_advise(err, "Name a file, as in -o heap.pb.gz.");
    }
    if (options->format == GRAPH_UNCHOSEN && options->output && !to_folder &&
        !choose_format(options, err))
        return false;
    if (options->format == GRAPH_UNCHOSEN && to_terminal)
        console_note("For the picture, add -o FILE.svg.");
    if (options->format == GRAPH_UNCHOSEN)
        options->format = to_terminal ? GRAPH_TABLE : GRAPH_SVG;
    if (options->format == GRAPH_TABLE) /* which is the same either way up */
        options->filter.inverted = false;
    return true;
}

bool graph_options_plan(const struct graph_options *options, struct frame_table *frames,
                        struct filter_plan *plan, struct error *err)
{
    bool ok = filter_plan_init(plan, &options->filter, frames, err);
    if (ok && plan->unmatched)
        console_warn("no frame matches '%s'", plan->unmatched);
    return ok;
}

struct graph graph_of_options(const struct graph_options *options, const struct graph_side *now,
                              const struct graph_side *base)
{
    return (struct graph){.now = *now,
                          .base = base ? *base : (struct graph_side){0},
                          .filter = &options->filter,
                          .direction = options->direction,
                          .rows = (size_t)amount_or(options->top, DEFAULT_ROWS)};
}

bool graph_save(const struct graph *graph, enum graph_format format, const char *path,
                struct error *err)
{
    struct out_file out;
    bool ok = out_file_open(&out, path, err) && graph_write(graph, format, &out.buf, err) &&
              out_file_commit(&out, err);
    out_file_destroy(&out);
    return ok;
}

static void tell_outcome(const struct graph *graph, const char *path)
{
    const struct tree *tree = graph->tree;
    if (!tree->is_diff && graph->now.source.span.is_range && tree->shrunk > 0)
        console_note("A range shows the stacks that grew. Others shrank by %s; 'heaplapse diff' "
                     "shows both.",
                     weight_label(graph_unit(graph), tree->shrunk).text);
    if (tree->nodes.count == 1)
        console_warn(tree->unfiltered ? "the filters left no stack"
                                      : "there are no stacks to show");
    if (path) {
        struct buf summary = {0};
        caption_add_summary(&summary, graph);
        console_note("Wrote %s: %s", path, buf_text(&summary));
        buf_destroy(&summary);
    }
}

static bool write_sides(const struct graph_options *options, struct frame_table *frames,
                        const struct graph_side *now, const struct graph_side *base,
                        struct error *err)
{
    struct filter_plan plan;
    struct tree tree = {0};
    struct graph graph = graph_of_options(options, now, base);
    graph.tree = &tree;
    bool ok = graph_options_plan(options, frames, &plan, err) &&
              tree_build(&tree, &plan, &now->source, base ? &base->source : NULL, err) &&
              (options->buffer ? graph_write(&graph, options->format, options->buffer, err)
                               : graph_save(&graph, options->format, options->output, err));
    if (ok && !options->buffer)
        tell_outcome(&graph, options->output);
    tree_destroy(&tree);
    filter_plan_destroy(&plan);
    return ok;
}

static bool is_difference(const struct graph_side *side)
{
    return side->source.history->samples && side->source.history->samples->is_difference;
}

bool graph_output(const struct graph_options *options, struct frame_table *frames,
                  const struct graph_side *now, const struct graph_side *base, struct error *err)
{
    if (base && (is_difference(now) || is_difference(base))) {
        error_set(err, ERROR_USAGE, "%s is a difference already",
                  (is_difference(now) ? now : base)->input);
        return error_advise(err, "Draw it with 'heaplapse flame'.");
    }
    if (!is_difference(now))
        return write_sides(options, frames, now, base, err);
    struct graph_side after = *now, before = *now;
    after.source.measure.sign = 1;
    before.source.measure.sign = -1;
    return write_sides(options, frames, &after, &before, err);
}
