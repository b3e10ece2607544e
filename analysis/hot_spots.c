#include "analysis/hot_spots.h"

struct tally {
    struct hot_spot spot;
    uint32_t counted_until; /* nodes before this are inside one whose total was counted */
};

/* Whether `node` is a better place than `than` to look for the label's source line. */
static bool is_heavier(const struct tree_node *node, const struct tree_node *than)
{
    return !than ||
           llabs(node->now.total - node->base.total) > llabs(than->now.total - than->base.total);
}

static void tally_node(const struct tree *tree, uint32_t index, bool is_memory,
                       struct tally *tallies)
{
    const struct tree_node *node = &tree->nodes.at[index];
    const struct tree_node *payer = node;
    while (is_memory && payer->allocates_for_caller && payer->parent != 0)
        payer = &tree->nodes.at[payer->parent];
    struct hot_spot *paid = &tallies[tree_label_index(tree, payer)].spot;
    paid->now.self += node->now.self;
    paid->base.self += node->base.self;

    struct tally *tally = &tallies[tree_label_index(tree, node)];
    if (is_heavier(node, tally->spot.node))
        tally->spot.node = node;
    if (index >= tally->counted_until) {
        tally->counted_until = node->end;
        tally->spot.now.total += node->now.total;
        tally->spot.base.total += node->base.total;
    }
}

static int compare_spots(const void *left, const void *right)
{
    const struct hot_spot *a = left, *b = right;
    int order = COMPARE(llabs(b->now.self - b->base.self), llabs(a->now.self - a->base.self));
    if (order == 0)
        order = COMPARE(llabs(b->now.total - b->base.total), llabs(a->now.total - a->base.total));
    return order ? order : COMPARE(a->node, b->node);
}

bool hot_spots_find(const struct tree *tree, bool is_memory, hot_spot_vec *spots, struct error *err)
{
    struct tally *tallies = mem_new(tree->plan->label_count, sizeof *tallies, err);
    bool ok = tallies != NULL;
    for (uint32_t i = 1; ok && i < tree->nodes.count; i++)
        tally_node(tree, i, is_memory, tallies);
    for (uint32_t label = 0; ok && label < tree->plan->label_count; label++)
        if (tallies[label].spot.node)
            ok = vec_push(spots, tallies[label].spot, err);
    vec_sort(spots, compare_spots);
    free(tallies);
    return ok;
}
