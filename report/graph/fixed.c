#include "report/graph/fixed.h"

#include "report/graph/caption.h"
#include "report/graph/viewer_frame.h"

#include <inttypes.h>

bool graph_add_fixed(struct buf *out, const struct graph *graph, const box_vec *boxes,
                     int64_t scale, const char *style, struct error *err)
{
    static const char *const units[] = {[UNIT_BYTES] = "bytes",
                                        [UNIT_COUNT] = "count",
                                        [UNIT_NANOSECONDS] = "nanoseconds",
                                        [UNIT_MICROSECONDS] = "microseconds",
                                        [UNIT_OTHER] = "count"};
    const struct tree *tree = graph->tree;
    struct map indexes = {0}; /* in `frames`, by frame and site */
    struct buf frames = {0};
    buf_add_text(out, "{\"boxes\":[");
    for (size_t i = 0; i < boxes->count && !error_is_set(err); i++) {
        const struct box *box = &boxes->at[i];
        int64_t index = -(int64_t)box->merged;
        uint32_t next = (uint32_t)indexes.count + 1;
        if (box_frame(tree, box))
            index =
                map_get_or_add(&indexes, map_pair(box->node->frame, box->node->site), next, err);
        if (index == next) {
            buf_add_text(&frames, ",\n");
            json_add_value(&frames, json_pack("[oo]", frame_json(box_frame(tree, box)),
                                              site_title_json(tree_site(tree, box->node))));
        }
        buf_printf(out, "%s[%" PRId64 ",%" PRIu32 ",%" PRId64, i ? "," : "", index, box->depth,
                   box->now.total);
        if (tree->is_diff)
            buf_printf(out, ",%" PRId64 ",%" PRId64, box->base.total, box->width);
        buf_add_char(out, ']');
    }
    buf_printf(out, "],\n\"frames\":[[]%s],\n\"settings\":", buf_text(&frames));
    json_add_value(out, json_pack("{ss ss sb sb sb sI}", "style", style, "unit",
                                  units[graph_unit(graph)], "isDiff", tree->is_diff, "upward",
                                  graph->direction == DIRECTION_FLAME, "raw", tree->plan->raw,
                                  "scale", (json_int_t)scale));
    buf_add_char(out, '}');
    bool ok = buf_check(&frames, err) && !error_is_set(err);
    buf_destroy(&frames);
    map_destroy(&indexes);
    return ok;
}
