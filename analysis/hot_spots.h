/* A tree's weights by label, wherever in the tree each occurs. */
#pragma once

#include "analysis/tree.h"

/* The total counts a stack once, however often the label is in it. */
struct hot_spot {
    const struct tree_node *node; /* the heaviest with this label */
    struct weight now, base;
};

typedef VEC(struct hot_spot) hot_spot_vec;

/* Fills `spots`, ordered by self and then by total; for a diff, by how much those changed. The tree
 * must not be inverted. If it `is_memory`, what malloc and the C++ library allocate counts as their
 * caller's self, as they would otherwise be the only hot spots. */
bool hot_spots_find(const struct tree *tree, bool is_memory, hot_spot_vec *spots,
                    struct error *err);
