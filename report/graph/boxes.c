#include "report/graph/boxes.h"

int64_t *box_widths(const struct tree *tree, struct error *err)
{
    int64_t *widths = mem_new(tree->nodes.count, sizeof *widths, err);
    for (size_t i = tree->nodes.count - 1; widths && i > 0; i--) {
        const struct tree_node *node = &tree->nodes.at[i];
        widths[i] += MAX_OF(node->now.self, node->base.self);
        widths[node->parent] += widths[i];
    }
    return widths;
}

int64_t box_least_width(const struct tree *tree, const int64_t *widths, size_t limit)
{
    size_t counts[63] = {0}; /* by the highest bit of the width */
    for (size_t i = 1; i < tree->nodes.count; i++) {
        int bit = 0;
        while (widths[i] >> (bit + 1))
            bit++;
        counts[bit]++;
    }
    int bit = COUNT_OF(counts) - 1;
    for (size_t reached = counts[bit]; bit > 0 && reached + counts[bit - 1] <= limit;)
        reached += counts[--bit];
    return INT64_C(1) << bit;
}

/* A node whose children are being laid out. */
struct open_node {
    int64_t next_left;
    struct box small;
};

typedef VEC(struct open_node) open_node_vec;

static bool close_nodes(box_vec *boxes, open_node_vec *open, size_t depth, struct error *err)
{
    for (; open->count > depth; open->count--) {
        struct open_node *last = &vec_last(open);
        last->small.left = last->next_left;
        if (last->small.merged > 0 && !vec_push(boxes, last->small, err))
            return false;
    }
    return true;
}

bool boxes_lay_out(box_vec *boxes, const struct tree *tree, const int64_t *widths, int64_t least,
                   struct error *err)
{
    open_node_vec open = {0};
    bool ok = true;
    for (size_t i = 0; ok && i < tree->nodes.count;) {
        const struct tree_node *node = &tree->nodes.at[i];
        struct box box = {node, .depth = node->depth, .width = widths[i], node->now, node->base};
        ok = close_nodes(boxes, &open, node->depth, err);
        if (open.count > 0 && box.width < least) {
            struct box *small = &vec_last(&open).small;
            small->merged++;
            small->width += box.width;
            small->now.self = small->now.total += node->now.total;
            small->base.self = small->base.total += node->base.total;
            i = node->end;
            continue;
        }
        if (open.count > 0) {
            box.left = vec_last(&open).next_left;
            vec_last(&open).next_left += box.width;
        }
        struct open_node opened = {box.left, {node, .depth = node->depth + 1}};
        ok = ok && vec_push(boxes, box, err) && vec_push(&open, opened, err);
        i++;
    }
    ok = ok && close_nodes(boxes, &open, 0, err);
    vec_free(&open);
    return ok;
}
