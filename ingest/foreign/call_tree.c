#include "ingest/foreign/call_tree.h"

void call_tree_destroy(struct call_tree *tree)
{
    vec_free(&tree->nodes);
    map_destroy(&tree->by_id);
    vec_free(&tree->path);
}

static uint32_t find(struct call_tree *tree, int64_t id, struct error *err)
{
    uint32_t next = (uint32_t)tree->nodes.count;
    if (!vec_reserve(&tree->nodes, 1, err))
        return NONE;
    uint32_t index = map_get_or_add(&tree->by_id, (uint64_t)id, next, err);
    if (index == next)
        tree->nodes.at[tree->nodes.count++] = (struct call_node){.frame = NONE, .parent = NONE};
    return index;
}

void call_tree_define(struct call_tree *tree, int64_t id, uint32_t frame, struct error *err)
{
    uint32_t index = find(tree, id, err);
    if (index != NONE) {
        tree->nodes.at[index].is_defined = true;
        tree->nodes.at[index].frame = frame;
    }
}

void call_tree_link(struct call_tree *tree, int64_t parent_id, int64_t child_id, struct error *err)
{
    uint32_t parent = find(tree, parent_id, err), child = find(tree, child_id, err);
    if (child != NONE)
        tree->nodes.at[child].parent = parent;
}

struct profile_call call_tree_resolve(struct call_tree *tree, int64_t id, struct profile *profile)
{
    uint32_t index = find(tree, id, profile->err);
    if (index != NONE && !tree->nodes.at[index].is_defined && !tree->may_lack_nodes)
        profile_refuse(profile, "a sample names the node %lld, which is not defined",
                       (long long)id);

    tree->path.count = 0;
    for (; !error_is_set(profile->err) && index != NONE && !tree->nodes.at[index].is_resolved;
         index = tree->nodes.at[index].parent) {
        if (tree->path.count == tree->nodes.count)
            profile_refuse(profile, "the node %lld has callers in a circle", (long long)id);
        (void)vec_push(&tree->path, index, profile->err);
    }
    if (error_is_set(profile->err))
        return NO_CALL;

    struct profile_call call = index == NONE ? NO_CALL : tree->nodes.at[index].call;
    while (tree->path.count) {
        struct call_node *node = &tree->nodes.at[tree->path.at[--tree->path.count]];
        if (!node->is_defined && tree->may_lack_nodes)
            node->frame = profile_frame(profile, (struct function){bytes_of_text("[lost]")});
        if (node->frame != NONE)
            call = profile_call(profile, call, node->frame);
        node->call = call;
        node->is_resolved = true;
    }
    return call;
}
