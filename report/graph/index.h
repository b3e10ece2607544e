/* The page that lists a heap's dumps on one scale, beside the files of their graphs. */
#pragma once

#include "report/graph/graph.h"

struct graph_index {
    const struct graph *graph; /* what the graphs share; its tree and its span do not count */
    enum graph_format format;
    uint32_t first, last;  /* dumps; a partial one has no file */
    const int64_t *totals; /* of the graphs, by the dump's number */
};

/* Appends "dump-07.svg", with as many digits as make the names sort. */
void graph_index_add_file_name(struct buf *out, const struct graph_index *index, uint32_t dump);
int64_t graph_index_largest(const struct graph_index *index);
void graph_index_write(const struct graph_index *index, struct buf *out);
