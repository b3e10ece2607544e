/* A flame graph: a tree, what it is a tree of, and the formats that it can be written in. */
#pragma once

#include "analysis/tree.h"
#include "base/units.h"

enum graph_format {
    GRAPH_UNCHOSEN,
    GRAPH_SVG,
    GRAPH_FOLDED,
    GRAPH_PPROF,
    GRAPH_SPEEDSCOPE,
    GRAPH_JSON,
    GRAPH_TABLE,
};

/* By format; ends with NULL. */
extern const char *const graph_format_names[];
/* With its dot: ".pb.gz". */
const char *graph_format_extension(enum graph_format format);
/* By the extension, or GRAPH_UNCHOSEN. */
enum graph_format graph_format_of_path(const char *path);

enum direction { DIRECTION_ICICLE, DIRECTION_FLAME }; /* the root at the top, or at the bottom */

struct graph_side {
    const char *input; /* its name */
    const struct catalog *catalog;
    struct tree_source source;
    sqlite3 *db;
};

struct graph {
    const struct tree *tree;
    struct graph_side now, base; /* `base` counts only if the tree is a diff */
    const struct filter *filter;

    enum direction direction; /* of an SVG */
    int64_t scale;            /* the weight that fills an SVG's width; 0 for the tree's own */
    size_t rows;              /* the most that a table has; 0 for all */
};

bool graph_write(const struct graph *graph, enum graph_format format, struct buf *out,
                 struct error *err);

/* The formats, each in its own file. */
bool graph_write_svg(const struct graph *graph, struct buf *out, struct error *err);
bool graph_write_folded(const struct graph *graph, struct buf *out, struct error *err);
bool graph_write_pprof(const struct graph *graph, struct buf *out, struct error *err);
bool graph_write_speedscope(const struct graph *graph, struct buf *out, struct error *err);
bool graph_write_json(const struct graph *graph, struct buf *out, struct error *err);
bool graph_write_table(const struct graph *graph, struct buf *out, struct error *err);
