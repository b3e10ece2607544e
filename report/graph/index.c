#include "report/graph/index.h"

#include "base/text.h"
#include "report/graph/caption.h"

#include <inttypes.h>
#include <stdio.h>

extern const char asset_report_graph_index_css[], asset_report_graph_index_js[];

void graph_index_add_file_name(struct buf *out, const struct graph_index *index, uint32_t dump)
{
    int digits = snprintf(NULL, 0, "%zu", index->graph->now.source.history->heap->dumps.count);
    buf_printf(out, "dump-%0*" PRIu32 "%s", digits, dump, graph_format_extension(index->format));
}

int64_t graph_index_largest(const struct graph_index *index)
{
    int64_t largest = 0;
    for (uint32_t dump = index->first; dump <= index->last; dump++)
        largest = MAX_OF(largest, index->totals[dump]);
    return largest;
}

static void add_rows(const struct graph_index *index, struct buf *out)
{
    const struct graph_side *side = &index->graph->now;
    enum unit unit = graph_unit(index->graph);
    int64_t largest = graph_index_largest(index);
    const int64_t *previous = NULL;
    for (uint32_t number = index->first; number <= index->last; number++) {
        const struct dump *dump = &side->source.history->heap->dumps.at[number - 1];
        const int64_t *total = &index->totals[number];
        if (dump->whole) {
            buf_add_text(out, "<a class=\"row\" href=\"");
            graph_index_add_file_name(out, index, number);
            buf_add_text(out, index->format == GRAPH_SVG ? "\" target=\"graph\">" : "\">");
        } else {
            buf_add_text(out, "<div class=\"row\">");
        }
        buf_printf(out, "<b>%" PRIu32 "</b><span>%s</span>", number,
                   duration_label(dump->ts - side->catalog->start_ts).text);
        if (!dump->whole) {
            buf_add_text(out, "<em>Partial: data was lost, so it is not drawn</em></div>\n");
            continue;
        }
        buf_printf(out, "<span><i style=\"width:%s\"></i></span><b>%s</b><span>%s</span></a>\n",
                   share_label(*total, largest).text, weight_label(unit, *total).text,
                   previous ? weight_change_label(unit, *total - *previous).text : "");
        previous = total;
    }
}

void graph_index_write(const struct graph_index *index, struct buf *out)
{
    const struct graph *graph = index->graph;
    struct measure measure = graph->now.source.measure;
    buf_add_text(out, "<!doctype html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
                      "<meta name=\"viewport\" content=\"width=device-width\">\n"
                      "<link rel=\"icon\" href=\"data:,\">\n<title>");
    caption_add_as(out, graph, caption_add_title, text_add_markup);
    buf_printf(out, "</title>\n<style>\n%s</style>\n<nav>\n<h1>", asset_report_graph_index_css);
    caption_add_as(out, graph, caption_add_title, text_add_markup);
    buf_printf(out, "</h1>\n<p>Each dump's %s %s, on one scale. <code>",
               metric_name(measure.metric), measure.count ? "count" : "bytes");
    caption_add_as(out, graph, caption_add_filters, text_add_markup);
    buf_add_text(out, "</code></p>\n<div class=\"row\"><span>Dump</span><span>Time</span>"
                      "<span></span><span>Total</span><span>Change</span></div>\n");
    add_rows(index, out);
    buf_add_text(out, "</nav>\n");
    if (index->format == GRAPH_SVG)
        buf_printf(out,
                   "<iframe name=\"graph\" title=\"Flame graph\"></iframe>\n"
                   "<script type=\"module\">\n%s</script>\n",
                   asset_report_graph_index_js);
    buf_add_text(out, "</html>\n");
}
