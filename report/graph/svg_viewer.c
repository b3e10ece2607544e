#include "report/graph/svg_viewer.h"

#include "base/text.h"
#include "report/graph/fixed.h"
#include "report/script.h"

#include <inttypes.h>

extern const char asset_report_web_ui_theme_css[], asset_report_web_viewer_viewer_css[],
    asset_report_graph_svg_viewer_css[];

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
    struct buf data = {0}, style = {0};
    script_add_compact(&style, asset_report_web_ui_theme_css);
    script_add_compact(&style, asset_report_web_viewer_viewer_css);
    script_add_compact(&style, asset_report_graph_svg_viewer_css);
    bool ok = graph_add_fixed(&data, graph, boxes, scale, buf_text(&style), err) &&
              buf_check(&style, err) && buf_check(&data, err);
    buf_add_text(out, "<metadata id=\"data\">");
    add_json(out, buf_bytes(&data));
    buf_add_text(out, "</metadata>\n<script><![CDATA[\n");
    script_add_bundle(out, "report/graph/svg_viewer.js");
    buf_add_text(out, "]]></script>\n");
    buf_destroy(&data);
    buf_destroy(&style);
    return ok;
}
