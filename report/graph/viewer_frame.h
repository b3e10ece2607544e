/* What is worked out about a frame for the viewer, in the page and in an SVG alike. */
#pragma once

#include "analysis/frame.h"
#include "base/json.h"

/* Ever shorter ends of a short name, for ever narrower boxes: "Cart::load" and "load" for
 * "shop::Cart::load". They may be the same, or all of it. */
struct abbreviations {
    const char *longer, *shorter;
};

struct abbreviations frame_abbreviations(const struct frame *frame);
/* A `Frame` of report/web/model/report.js, or NULL if memory runs out. */
json_t *frame_json(const struct frame *frame);
/* "cart.cc:42", or "" for NULL. */
json_t *site_title_json(const struct site *site);
