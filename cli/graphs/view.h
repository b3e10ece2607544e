/* From an INPUT and the options that choose within it to a loaded history and a span of it. It says
 * on standard error what it picked, where there was a choice. */
#pragma once

#include "cli/input/input.h"
#include "cli/options/view_options.h"
#include "report/graph/graph.h"

/* Its parts point at each other, so it must not be copied. */
struct view {
    struct input input;
    struct catalog catalog;
    struct heap_choice choice;
    struct history history;
};

/* Opens the input and chooses a heap. If the options name no process, one with the same name as
 * `like`'s comes first; `like` may be NULL. */
bool view_open(struct view *view, const char *path, const struct input_options *names,
               const struct heap_query *query, const struct heap *like, struct error *err);
/* A side that still lacks its span. */
struct graph_side view_side(const struct view *view, const struct view_options *options);
/* The same with the span that --dump or --range means. A partial dump is refused, unless the
 * options allow it. */
bool view_select(const struct view *view, const struct view_options *options,
                 struct graph_side *side, struct error *err);
/* Loads the history, which takes the longest, and so comes after what may be refused. */
bool view_load(struct view *view, const struct view_options *options, struct frame_table *frames,
               struct error *err);
/* Call it after a failed open too, or on a zeroed one. */
void view_close(struct view *view);

/* What a command that has drawn this side of the view exits with. */
enum exit_code view_exit_code(const struct view *view, const struct graph_side *side);
