/* The tree as JSON. Its nodes are a flat list, since most readers cannot nest as deep as stacks do.
 * A weight's name ends in its unit: "total_bytes", "total_count". */
#include "base/json.h"
#include "report/graph/caption.h"

#include <inttypes.h>

static const char *unit_suffix(const struct graph *graph)
{
    static const char *const suffixes[] = {[UNIT_BYTES] = "bytes",
                                           [UNIT_COUNT] = "count",
                                           [UNIT_NANOSECONDS] = "ns",
                                           [UNIT_MICROSECONDS] = "us",
                                           [UNIT_OTHER] = "value"};
    return suffixes[graph_unit(graph)];
}

/* Each of these appends a comma and a member. */

static void add_number(struct buf *out, const char *key, int64_t number, bool is_known)
{
    if (is_known)
        buf_printf(out, ", \"%s\": %" PRId64, key, number);
    else
        buf_printf(out, ", \"%s\": null", key);
}

static void add_text(struct buf *out, const char *key, const char *text)
{
    buf_printf(out, ", \"%s\": ", key);
    json_add_value(out, json_of_optional_text(text));
}

static void add_weight(struct buf *out, const char *key, const char *suffix, int64_t weight)
{
    buf_printf(out, ", \"%s_%s\": %" PRId64, key, suffix, weight);
}

/* Opens an object. */
static void add_side(struct buf *out, const struct graph_side *side)
{
    const struct heap *heap = side->source.history->heap;
    struct span span = side->source.span;
    bool has_dumps = heap != NULL;
    buf_printf(out, "{\"whole\": %s", span_is_whole(heap, span) ? "true" : "false");
    add_text(out, "input", side->input);
    add_text(out, "process", has_dumps ? heap->process : "");
    add_number(out, "pid", has_dumps ? heap->pid : 0, has_dumps);
    add_text(out, "heap", has_dumps ? heap->name : "");
    add_number(out, "dump", span.to, has_dumps);
    add_number(out, "ts", span.to_ts, span.to_ts != INT64_MAX);
    add_number(out, "from_dump", span.from, has_dumps && span.is_range);
    add_number(out, "from_ts", span.from_ts, span.is_range);
}

static void add_node(struct buf *out, const struct tree *tree, size_t index, const char *suffix)
{
    static const struct frame root = {.name = "all", .library = "", .package = ""};
    const struct tree_node *node = &tree->nodes.at[index];
    const struct frame *frame = index ? tree_frame(tree, node) : &root;
    const struct site *site = tree_site(tree, node);
    buf_printf(out, "  {\"id\": %zu", index);
    add_number(out, "parent_id", node->parent, index > 0);
    add_number(out, "depth", node->depth, true);
    add_text(out, "name", index ? tree_label(tree, node) : root.name);
    add_weight(out, "self", suffix, node->now.self);
    add_weight(out, "total", suffix, node->now.total);
    if (tree->is_diff) {
        add_weight(out, "base_self", suffix, node->base.self);
        add_weight(out, "base_total", suffix, node->base.total);
        add_weight(out, "change", suffix, node->now.total - node->base.total);
    }
    add_text(out, "full_name", frame->name);
    add_text(out, "library", frame->library);
    add_text(out, "package", frame->package);
    add_text(out, "origin", index ? origin_name(frame->origin) : "");
    add_text(out, "source_file", site ? site->file : "");
    add_number(out, "line_number", site ? site->line : 0, site && site->line);
    buf_add_text(out, index + 1 < tree->nodes.count ? "},\n" : "}\n");
}

bool graph_write_json(const struct graph *graph, struct buf *out, struct error *err)
{
    (void)err;
    const struct tree *tree = graph->tree;
    const struct tree_node *root = &tree->nodes.at[0];
    const struct history *history = graph->now.source.history;
    struct measure measure = graph->now.source.measure;
    const char *suffix = unit_suffix(graph);

    add_side(out, &graph->now);
    add_text(out, "metric",
             history->samples ? history->samples->name : metric_name(measure.metric));
    add_text(out, "unit", measure.count ? "count" : history_unit(history));
    add_weight(out, "total", suffix, root->now.total);
    add_weight(out, "unfiltered", suffix, tree->unfiltered);
    add_weight(out, "shrunk", suffix, tree->shrunk);
    if (tree->is_diff) {
        add_weight(out, "base_total", suffix, root->base.total);
        add_weight(out, "change", suffix, root->now.total - root->base.total);
        buf_add_text(out, ",\n \"base\": ");
        add_side(out, &graph->base);
        buf_add_char(out, '}');
    }
    buf_add_text(out, ",\n \"nodes\": [\n");
    for (size_t i = 0; i < tree->nodes.count; i++)
        add_node(out, tree, i, suffix);
    buf_add_text(out, "]}\n");
    return true;
}
