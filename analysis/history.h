/* One heap, or the samples of one type, over time: every stack that it ever had, as one tree merged
 * by name, and what each dump changed. For Java a "stack" is a path of classes. Nothing is filtered
 * yet; see tree.h.
 *
 * A node's own weight at dump N is the sum of its changes in dumps 1 to N. history_load.h reads
 * one. */
#pragma once

#include "analysis/frame.h"
#include "analysis/selection.h"

/* Below this depth a stack keeps only its last frame, under one named "[deeper]". Some formats
 * grow with the square of the depth, and a Java heap can be millions deep. */
enum { HISTORY_MAX_DEPTH = 2000 };

/* Node 0 is the root, with NONE in all three, and has no weight of its own. A parent comes before
 * its children, and no two of those have the same frame. */
struct history_node {
    uint32_t parent;
    uint32_t frame; /* in the frame table */
    uint32_t site;  /* in the frame table, or NONE: of the lines merged here, the heaviest */
};

/* A node may have several in one dump. Native counts are numbers of samples. */
struct change {
    uint32_t node;
    int64_t size, count;                     /* live or retained, or the weight of samples */
    int64_t allocated_size, allocated_count; /* for heaps of stacks; never negative */
};

struct history {
    const struct heap *heap; /* NULL for samples */
    struct frame_table *frames;
    const char *process, *thread; /* those that its samples were limited to, or NULL */
    VEC(struct history_node) nodes;
    VEC(struct change) changes;
    /* Dump N made the changes from dump_ends.at[N - 1] up to dump_ends.at[N]; at[0] is 0. */
    u32_vec dump_ends;
    /* For samples that have times: that of each change, ascending. Otherwise empty. */
    i64_vec times;
    /* For samples: the utid of each change, or NONE. Otherwise empty. */
    u32_vec threads;
    const struct sample_type *samples; /* NULL for a heap */
};

struct history_query {
    const struct heap *heap;
    enum metric metric;           /* only METRIC_RETAINED matters: it loads Java's dominator tree */
    const char *process, *thread; /* for samples: a name or an id; NULL for all */
    const struct sample_type *samples; /* in place of the heap, if not NULL */
};

/* Call it after a failed load too. */
void history_destroy(struct history *history);

/* Of its sizes, as pprof has it. */
static inline const char *history_unit(const struct history *history)
{
    return history->samples ? history->samples->unit : "bytes";
}

/* Which of a change's four numbers is meant. */
struct measure {
    enum metric metric;
    bool count;
    int sign; /* of a difference: 1 takes only its positive weights, and -1 its negative ones */
};

static inline int64_t change_weight(const struct change *change, struct measure measure)
{
    if (measure.sign && change->size * measure.sign < 0)
        return 0;
    if (measure.sign && !measure.count)
        return change->size * measure.sign;
    if (measure.metric == METRIC_ALLOCATED)
        return measure.count ? change->allocated_count : change->allocated_size;
    return measure.count ? change->count : change->size;
}

/* Sets `weights`, one for each node, to the node's own weight over a span. It is negative for
 * one that shrank. */
void history_weigh(const struct history *history, struct span span, struct measure measure,
                   int64_t *weights);
