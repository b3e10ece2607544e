/* What an SVG says about one box, in its picture and in the data for its script alike. */
#pragma once

#include "report/graph/boxes.h"
#include "report/graph/graph.h"

enum { BOX_NAME_COUNT = 3 };

/* Ever shorter ends of a label, for ever narrower boxes: "shop::Cart::load", "Cart::load", "load".
 * Some may be the same. */
struct box_names {
    const char *at[BOX_NAME_COUNT];
};

/* For a box that is one node, and not the root. */
struct box_names box_names(const struct tree *tree, const struct tree_node *node);
uint32_t box_colour(const struct tree *tree, const struct box *box);
/* Appends "cart.cc:42 · libshop.so", or as much of that as is known. */
void box_add_place(struct buf *out, const struct tree *tree, const struct tree_node *node);

/* Appends the JSON that svg.js describes as `Graph`. `scale` is the weight of the full width. */
bool svg_add_data(struct buf *out, const struct graph *graph, const box_vec *boxes, int64_t scale,
                  struct error *err);
