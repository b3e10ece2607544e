/* The colours of boxes, as 0xRRGGBB. Amber against slate and red against blue can be told apart
 * with the common kinds of colour blindness, and dark text can be read on all of them. The viewer
 * is given each frame's, and has the rest too: tests/data/rule-cases.json tests both. */
#pragma once

#include "analysis/frame.h"

enum { COLOUR_NEUTRAL = 0xdcdfe3 };

/* Amber for the app and slate for the system, in a shade that depends only on the name. */
uint32_t colour_of_frame(const struct frame *frame);
/* Red for growth and blue for shrinkage, deeper as more of the larger side has changed. */
uint32_t colour_of_change(int64_t base, int64_t now);

struct colour_meaning {
    uint32_t colour;
    const char *meaning; /* NULL ends a list */
};

const struct colour_meaning *colour_key(bool is_diff);
