/* A standalone SVG. It is a finished picture without its script, as in a README or a chat. Opened
 * in a browser, svg_viewer.js puts the report's viewer in its place, with data in finer detail. */
#include "base/text.h"
#include "report/graph/caption.h"
#include "report/graph/palette.h"
#include "report/graph/svg_viewer.h"
#include "report/graph/viewer_frame.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

extern const char asset_report_graph_svg_css[];

/* In pixels. */
enum { WIDTH = 1200, MARGIN = 20, HEADER = 84, FOOTER = 44, ROW = 18, PADDING = 4, LEAST_ROWS = 8 };
#define CHARACTER_WIDTH 6.65

enum { MOST_NODES_IN_DATA = 30000, LONGEST_TOOLTIP_NAME = 400 };

struct svg_picture {
    const struct graph *graph;
    struct buf *out;
    double pixels_per_weight;
    uint32_t rows;
    struct buf text; /* before it is made safe */
};

static void flush_text(struct svg_picture *picture)
{
    text_add_markup(picture->out, buf_bytes(&picture->text));
    picture->out->failed |= picture->text.failed;
    picture->text.size = 0;
}

/* Appends as much as fits, with an ellipsis if that is not all. */
static void add_cut(struct buf *out, const char *text, size_t columns)
{
    struct bytes all = bytes_of_text(text), rest = all;
    size_t room = text_width(all) <= columns ? SIZE_MAX : columns - 1;
    for (size_t used = 0; rest.size > 0;) {
        struct bytes before = rest;
        utf8_next(&rest);
        used += text_width(bytes_of(before.data, before.size - rest.size));
        if (used > room) {
            buf_add(out, text, all.size - before.size);
            buf_add_text(out, "…");
            return;
        }
    }
    buf_add_text(out, text);
}

static uint32_t box_colour(const struct tree *tree, const struct box *box)
{
    if (tree->is_diff)
        return colour_of_change(box->base.total, box->now.total);
    return box_frame(tree, box) ? colour_of_frame(box_frame(tree, box)) : COLOUR_NEUTRAL;
}

static void add_tooltip(struct svg_picture *picture, const struct box *box, const char *label)
{
    const struct tree *tree = picture->graph->tree;
    enum unit unit = graph_unit(picture->graph);
    struct buf *text = &picture->text;
    const struct frame *frame = box_frame(tree, box);
    add_cut(text, frame ? frame->name : label, LONGEST_TOOLTIP_NAME);
    if (tree->is_diff)
        buf_printf(text, "\nTotal %s, from %s to %s\nSelf %s\n",
                   weight_change_label(unit, box->now.total - box->base.total).text,
                   weight_label(unit, box->base.total).text,
                   weight_label(unit, box->now.total).text,
                   weight_change_label(unit, box->now.self - box->base.self).text);
    else
        buf_printf(text, "\nTotal %s, %s\nSelf %s\n", weight_label(unit, box->now.total).text,
                   share_label(box->now.total, tree->nodes.at[0].now.total).text,
                   weight_label(unit, box->now.self).text);
    if (unit == UNIT_BYTES && box->now.total >= KIB)
        buf_printf(text, "%s B in all\n", count_label(box->now.total).text);
    const struct site *site = frame ? tree_site(tree, box->node) : NULL;
    if (site)
        site_add_label(text, site);
    if (frame && *frame->library)
        buf_printf(text, "%s%s", site ? " · " : "", frame->library);
    text->size = text_trim(buf_bytes(text)).size;
    buf_add_text(picture->out, "<title>");
    flush_text(picture);
    buf_add_text(picture->out, "</title>");
}

/* The longest name that fits, and the weight too if there is room. */
static void add_labels(struct svg_picture *picture, const struct box *box, const char *label,
                       double x, uint32_t y, double width)
{
    double columns = floor((width - 2 * PADDING) / CHARACTER_WIDTH);
    if (columns < 3)
        return;
    const struct frame *frame = box_frame(picture->graph->tree, box);
    if (frame) {
        struct abbreviations ends = frame_abbreviations(frame);
        const char *names[] = {frame->short_name, ends.longer, ends.shorter};
        label = tree_label(picture->graph->tree, box->node);
        for (size_t i = 0; i < COUNT_OF(names); i++)
            if ((double)text_width(bytes_of_text(label)) > columns)
                label = names[i];
    }
    buf_printf(picture->out, "<text x=\"%.1f\" y=\"%" PRIu32 "\">", x + PADDING, y + 12);
    add_cut(&picture->text, label, (size_t)columns);
    size_t used = text_width(buf_bytes(&picture->text));
    flush_text(picture);
    buf_add_text(picture->out, "</text>");

    enum unit unit = graph_unit(picture->graph);
    struct label weight = picture->graph->tree->is_diff
                              ? weight_change_label(unit, box->now.total - box->base.total)
                              : weight_label(unit, box->now.total);
    if (box->now.total != box->base.total && (double)(used + 2 + strlen(weight.text)) <= columns)
        buf_printf(picture->out, "<text class=\"weight\" x=\"%.1f\" y=\"%" PRIu32 "\">%s</text>",
                   x + width - PADDING, y + 12, weight.text);
}

static void add_box(struct svg_picture *picture, const struct box *box)
{
    const struct graph *graph = picture->graph;
    double x = MARGIN + (double)box->left * picture->pixels_per_weight;
    double width = (double)box->width * picture->pixels_per_weight;
    if (width < 0.5)
        return;
    width -= fmin(1, width / 4); /* the gap to its neighbour */
    uint32_t row =
        graph->direction == DIRECTION_FLAME ? picture->rows - 1 - box->depth : box->depth;
    uint32_t y = HEADER + row * ROW;

    char label[32] = "all";
    if (box->merged)
        snprintf(label, sizeof label, "%" PRIu32 " smaller", box->merged);

    buf_add_text(picture->out, "<g>");
    add_tooltip(picture, box, label);
    buf_printf(picture->out,
               "<rect x=\"%.1f\" y=\"%" PRIu32
               "\" width=\"%.1f\" height=\"%d\" rx=\"2\" fill=\"#%06" PRIx32 "\"/>",
               x, y, width, ROW - 1, box_colour(graph->tree, box));
    add_labels(picture, box, label, x, y, width);
    buf_add_text(picture->out, "</g>\n");
}

static void add_caption(const struct svg_picture *picture, const char *id, int y,
                        caption_writer *caption)
{
    buf_printf(picture->out, "<text id=\"%s\" x=\"%d\" y=\"%d\">", id, MARGIN, y);
    caption_add_as(picture->out, picture->graph, caption, text_add_markup);
    buf_add_text(picture->out, "</text>\n");
}

static void add_legend(const struct svg_picture *picture, uint32_t y)
{
    buf_printf(picture->out, "<g id=\"footer\" transform=\"translate(0 %" PRIu32 ")\">", y);
    size_t x = MARGIN;
    for (const struct colour_meaning *key = colour_key(picture->graph->tree->is_diff); key->meaning;
         key++) {
        buf_printf(picture->out,
                   "<rect x=\"%zu\" y=\"16\" width=\"11\" height=\"11\" rx=\"2\" fill=\"#%06" PRIx32
                   "\"/>"
                   "<text x=\"%zu\" y=\"26\">%s</text>",
                   x, key->colour, x + 16, key->meaning);
        x += 34 + 7 * strlen(key->meaning);
    }
    buf_printf(picture->out, "<text id=\"credit\" x=\"%d\" y=\"26\">heaplapse</text></g>\n",
               WIDTH - MARGIN);
}

static void add_picture(struct svg_picture *picture, const box_vec *boxes)
{
    struct buf *out = picture->out;
    picture->rows = LEAST_ROWS;
    for (size_t i = 0; i < boxes->count; i++)
        picture->rows = MAX_OF(picture->rows, boxes->at[i].depth + 1);
    uint32_t bottom = HEADER + picture->rows * ROW;
    buf_printf(out,
               "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
               "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%" PRIu32
               "\" viewBox=\"0 0 %d %" PRIu32 "\">\n<title>",
               WIDTH, bottom + FOOTER, WIDTH, bottom + FOOTER);
    caption_add_as(out, picture->graph, caption_add_title, text_add_markup);
    buf_printf(out, "</title>\n<style><![CDATA[\n%s]]></style>\n", asset_report_graph_svg_css);
    buf_add_text(out, "<rect id=\"paper\" width=\"100%\" height=\"100%\" fill=\"#fff\"/>\n");
    add_caption(picture, "heading", 34, caption_add_title);
    add_caption(picture, "summary", 56, caption_add_summary);
    add_caption(picture, "warning", 75, caption_add_warning);
    add_legend(picture, bottom);
    if (boxes->count == 1)
        buf_printf(out, "<text id=\"empty\" x=\"50%%\" y=\"%d\">No stacks to show</text>\n",
                   HEADER + LEAST_ROWS * ROW / 2);

    buf_add_text(out, "<g id=\"boxes\">\n");
    for (size_t i = 0; i < boxes->count; i++)
        add_box(picture, &boxes->at[i]);
    buf_add_text(out, "</g>\n");
}

bool graph_write_svg(const struct graph *graph, struct buf *out, struct error *err)
{
    int64_t *widths = box_widths(graph->tree, err);
    if (!widths)
        return false;
    int64_t scale = MAX_OF(MAX_OF(graph->scale, widths[0]), 1);
    int64_t pixel = scale / (WIDTH - 2 * MARGIN);
    int64_t finest = box_least_width(graph->tree, widths, MOST_NODES_IN_DATA);
    struct svg_picture picture = {graph, out, (WIDTH - 2 * MARGIN) / (double)scale};
    box_vec coarse = {0}, fine = {0};
    bool ok = boxes_lay_out(&coarse, graph->tree, widths, pixel, err) &&
              boxes_lay_out(&fine, graph->tree, widths, MIN_OF(finest, pixel), err);
    if (ok) {
        add_picture(&picture, &coarse);
        ok = svg_add_viewer(out, graph, &fine, scale, err);
        buf_add_text(out, "</svg>\n");
    }
    buf_destroy(&picture.text);
    vec_free(&coarse);
    vec_free(&fine);
    free(widths);
    return ok;
}
