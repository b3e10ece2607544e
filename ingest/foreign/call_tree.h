/* A call tree whose nodes have ids, as V8 and nflxprofile write one. Nodes and links may come in
 * any order, and samples name the nodes. A zeroed one is empty. */
#pragma once

#include "ingest/foreign/profile.h"

struct call_node {
    bool is_defined, is_resolved;
    uint32_t frame;  /* NONE for a root that is not drawn */
    uint32_t parent; /* an index, or NONE */
    struct profile_call call;
};

struct call_tree {
    VEC(struct call_node) nodes;
    struct map by_id;
    u32_vec path;
    bool may_lack_nodes; /* they are then drawn as "[lost]" */
};

void call_tree_destroy(struct call_tree *tree);
void call_tree_define(struct call_tree *tree, int64_t id, uint32_t frame, struct error *err);
void call_tree_link(struct call_tree *tree, int64_t parent_id, int64_t child_id, struct error *err);
/* The stack that ends at a node. The profile is refused if there is none and must be. */
struct profile_call call_tree_resolve(struct call_tree *tree, int64_t id, struct profile *profile);
