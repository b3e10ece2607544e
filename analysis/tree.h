/* The tree that every format is written from: a history, weighed over a span and filtered, and
 * perhaps set against a base. It holds only the stacks that weigh something. */
#pragma once

#include "analysis/filter.h"
#include "analysis/history.h"

struct weight {
    int64_t self, total; /* never negative; the total is self plus the children's totals */
};

/* Nodes are in depth-first order, and siblings in the byte order of their labels. The children of
 * node i are i + 1, that one's `end`, and so on up to i's own `end`. */
struct tree_node {
    uint32_t parent;      /* NONE for the root, which is node 0 and has no weight of its own */
    uint32_t end;         /* the first node after its descendants */
    uint32_t depth;       /* 0 for the root */
    uint32_t frame, site; /* the heaviest of those merged here; NONE for the root, or no site */
    bool allocates_for_caller; /* of a group: the call that enters it does */
    struct weight now;
    struct weight base; /* zero unless the tree is a diff */
};

struct tree {
    const struct filter_plan *plan;
    VEC(struct tree_node) nodes;
    uint32_t depth; /* of the deepest node */
    bool is_diff;
    int64_t unfiltered; /* the total before filters */
    /* A flame graph cannot show less than nothing, so a range leaves out the stacks that shrank.
     * This is by how much, of those that pass the filters. */
    int64_t shrunk, base_shrunk;
};

struct tree_source {
    const struct history *history; /* whose frame table is the plan's */
    struct span span;
    struct measure measure;
};

/* With a `base`, it builds a diff, in which stacks are matched by their labels. Threads may build
 * trees from one history and plan at the same time. */
bool tree_build(struct tree *tree, const struct filter_plan *plan, const struct tree_source *now,
                const struct tree_source *base, struct error *err);
/* Call it after a failed build too. */
void tree_destroy(struct tree *tree);

/* These take any node but the root. */

static inline const struct frame *tree_frame(const struct tree *tree, const struct tree_node *node)
{
    return &tree->plan->frames->frames.at[node->frame];
}

static inline const char *tree_label(const struct tree *tree, const struct tree_node *node)
{
    const struct frame *frame = tree_frame(tree, node);
    return tree->plan->raw ? frame->name : frame->short_name;
}

/* Less than the plan's `label_count`, and equal where labels are. */
static inline uint32_t tree_label_index(const struct tree *tree, const struct tree_node *node)
{
    return tree->plan->rules.at[node->frame].label;
}

/* NULL if the source line is unknown. */
static inline const struct site *tree_site(const struct tree *tree, const struct tree_node *node)
{
    return node->site == NONE ? NULL : &tree->plan->frames->sites.at[node->site];
}
