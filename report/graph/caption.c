#include "report/graph/caption.h"

#include "base/text.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>

enum unit unit_of_name(const char *name)
{
    if (strcmp(name, "count") == 0)
        return UNIT_COUNT;
    if (strcmp(name, "bytes") == 0)
        return UNIT_BYTES;
    if (strcmp(name, "microseconds") == 0)
        return UNIT_MICROSECONDS;
    return strcmp(name, "nanoseconds") == 0 ? UNIT_NANOSECONDS : UNIT_OTHER;
}

enum unit graph_unit(const struct graph *graph)
{
    const struct tree_source *source = &graph->now.source;
    return source->measure.count ? UNIT_COUNT : unit_of_name(history_unit(source->history));
}

struct label weight_label(enum unit unit, int64_t weight)
{
    if (unit == UNIT_BYTES)
        return size_label(weight);
    if (unit == UNIT_MICROSECONDS)
        return duration_label(MAX_OF(MIN_OF(weight, INT64_MAX / 1000), -INT64_MAX / 1000) * 1000);
    return unit == UNIT_NANOSECONDS ? duration_label(weight) : count_label(weight);
}

struct label weight_change_label(enum unit unit, int64_t change)
{
    struct label label;
    snprintf(label.text, sizeof label.text, "%s%s", change > 0 ? "+" : "",
             weight_label(unit, change).text);
    return label;
}

struct label share_label(int64_t part, int64_t whole)
{
    struct label label;
    snprintf(label.text, sizeof label.text, "%.1f%%",
             whole ? 100.0 * (double)part / (double)whole : 0);
    return label;
}

void caption_add_title(struct buf *out, const struct graph *graph)
{
    const struct heap *heap = graph->now.source.history->heap;
    size_t start = out->size;
    if (heap)
        heap_add_title(out, heap);
    else
        sample_type_add_title(out, graph->now.source.history->samples);
    if ((!heap || strcmp(heap->name, "native") == 0) && !out->failed)
        out->data[start] = (char)toupper(out->data[start]);
}

/* What follows a total: " live", " objects retained". */
static void add_meaning(struct buf *out, const struct graph *graph, int64_t total)
{
    const struct tree_source *source = &graph->now.source;
    const struct heap *heap = source->history->heap;
    const struct sample_type *samples = source->history->samples;
    if (samples && graph_unit(graph) == UNIT_OTHER)
        buf_printf(out, " %s", samples->unit);
    else if (source->measure.count || (samples && strcmp(samples->name, "samples") == 0))
        buf_printf(out, " %s%s", !samples && heap->kind == HEAP_JAVA ? "object" : "sample",
                   plural(llabs(total)));
    else if (samples && graph_unit(graph) == UNIT_COUNT)
        buf_printf(out, " %s", samples->name);
    if (!samples)
        buf_printf(out, " %s%s", metric_name(source->measure.metric),
                   heap->kind == HEAP_PEAK ? " at the peak" : "");
}

/* "33.6 MiB live", or for a diff "+12.5 MiB live, from 21.1 MiB to 33.6 MiB". */
static void add_total(struct buf *out, const struct graph *graph)
{
    const struct tree *tree = graph->tree;
    int64_t now = tree->nodes.at[0].now.total, base = tree->nodes.at[0].base.total;
    enum unit unit = graph_unit(graph);
    bool is_part = !tree->is_diff && now != tree->unfiltered;
    buf_add_text(out, (tree->is_diff ? weight_change_label : weight_label)(unit, now - base).text);
    if (is_part)
        buf_printf(out, " of %s", weight_label(unit, tree->unfiltered).text);
    add_meaning(out, graph, is_part ? tree->unfiltered : now - base);
    if (tree->is_diff)
        buf_printf(out, ", from %s to %s", weight_label(unit, base).text,
                   weight_label(unit, now).text);
}

/* The net change comes first, since only a part of it is drawn. */
static void add_range_total(struct buf *out, const struct graph *graph)
{
    const struct tree *tree = graph->tree;
    int64_t grown = tree->nodes.at[0].now.total, base_grown = tree->nodes.at[0].base.total;
    enum unit unit = graph_unit(graph);
    buf_add_text(out, weight_change_label(unit, grown - tree->shrunk).text);
    add_meaning(out, graph, grown - tree->shrunk);
    if (tree->is_diff)
        buf_printf(out, ", against %s",
                   weight_change_label(unit, base_grown - tree->base_shrunk).text);
    if (tree->is_diff && tree->shrunk + tree->base_shrunk > 0)
        buf_printf(out, " (only what grew is drawn: %s against %s)", weight_label(unit, grown).text,
                   weight_label(unit, base_grown).text);
    else if (tree->shrunk > 0)
        buf_printf(out, " (%s grew and is drawn, %s shrank)", weight_label(unit, grown).text,
                   weight_label(unit, tree->shrunk).text);
}

/* A file that is a difference may hold only the changes, and so tell nothing of the two totals. */
static void add_difference_total(struct buf *out, const struct graph *graph)
{
    int64_t grown = 0, shrunk = 0;
    for (size_t i = 0; i < graph->tree->nodes.count; i++) {
        const struct tree_node *node = &graph->tree->nodes.at[i];
        grown += MAX_OF(node->now.self - node->base.self, 0);
        shrunk += MAX_OF(node->base.self - node->now.self, 0);
    }
    enum unit unit = graph_unit(graph);
    buf_add_text(out, weight_change_label(unit, grown - shrunk).text);
    add_meaning(out, graph, grown - shrunk);
    buf_printf(out, " (%s grew, %s shrank)", weight_label(unit, grown).text,
               weight_label(unit, shrunk).text);
}

/* `other` is the input of the other side. Folders are named only to tell the two apart. */
static void add_side(struct buf *out, const struct graph_side *side, const char *other)
{
    const char *name = text_base_name(side->input);
    if (strcmp(side->input, other) != 0)
        buf_printf(out, "%s, ", strcmp(name, text_base_name(other)) == 0 ? side->input : name);
    span_add_title(out, side->catalog, side->source.history->heap, side->source.span);
}

/* "dump 21 of 21, at 40 s", with the base's too for a diff. */
static void add_span(struct buf *out, const struct graph *graph)
{
    if (graph->tree->is_diff && !graph->now.source.measure.sign) {
        add_side(out, &graph->base, graph->now.input);
        buf_add_text(out, " → ");
    }
    add_side(out, &graph->now, (graph->tree->is_diff ? graph->base : graph->now).input);
}

static void add_flag(struct buf *out, const char *flag, const char *value)
{
    if (value) {
        buf_printf(out, " --%s ", flag);
        text_add_shell_word(out, value);
    }
}

static void add_patterns(struct buf *out, const char *flag, const text_vec *patterns)
{
    for (size_t i = 0; i < patterns->count; i++)
        add_flag(out, flag, patterns->at[i]);
}

void caption_add_filters(struct buf *out, const struct graph *graph)
{
    const struct filter *filter = graph->filter;
    struct buf flags = {0};
    add_flag(&flags, "process", graph->now.source.history->process);
    add_flag(&flags, "thread", graph->now.source.history->thread);
    add_patterns(&flags, "focus", &filter->focus);
    add_patterns(&flags, "ignore", &filter->ignore);
    add_patterns(&flags, "hide", &filter->hide);
    add_patterns(&flags, "show-from", &filter->show_from);
    if (filter->group != GROUP_NONE)
        buf_printf(&flags, " --group %s", filter->group == GROUP_PACKAGE ? "package" : "library");
    if (filter->inverted)
        buf_add_text(&flags, " --inverted");
    buf_add_bytes(out, text_trim(buf_bytes(&flags)));
    out->failed |= flags.failed;
    buf_destroy(&flags);
}

static bool is_whole(const struct graph_side *side)
{
    return span_is_whole(side->source.history->heap, side->source.span);
}

void caption_add_warning(struct buf *out, const struct graph *graph)
{
    if (!is_whole(&graph->now) || (graph->tree->is_diff && !is_whole(&graph->base)))
        buf_add_text(out,
                     "PARTIAL DUMP: data was lost, so an unknown part of the heap is missing.");
}

void caption_add_summary(struct buf *out, const struct graph *graph)
{
    struct buf filters = {0};
    caption_add_filters(&filters, graph);
    const struct tree_source *source = &graph->now.source;
    enum metric metric = source->measure.metric;
    if (source->measure.sign)
        add_difference_total(out, graph);
    else if (source->span.is_range && (metric == METRIC_LIVE || metric == METRIC_RETAINED))
        add_range_total(out, graph);
    else
        add_total(out, graph);
    buf_add_text(out, " · ");
    add_span(out, graph);
    if (graph->scale > 0)
        buf_printf(out, " · the full width is %s",
                   weight_label(graph_unit(graph), graph->scale).text);
    buf_add_text(out, filters.size ? " · " : "");
    buf_add_bytes(out, buf_bytes(&filters));
    out->failed |= filters.failed;
    buf_destroy(&filters);
}

void caption_add_as(struct buf *out, const struct graph *graph, caption_writer *caption,
                    void (*escape)(struct buf *out, struct bytes text))
{
    struct buf text = {0};
    caption(&text, graph);
    escape(out, buf_bytes(&text));
    out->failed |= text.failed;
    buf_destroy(&text);
}

void site_add_label(struct buf *out, const struct site *site)
{
    buf_add_text(out, text_base_name(site->file));
    if (site->line)
        buf_printf(out, ":%" PRIu32, site->line);
}
