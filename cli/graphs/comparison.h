/* The two sides of a diff: two spans of one heap, or one each of two.
 *
 *     struct comparison comparison;
 *     if (comparison_open(&comparison, &options, base_path, path, err))
 *         graph_output(&graph, &comparison.frames, &comparison.now, &comparison.base, err);
 *     comparison_close(&comparison);
 */
#pragma once

#include "cli/graphs/view.h"

struct comparison_options {
    struct view_options view, base_view;
    struct input_options input, base_input;
};

/* Its parts point at each other, so it must not be copied. */
struct comparison {
    struct frame_table frames;
    struct view view, other; /* `other` stays closed if the base is in the same history */
    struct graph_side now, base;
};

/* With a NULL `base_path`, the base is in the same input. */
bool comparison_open(struct comparison *comparison, const struct comparison_options *given,
                     const char *base_path, const char *path, struct error *err);
/* Call it after a failed open too, or on a zeroed one. */
void comparison_close(struct comparison *comparison);

/* What a command that has drawn it exits with. */
enum exit_code comparison_exit_code(const struct comparison *comparison);
