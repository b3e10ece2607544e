/* speedscope's own format, as "sampled" profiles. It has no negative weights, so a diff is four
 * profiles: what grew, what shrank, and the two sides. */
#include "base/json.h"
#include "report/graph/caption.h"

#include <inttypes.h>

enum diff_part { PART_GREW, PART_SHRANK, PART_BASE, PART_NOW };

static int64_t part_weight(const struct tree_node *node, enum diff_part part)
{
    int64_t change = node->now.self - node->base.self;
    if (part == PART_BASE || part == PART_NOW)
        return part == PART_BASE ? node->base.self : node->now.self;
    return MAX_OF(part == PART_GREW ? change : -change, 0);
}

static void add_json_text(struct buf *out, struct bytes text)
{
    json_add_value(out, json_of_bytes(text));
}

/* Lists each label once, and notes in `places` where, counting from 1. */
static void add_frames(struct buf *out, const struct tree *tree, uint32_t *places)
{
    uint32_t count = 0;
    for (size_t i = 1; i < tree->nodes.count; i++) {
        const struct tree_node *node = &tree->nodes.at[i];
        uint32_t *place = &places[tree_label_index(tree, node)];
        if (*place)
            continue;
        *place = ++count;
        const struct site *site = tree_site(tree, node);
        json_t *name = json_of_text(tree_label(tree, node));
        buf_add_text(out, count > 1 ? ",\n" : "\n");
        json_add_value(out,
                       site ? json_pack("{so so sI}", "name", name, "file",
                                        json_of_text(site->file), "line", (json_int_t)site->line)
                            : json_pack("{so}", "name", name));
    }
}

static void add_samples(struct buf *out, const struct tree *tree, enum diff_part part,
                        const uint32_t *places, size_t *lengths)
{
    struct buf stack = {0}, weights = {0};
    int64_t total = 0;
    buf_add_text(out, "\"samples\":[");
    for (size_t i = 1; i < tree->nodes.count; i++) {
        const struct tree_node *node = &tree->nodes.at[i];
        stack.size = lengths[node->depth - 1];
        buf_printf(&stack, "%c%" PRIu32, node->depth > 1 ? ',' : '[',
                   places[tree_label_index(tree, node)] - 1);
        lengths[node->depth] = stack.size;

        int64_t weight = part_weight(node, part);
        if (weight == 0)
            continue;
        buf_add_text(out, total ? ",\n" : "\n");
        buf_add_bytes(out, buf_bytes(&stack));
        buf_add_char(out, ']');
        buf_printf(&weights, "%s%" PRId64, total ? "," : "", weight);
        total += weight;
    }
    buf_printf(out, "],\n\"weights\":[%s],\n\"startValue\":0,\"endValue\":%" PRId64,
               buf_text(&weights), total);
    out->failed |= stack.failed || weights.failed;
    buf_destroy(&stack);
    buf_destroy(&weights);
}

static void add_name(struct buf *out, const struct graph *graph)
{
    struct buf warning = {0};
    caption_add_warning(&warning, graph);
    buf_printf(out, "%s%s", buf_text(&warning), warning.size ? " " : "");
    out->failed |= warning.failed;
    buf_destroy(&warning);
    caption_add_title(out, graph);
    buf_add_text(out, " · ");
    caption_add_summary(out, graph);
}

bool graph_write_speedscope(const struct graph *graph, struct buf *out, struct error *err)
{
    static const char *const part_names[] = {"Grew", "Shrank", "Before", "After"};
    static const char *const unit_names[] = {[UNIT_BYTES] = "bytes",
                                             [UNIT_COUNT] = "none",
                                             [UNIT_NANOSECONDS] = "nanoseconds",
                                             [UNIT_MICROSECONDS] = "microseconds",
                                             [UNIT_OTHER] = "none"};
    const struct tree *tree = graph->tree;
    uint32_t *places = mem_new(tree->plan->label_count, sizeof *places, err);
    size_t *lengths = mem_new(tree->depth + 1, sizeof *lengths, err); /* of a stack, by depth */
    bool ok = places && lengths;
    if (ok) {
        buf_add_text(out, "{\"$schema\":\"https://www.speedscope.app/file-format-schema.json\",\n"
                          "\"exporter\":\"heaplapse@" HEAPLAPSE_VERSION "\",\n\"name\":");
        caption_add_as(out, graph, add_name, add_json_text);
        buf_add_text(out, ",\n\"shared\":{\"frames\":[");
        add_frames(out, tree, places);
        buf_add_text(out, "]},\n\"profiles\":[");
        for (enum diff_part part = tree->is_diff ? PART_GREW : PART_NOW; part <= PART_NOW; part++) {
            buf_printf(out, "{\"type\":\"sampled\",\"unit\":\"%s\",\"name\":",
                       unit_names[graph_unit(graph)]);
            if (tree->is_diff)
                add_json_text(out, bytes_of_text(part_names[part]));
            else
                caption_add_as(out, graph, add_name, add_json_text);
            buf_add_text(out, ",\n");
            add_samples(out, tree, part, places, lengths);
            buf_add_text(out, part == PART_NOW ? "}]}\n" : "},\n");
        }
    }
    free(places);
    free(lengths);
    return ok;
}
