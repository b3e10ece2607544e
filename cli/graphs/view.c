#include "cli/graphs/view.h"

#include "analysis/history_load.h"
#include "cli/terminal/console.h"

#include <inttypes.h>

static void tell_choice(const struct view *view)
{
    const struct sample_type *samples = view->choice.samples;
    struct buf title = {0};
    if (samples)
        sample_type_add_title(&title, samples);
    else
        heap_add_title(&title, view->choice.heap);
    console_note("Showing the %s. %s has others: choose with %s.", buf_text(&title),
                 view->input.name, samples ? "--metric" : "--heap or --process");
    buf_destroy(&title);
}

bool view_open(struct view *view, const char *path, const struct input_options *names,
               const struct heap_query *query, const struct heap *like, struct error *err)
{
    *view = (struct view){0};
    if (!input_open(&view->input, path, names, err) ||
        !catalog_load(&view->catalog, view->input.db, err))
        return false;

    struct heap_query alike = {like ? like->process : NULL, query->heap, query->metric};
    struct error none_alike = {0};
    if ((query->process || !like ||
         !heap_choose(&view->catalog, &alike, &view->choice, &none_alike)) &&
        !heap_choose(&view->catalog, query, &view->choice, err))
        return error_prefix(err, "%s", view->input.name);
    if (view->choice.had_others)
        tell_choice(view);
    return true;
}

static bool find_span(const struct view *view, const struct view_options *options,
                      struct span *span, struct error *err)
{
    const struct heap *heap = view->choice.heap;
    if (options->dump && options->range)
        return error_set(err, ERROR_USAGE, "give a dump or a range, not both");
    if (view->choice.samples)
        return span_of_samples(&view->catalog, &view->choice, options->dump, options->range, span,
                               err);
    if (options->thread) {
        error_set(err, ERROR_USAGE, "heap dumps do not tell threads apart");
        return error_advise(err, "--thread is for CPU samples, with --metric samples.");
    }
    return options->range ? span_of_range(&view->catalog, heap, options->range, span, err)
                          : span_of_dump(&view->catalog, heap, options->dump, span, err);
}

static bool check_whole(const struct heap *heap, struct span span, bool allow_partial,
                        struct error *err)
{
    if (span_is_whole(heap, span))
        return true;
    uint32_t partial = heap->dumps.at[span.to - 1].whole ? span.from : span.to;
    if (allow_partial) {
        console_warn("dump %" PRIu32 " is partial: an unknown part of the heap is missing",
                     partial);
        return true;
    }
    error_set(err, ERROR_NO_DATA, "dump %" PRIu32 " is partial, and would look like a smaller heap",
              partial);
    return error_advise(err, "'heaplapse info' says what was lost and which dumps are whole. "
                             "--partial draws what there is.");
}

struct graph_side view_side(const struct view *view, const struct view_options *options)
{
    struct measure measure = {view->choice.metric, options->count};
    return (struct graph_side){
        view->input.name, &view->catalog, {&view->history, .measure = measure}, view->input.db};
}

bool view_select(const struct view *view, const struct view_options *options,
                 struct graph_side *side, struct error *err)
{
    const struct heap *heap = view->choice.heap;
    *side = view_side(view, options);
    struct span *span = &side->source.span;
    if (!find_span(view, options, span, err) || !check_whole(heap, *span, options->partial, err))
        return false;
    bool means_last = !options->range && (!options->dump || strcmp(options->dump, "last") == 0);
    if (means_last && !view->choice.samples && span->to < heap->dumps.count)
        console_note("Showing dump %" PRIu32 " of %zu, the last whole one.", span->to,
                     heap->dumps.count);
    return true;
}

bool view_load(struct view *view, const struct view_options *options, struct frame_table *frames,
               struct error *err)
{
    struct history_query query = {view->choice.heap, view->choice.metric, options->query.process,
                                  options->thread, view->choice.samples};
    return history_load(&view->history, view->input.db, &query, frames, err);
}

void view_close(struct view *view)
{
    history_destroy(&view->history);
    catalog_destroy(&view->catalog);
    input_close(&view->input);
}

enum exit_code view_exit_code(const struct view *view, const struct graph_side *side)
{
    return span_is_whole(view->choice.heap, side->source.span) ? input_exit_code(&view->input)
                                                               : EXIT_INCONCLUSIVE;
}
