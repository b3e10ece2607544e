#include "cli/query/perfetto/edges.h"

void edges_destroy(struct edges *edges)
{
    vec_free(&edges->nodes);
    vec_free(&edges->links);
    map_destroy(&edges->by_id);
}

uint32_t edges_node(struct edges *edges, int64_t id, struct error *err)
{
    uint32_t next = (uint32_t)edges->nodes.count;
    uint32_t node = vec_reserve(&edges->nodes, 1, err)
                        ? map_get_or_add(&edges->by_id, (uint64_t)id, next, err)
                        : NONE;
    if (node == next)
        edges->nodes.at[edges->nodes.count++] = (struct edge_node){id, NONE, NONE};
    return node;
}

bool edges_add(struct edges *edges, int64_t from, int64_t to, struct error *err)
{
    uint32_t source = edges_node(edges, from, err), target = edges_node(edges, to, err);
    uint32_t edge = (uint32_t)edges->links.count;
    if (error_is_set(err) || !vec_push(&edges->links, ((struct edge_link){target, NONE}), err))
        return false;
    struct edge_node *node = &edges->nodes.at[source];
    *(node->last_edge == NONE ? &node->first_edge : &edges->links.at[node->last_edge].next) = edge;
    node->last_edge = edge;
    return true;
}

struct edge_search {
    const struct edges *edges;
    visit_vec *visits;
    bool *was_met;
    struct error *err;
};

/* Whether the node is new. */
static bool meet(struct edge_search *search, uint32_t node, uint32_t parent)
{
    if (search->was_met[node])
        return false;
    search->was_met[node] = true;
    return vec_push(search->visits, ((struct edge_visit){node, parent}), search->err);
}

static void search_breadth_first(struct edge_search *search, const u32_vec *starts)
{
    for (size_t i = 0; i < starts->count; i++)
        meet(search, starts->at[i], NONE);
    for (size_t i = 0; i < search->visits->count; i++) {
        uint32_t node = search->visits->at[i].node;
        FOR_EACH_EDGE(edge, search->edges, node)
        meet(search, search->edges->links.at[edge].target, node);
    }
}

/* Perfetto takes the last start first. */
static void search_depth_first(struct edge_search *search, const u32_vec *starts)
{
    const struct edges *edges = search->edges;
    struct search_step {
        uint32_t node, edge;
    } *path = mem_new(edges->nodes.count, sizeof *path, search->err);
    for (size_t i = starts->count, depth = 0; path && (depth || i);) {
        uint32_t node, parent = NONE;
        if (depth == 0) {
            node = starts->at[--i];
        } else if (path[depth - 1].edge == NONE) {
            depth--;
            continue;
        } else {
            struct edge_link link = edges->links.at[path[depth - 1].edge];
            path[depth - 1].edge = link.next;
            parent = path[depth - 1].node;
            node = link.target;
        }
        if (meet(search, node, parent))
            path[depth++] = (struct search_step){node, edges->nodes.at[node].first_edge};
    }
    free(path);
}

bool edges_search(const struct edges *edges, const u32_vec *starts, bool breadth_first,
                  visit_vec *visits, struct error *err)
{
    struct edge_search search = {edges, visits, mem_new(edges->nodes.count, sizeof(bool), err),
                                 err};
    if (search.was_met)
        (breadth_first ? search_breadth_first : search_depth_first)(&search, starts);
    free(search.was_met);
    return !error_is_set(err);
}

/* Kahn's order: a node is ready once all edges to it from the reached nodes have been followed. */
static bool find_levels(const struct edges *edges, const visit_vec *reached, uint32_t *waiting,
                        uint32_t *levels, struct error *err)
{
    u32_vec ready = {0};
    if (!vec_reserve(&ready, reached->count, err))
        return false;
    for (size_t i = 0; i < reached->count; i++)
        FOR_EACH_EDGE(edge, edges, reached->at[i].node)
    waiting[edges->links.at[edge].target]++;
    for (size_t i = 0; i < reached->count; i++)
        if (!waiting[reached->at[i].node])
            ready.at[ready.count++] = reached->at[i].node;
    for (size_t i = 0; i < ready.count; i++) {
        FOR_EACH_EDGE(edge, edges, ready.at[i])
        {
            uint32_t target = edges->links.at[edge].target;
            levels[target] = MAX_OF(levels[target], levels[ready.at[i]] + 1);
            if (--waiting[target] == 0)
                ready.at[ready.count++] = target;
        }
    }
    if (ready.count < reached->count) {
        error_set(err, ERROR_USAGE, "an aggregating scan met a cycle");
        error_advise(err, "Scan a tree, such as the dominator tree.");
    }
    vec_free(&ready);
    return !error_is_set(err);
}

uint32_t *edges_levels(const struct edges *edges, const u32_vec *starts, struct error *err)
{
    visit_vec reached = {0};
    uint32_t *waiting = mem_new(edges->nodes.count, sizeof *waiting, err);
    uint32_t *levels = mem_new(edges->nodes.count, sizeof *levels, err);
    if (!waiting || !levels || !edges_search(edges, starts, true, &reached, err) ||
        !find_levels(edges, &reached, waiting, levels, err)) {
        free(levels);
        levels = NULL;
    }
    free(waiting);
    vec_free(&reached);
    return levels;
}
