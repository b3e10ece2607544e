#include "report/graph/svg_viewer.h"

#include "base/text.h"
#include "report/graph/caption.h"
#include "report/graph/viewer_frame.h"
#include "report/script.h"

#include <inttypes.h>

extern const char asset_report_web_ui_theme_css[], asset_report_web_viewer_viewer_css[],
    asset_report_graph_svg_viewer_css[];

/* Appends the JSON that svg_viewer.js describes. */
static bool add_data(struct buf *out, const struct graph *graph, const box_vec *boxes,
                     int64_t scale, struct error *err)
{
    static const char *const units[] = {[UNIT_BYTES] = "bytes",
                                        [UNIT_COUNT] = "count",
                                        [UNIT_NANOSECONDS] = "nanoseconds",
                                        [UNIT_MICROSECONDS] = "microseconds",
                                        [UNIT_OTHER] = "count"};
    const struct tree *tree = graph->tree;
    struct map indexes = {0}; /* in `frames`, by frame and site */
    struct buf frames = {0}, style = {0};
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
    script_add_compact(&style, asset_report_web_ui_theme_css);
    script_add_compact(&style, asset_report_web_viewer_viewer_css);
    script_add_compact(&style, asset_report_graph_svg_viewer_css);
    buf_printf(out, "],\n\"frames\":[[]%s],\n\"settings\":", buf_text(&frames));
    json_add_value(out, json_pack("{ss ss sb sb sb sI}", "style", buf_text(&style), "unit",
                                  units[graph_unit(graph)], "isDiff", tree->is_diff, "upward",
                                  graph->direction == DIRECTION_FLAME, "raw", tree->plan->raw,
                                  "scale", (json_int_t)scale));
    buf_add_char(out, '}');
    bool ok = buf_check(&frames, err) && buf_check(&style, err) && !error_is_set(err);
    buf_destroy(&frames);
    buf_destroy(&style);
    map_destroy(&indexes);
    return ok;
}

/* As character data, since entities for JSON's quotes would take more room than its names. */
static void add_json(struct buf *out, struct bytes json)
{
    buf_add_text(out, "<![CDATA[");
    while (json.size > 0) {
        struct bytes before = json;
        uint32_t character = utf8_next(&json);
        if (character == '>' || character == 0xfffe || character == 0xffff)
            buf_printf(out, "\\u%04" PRIx32, character);
        else
            buf_add(out, before.data, before.size - json.size);
    }
    buf_add_text(out, "]]>");
}

bool svg_add_viewer(struct buf *out, const struct graph *graph, const box_vec *boxes, int64_t scale,
                    struct error *err)
{
    struct buf data = {0};
    bool ok = add_data(&data, graph, boxes, scale, err) && buf_check(&data, err);
    buf_add_text(out, "<metadata id=\"data\">");
    add_json(out, buf_bytes(&data));
    buf_add_text(out, "</metadata>\n<script><![CDATA[\n");
    script_add_bundle(out, "report/graph/svg_viewer.js");
    buf_add_text(out, "]]></script>\n");
    buf_destroy(&data);
    return ok;
}
