/* A tree laid out for drawing, with what is too small to see merged. */
#pragma once

#include "analysis/tree.h"

/* A node, or all the small children of one, which come after its other children. */
struct box {
    const struct tree_node *node; /* for merged children, their parent */
    uint32_t merged;              /* how many children; 0 for a node */
    uint32_t depth;
    int64_t left, width; /* as weights */
    struct weight now, base;
};

typedef VEC(struct box) box_vec;

/* NULL for the root and for merged children. */
static inline const struct frame *box_frame(const struct tree *tree, const struct box *box)
{
    return box->depth > 0 && !box->merged ? tree_frame(tree, box->node) : NULL;
}

/* Each node's width, to be freed. It is the node's total. In a diff it is the sum of the larger
 * side of each of its stacks, so that those that vanished still show. */
int64_t *box_widths(const struct tree *tree, struct error *err);
/* The least width that at most `limit` nodes reach, roughly. */
int64_t box_least_width(const struct tree *tree, const int64_t *widths, size_t limit);
/* Fills `boxes` in depth-first order. Nodes narrower than `least` are merged. */
bool boxes_lay_out(box_vec *boxes, const struct tree *tree, const int64_t *widths, int64_t least,
                   struct error *err);
