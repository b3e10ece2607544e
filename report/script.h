/* The viewer's JavaScript and CSS, as they go into a file that we write. */
#pragma once

#include "base/buf.h"

/* Appends an embedded file less its indentation, and the comments that start a line. */
void script_add_compact(struct buf *out, const char *text);
/* Appends a module and those that it imports as one plain script, since browsers do not agree on
 * modules in an SVG. No two of them may declare the same name. */
void script_add_bundle(struct buf *out, const char *path);
