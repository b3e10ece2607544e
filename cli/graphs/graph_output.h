/* Writing flame graphs where the options say: one to a file, or one for each dump to a folder. */
#pragma once

#include "cli/options/options.h"
#include "report/graph/graph.h"

struct graph_options {
    const char *output;
    enum graph_format format;
    enum direction direction;
    struct amount top;
    struct filter filter;
    struct buf *buffer; /* no option sets it: graph_output() appends here, in place of a file */
};

/* --output, --format, --direction and --top. The filter has its own table. */
extern const struct option graph_option_table[];

/* Settles the format, and refuses an output that cannot be right. Call it before the slow steps. */
bool graph_options_settle(struct graph_options *options, bool to_folder, struct error *err);
/* The filter's plan, with a warning if a pattern matches nothing. */
bool graph_options_plan(const struct graph_options *options, struct frame_table *frames,
                        struct filter_plan *plan, struct error *err);
/* A graph that still lacks its tree. `base` may be NULL. */
struct graph graph_of_options(const struct graph_options *options, const struct graph_side *now,
                              const struct graph_side *base);

/* Writes a graph whole or not at all. A NULL path means standard output. */
bool graph_save(const struct graph *graph, enum graph_format format, const char *path,
                struct error *err);
/* Filters the sides, whose histories are loaded into `frames`, and writes their graph. */
bool graph_output(const struct graph_options *options, struct frame_table *frames,
                  const struct graph_side *now, const struct graph_side *base, struct error *err);
/* The same for each whole dump in the side's span, with an index page. None of them may
 * replace a file of `named`. */
bool graph_output_all(const struct graph_options *options, struct frame_table *frames,
                      const struct graph_side *side, const named_file_vec *named,
                      struct error *err);
