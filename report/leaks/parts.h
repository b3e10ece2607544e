/* What the writers of suspects, holders and budgets share. */
#pragma once

#include "analysis/leaks/findings.h"
#include "base/json.h"

/* Moves what `line` holds to `out` as one line, safe for a terminal. */
void line_end(struct buf *out, struct buf *line);

/* Appends at most 24 block characters, from the least of the values to the greatest. */
void sparkline_add(struct buf *out, const int64_t *values, size_t count);

/* Appends a path, one step a line, for a terminal. The step `named` is pointed at, and those far
 * from it are left out. `root` is empty for a stack. */
void path_add_lines(struct buf *out, const struct frame_table *frames, const step_vec *path,
                    size_t named, const char *root);

/* Sets "path" to the steps as texts, and "frames" to the same as objects. Returns the object, or
 * NULL when memory runs out or it was NULL. */
json_t *json_with_path(json_t *object, const struct frame_table *frames, const step_vec *path);
