#include "report/graph/svg_box.h"

#include "base/json.h"
#include "base/text.h"
#include "report/graph/caption.h"
#include "report/graph/palette.h"

#include <inttypes.h>

struct box_names box_names(const struct tree *tree, const struct tree_node *node)
{
    const char *label = tree_label(tree, node), *package = tree_frame(tree, node)->package;
    struct box_names names = {{label, label, label}};
    bool is_dotted = *package && text_starts_with(label, package) && label[strlen(package)] == '.';
    const char *separator = is_dotted ? "." : "::";
    const char *end = label + strcspn(label, "<( ");
    for (const char *at = label; (at = strstr(at, separator)) && at < end;) {
        at += strlen(separator);
        names.at[1] = names.at[2];
        names.at[2] = at;
    }
    /* A class is known by its own name, and not by the last word of its package. */
    if (is_dotted && names.at[1] <= label + strlen(package))
        names.at[1] = names.at[2];
    return names;
}

uint32_t box_colour(const struct tree *tree, const struct box *box)
{
    if (tree->is_diff)
        return colour_of_change(box->base.total, box->now.total);
    if (box->merged || box->depth == 0)
        return box->merged ? COLOUR_UNCHANGED : COLOUR_NEUTRAL;
    const struct frame *frame = tree_frame(tree, box->node);
    return colour_of_frame(frame->short_name, frame->origin);
}

void box_add_place(struct buf *out, const struct tree *tree, const struct tree_node *node)
{
    const struct site *site = tree_site(tree, node);
    const char *library = tree_frame(tree, node)->library;
    if (site)
        site_add_label(out, site);
    buf_printf(out, "%s%s", site && *library ? " · " : "", library);
}

static void add_frame(struct buf *out, const struct tree *tree, const struct tree_node *node)
{
    struct box_names names = box_names(tree, node);
    struct buf place = {0};
    box_add_place(&place, tree, node);
    json_add_value(out, json_pack("[ooooo]", json_of_text(tree_frame(tree, node)->name),
                                  json_of_bytes(buf_bytes(&place)), json_of_text(names.at[0]),
                                  json_of_text(names.at[1]), json_of_text(names.at[2])));
    out->failed |= place.failed;
    buf_destroy(&place);
}

bool svg_add_data(struct buf *out, const struct graph *graph, const box_vec *boxes, int64_t scale,
                  struct error *err)
{
    static const char *const units[] = {[UNIT_BYTES] = "bytes",
                                        [UNIT_COUNT] = "count",
                                        [UNIT_NANOSECONDS] = "ns",
                                        [UNIT_MICROSECONDS] = "us",
                                        [UNIT_OTHER] = "count"};
    const struct tree *tree = graph->tree;
    struct map places = {0}; /* in `frames`, by frame and site */
    struct buf frames = {0};
    buf_printf(out,
               "{\"unit\":\"%s\",\"isDiff\":%s,\"isFlame\":%s,\"scale\":%" PRId64 ",\"boxes\":[",
               units[graph_unit(graph)], tree->is_diff ? "true" : "false",
               graph->direction == DIRECTION_FLAME ? "true" : "false", scale);
    for (size_t i = 0; i < boxes->count && !error_is_set(err); i++) {
        const struct box *box = &boxes->at[i];
        int64_t frame = -(int64_t)box->merged;
        if (i > 0 && !box->merged) {
            uint32_t next = (uint32_t)places.count + 1;
            frame = map_get_or_add(&places, map_pair(box->node->frame, box->node->site), next, err);
            if (frame == next) {
                buf_add_text(&frames, ",\n");
                add_frame(&frames, tree, box->node);
            }
        }
        buf_printf(out, "%s[%" PRId64 ",%" PRIu32 ",%" PRIu32 ",%" PRId64 ",%" PRId64, i ? "," : "",
                   frame, box->depth, box_colour(tree, box), box->now.self, box->now.total);
        if (tree->is_diff)
            buf_printf(out, ",%" PRId64 ",%" PRId64 ",%" PRId64, box->base.self, box->base.total,
                       box->width);
        buf_add_char(out, ']');
    }
    buf_printf(out, "],\n\"frames\":[[\"all\",\"\",\"all\"]%s]}", buf_text(&frames));
    bool ok = buf_check(&frames, err) && !error_is_set(err);
    buf_destroy(&frames);
    map_destroy(&places);
    return ok;
}
