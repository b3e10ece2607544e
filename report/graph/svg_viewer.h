/* The part of an SVG that only a browser uses: svg_viewer.js, and its data. */
#pragma once

#include "report/graph/boxes.h"
#include "report/graph/graph.h"

/* `scale` is the weight of the full width. */
bool svg_add_viewer(struct buf *out, const struct graph *graph, const box_vec *boxes, int64_t scale,
                    struct error *err);
