#include "cli/graphs/comparison.h"

#include "cli/terminal/console.h"

#include <inttypes.h>

/* The options for the base: its own, and otherwise those of the other side. */
static struct view_options base_view_options(const struct comparison_options *given,
                                             const struct view *view)
{
    const struct view_options *own = &given->base_view;
    bool has_dumps = !view->choice.samples;
    struct view_options options = given->view;
    if (own->dump || own->range) {
        options.dump = own->dump;
        options.range = own->range;
    }
    if (own->query.process || has_dumps)
        options.query.process = own->query.process;
    options.query.heap = has_dumps ? view->choice.heap->name : options.query.heap;
    options.query.metric =
        has_dumps ? metric_name(view->choice.metric) : view->choice.samples->name;
    return options;
}

static const char *view_unit(const struct view *view)
{
    return view->choice.samples ? view->choice.samples->unit : "bytes";
}

static bool select_other_base(struct comparison *comparison, const struct comparison_options *given,
                              const char *path, struct error *err)
{
    struct input_options names = given->base_input;
    if (names.symbols.count == 0)
        names.symbols = given->input.symbols;
    if (names.mappings.count == 0)
        names.mappings = given->input.mappings;

    struct view *other = &comparison->other;
    const struct view *view = &comparison->view;
    struct view_options options = base_view_options(given, view);
    if (!view_open(other, path, &names, &options.query,
                   view->choice.samples ? NULL : view->choice.heap, err))
        return false;
    if (strcmp(view_unit(other), view_unit(view)) != 0 && !options.count)
        return error_set(err, ERROR_USAGE, "cannot compare %s with %s", view_unit(other),
                         view_unit(view));
    return view_select(other, &options, &comparison->base, err) &&
           view_load(other, &options, &comparison->frames, err);
}

/* With no base named, it is the first dump, or the start of the range. */
static bool select_own_base(struct comparison *comparison, const struct comparison_options *given,
                            struct error *err)
{
    const struct heap *heap = comparison->view.choice.heap;
    struct view_options options = base_view_options(given, &comparison->view);
    struct span *span = &comparison->now.source.span;
    if (given->base_view.dump || given->base_view.range)
        return view_select(&comparison->view, &options, &comparison->base, err);
    const struct sample_type *samples = comparison->view.choice.samples;
    if (samples || (heap->dumps.count == 1 && !span->is_range)) {
        error_set(err, ERROR_USAGE, "there is nothing to compare %s with",
                  samples ? "the samples" : "the only dump");
        return error_advise(err, "Name a second input%s.",
                            samples && samples->has_times ? ", or a --base-range" : "");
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

/* What grew in a range cannot be set against a whole heap, so its last dump stands for it. */
static void match_kinds(struct comparison *comparison)
{
    struct span *now = &comparison->now.source.span, *base = &comparison->base.source.span;
    if (comparison->view.choice.samples || now->is_range == base->is_range)
        return;
    struct span *range = now->is_range ? now : base;
    *range = (struct span){.to = range->to, .to_ts = range->to_ts};
    console_note("The other side is one dump, so the range stands for its last, dump %" PRIu32 ".",
                 range->to);
}

bool comparison_open(struct comparison *comparison, const struct comparison_options *given,
                     const char *base_path, const char *path, struct error *err)
{
    *comparison = (struct comparison){0};
    bool has_other = base_path || given->base_view.query.process ||
                     given->base_input.symbols.count || given->base_input.mappings.count;
    struct view *view = &comparison->view;
    bool ok = view_open(view, path, &given->input, &given->view.query, NULL, err) &&
              view_select(view, &given->view, &comparison->now, err) &&
              (has_other ? select_other_base(comparison, given, base_path ? base_path : path, err)
                         : select_own_base(comparison, given, err)) &&
              view_load(view, &given->view, &comparison->frames, err);
    if (ok)
        match_kinds(comparison);
    return ok;
}

void comparison_close(struct comparison *comparison)
{
    view_close(&comparison->other);
    view_close(&comparison->view);
    frame_table_destroy(&comparison->frames);
}

enum exit_code comparison_exit_code(const struct comparison *comparison)
{
    const struct view *view = &comparison->view, *other = &comparison->other;
    return exit_code_worse(view_exit_code(view, &comparison->now),
                           view_exit_code(other->input.db ? other : view, &comparison->base));
}
