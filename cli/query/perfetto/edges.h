/* A directed graph whose nodes have any 64-bit ids. A node is its index, and its edges keep the
 * order in which they were added. A zeroed one is empty. */
#pragma once

#include "base/map.h"
#include "base/vec.h"

struct edge_node {
    int64_t id;
    uint32_t first_edge, last_edge; /* or NONE */
};

struct edge_link {
    uint32_t target;
    uint32_t next; /* of the same node, or NONE */
};

struct edges {
    VEC(struct edge_node) nodes;
    VEC(struct edge_link) links;
    struct map by_id;
};

#define FOR_EACH_EDGE(edge, edges, node)                                                           \
    for (uint32_t edge = (edges)->nodes.at[node].first_edge; (edge) != NONE;                       \
         (edge) = (edges)->links.at[edge].next)

void edges_destroy(struct edges *edges);
/* The node with this id, which is added if it is new; or NONE when memory runs out. */
uint32_t edges_node(struct edges *edges, int64_t id, struct error *err);
bool edges_add(struct edges *edges, int64_t from, int64_t to, struct error *err);

struct edge_visit {
    uint32_t node, parent; /* NONE for a start */
};
typedef VEC(struct edge_visit) visit_vec;

/* Lists the nodes that the starts reach, in the order in which Perfetto's searches meet them. */
bool edges_search(const struct edges *edges, const u32_vec *starts, bool breadth_first,
                  visit_vec *visits, struct error *err);
/* An array to free: by node, the length of the longest path to it from a start. Fails with
 * ERROR_USAGE if the starts reach a cycle. */
uint32_t *edges_levels(const struct edges *edges, const u32_vec *starts, struct error *err);
