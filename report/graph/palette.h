/* The colours of boxes, as 0xRRGGBB. The report's page has the same. Amber against slate and red
 * against blue can be told apart with the common kinds of colour blindness, and dark text can be
 * read on all of them. */
#pragma once

#include "analysis/frame.h"

enum { COLOUR_NEUTRAL = 0xcccccc, COLOUR_UNCHANGED = 0xdcdfe3 };

/* Amber for the app and slate for the system, in a shade that depends only on the name. */
uint32_t colour_of_frame(const char *short_name, enum origin origin);
/* Red for growth and blue for shrinkage, deeper as more of the larger side has changed. */
uint32_t colour_of_change(int64_t base, int64_t now);
