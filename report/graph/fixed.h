/* A graph whose weights are fixed, as the JSON that report/web/viewer/fixed.js draws. */
#pragma once

#include "report/graph/boxes.h"
#include "report/graph/graph.h"

/* `scale` is the weight of the full width, and `style` is CSS for the viewer's page to take. */
bool graph_add_fixed(struct buf *out, const struct graph *graph, const box_vec *boxes,
                     int64_t scale, const char *style, struct error *err);
