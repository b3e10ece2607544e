/* Folded stacks: "outer;inner WEIGHT", one stack a line. A diff has two weights, the base's first,
 * which is what flamegraph.pl and inferno draw as a differential graph. */
#include "report/graph/graph.h"

#include "base/text.h"

#include <inttypes.h>

static void add_frame(struct buf *stack, const char *label)
{
    size_t start = stack->size;
    text_add_printable(stack, bytes_of_text(label));
    for (size_t i = start; i < stack->size; i++)
        if (stack->data[i] == ';')
            stack->data[i] = ':';
}

bool graph_write_folded(const struct graph *graph, struct buf *out, struct error *err)
{
    const struct tree *tree = graph->tree;
    size_t *lengths = mem_new(tree->depth + 1, sizeof *lengths, err); /* of the stack, by depth */
    if (!lengths)
        return false;
    struct buf stack = {0};
    for (size_t i = 1; i < tree->nodes.count; i++) {
        const struct tree_node *node = &tree->nodes.at[i];
        stack.size = lengths[node->depth - 1];
        if (node->depth > 1)
            buf_add_char(&stack, ';');
        add_frame(&stack, tree_label(tree, node));
        lengths[node->depth] = stack.size;
        if (node->now.self == 0 && node->base.self == 0)
            continue;
        buf_add_bytes(out, buf_bytes(&stack));
        if (tree->is_diff)
            buf_printf(out, " %" PRId64, node->base.self);
        buf_printf(out, " %" PRId64 "\n", node->now.self);
    }
    bool ok = buf_check(&stack, err);
    buf_destroy(&stack);
    free(lengths);
    return ok;
}
