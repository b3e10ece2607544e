/* The dominator tree, by Lengauer and Tarjan's algorithm with path compression. (Semi-NCA is a
 * little faster, but quadratic on a long list whose tail is shared.)
 *
 * A vertex is a reachable object under its depth-first number. Vertex 0 is a virtual root with an
 * edge to every root, and is the only one with no object. The search itself handles the edges that
 * point forward, so only those that point back are stored. */
#include "heapgraph/measure.h"

struct vertex {
    uint32_t ancestor; /* its parent in the search, and later a short cut towards the top */
    uint32_t semi;     /* its semidominator, once it has been processed */
    uint32_t lowest;   /* the vertex of least `semi` on the way up to `ancestor` */
};

struct edge {
    uint32_t from, to;
};

/* Where the search stands in one object's references. */
struct visit {
    uint32_t vertex, next_reference;
};

struct dominator_search {
    struct heapgraph *graph;
    struct vertex *vertices;
    uint32_t count;
    uint32_t *object_of, *vertex_of; /* 0 for an object not yet visited */
    VEC(struct edge) back_edges;
    VEC(struct visit) visits;
    uint32_t *sources, *source_ends; /* the back edges again, by target */

    uint32_t *idom;   /* by vertex; until then, the next in its bucket */
    uint32_t *bucket; /* the head of the list of those whose semidominator it is */
    uint32_t *path;   /* for evaluate() */
};

static bool visit(struct dominator_search *search, uint32_t object, uint32_t parent,
                  struct error *err)
{
    const struct heapgraph_object *data = &search->graph->objects.at[object];
    uint32_t vertex = search->count++;
    search->vertex_of[object] = vertex;
    search->object_of[vertex] = object;
    search->vertices[vertex] = (struct vertex){
        .ancestor = parent,
        .semi = data->root_type == NOT_A_ROOT ? parent : 0,
        .lowest = vertex,
    };
    for (uint32_t i = 0; i < MIN_OF(data->reference_count, 16U); i++) {
        uint32_t target = search->graph->targets.at[data->first_reference + i];
        if (target != NONE) {
            __builtin_prefetch(&search->vertex_of[target]);
            __builtin_prefetch(&search->graph->objects.at[target]);
        }
    }
    return data->reference_count == 0 ||
           vec_push(&search->visits, ((struct visit){vertex, data->first_reference}), err);
}

static bool note_edge(struct dominator_search *search, uint32_t from, uint32_t to,
                      struct error *err)
{
    if (from > to)
        return vec_push(&search->back_edges, ((struct edge){from, to}), err);
    search->vertices[to].semi = MIN_OF(search->vertices[to].semi, from);
    return true;
}

static bool search_from(struct dominator_search *search, uint32_t root, struct error *err)
{
    const struct heapgraph *graph = search->graph;
    bool ok = visit(search, root, 0, err);
    while (ok && search->visits.count) {
        struct visit top = vec_last(&search->visits);
        const struct heapgraph_object *object = &graph->objects.at[search->object_of[top.vertex]];
        bool is_weak = heapgraph_is_weak(graph, object);
        uint32_t end = object->first_reference + object->reference_count, found = NONE;
        while (ok && found == NONE && top.next_reference < end) {
            uint32_t target = heapgraph_follow(graph, top.next_reference++, is_weak);
            if (target != NONE && search->vertex_of[target])
                ok = note_edge(search, top.vertex, search->vertex_of[target], err);
            else
                found = target;
        }
        vec_last(&search->visits) = top;
        search->visits.count -= top.next_reference == end;
        if (ok && found != NONE)
            ok = visit(search, found, top.vertex, err);
    }
    return ok;
}

/* Groups the edges that can still matter by their targets, with a counting sort. */
static bool sort_back_edges(struct dominator_search *search, struct error *err)
{
    uint32_t *ends = search->source_ends;
    size_t kept = 0;
    for (size_t i = 0; i < search->back_edges.count; i++) {
        struct edge edge = search->back_edges.at[i];
        if (search->vertices[edge.to].semi > 0) {
            search->back_edges.at[kept++] = edge;
            ends[edge.to + 1]++;
        }
    }
    search->sources = mem_resize(NULL, kept, sizeof *search->sources, err);
    if (!search->sources)
        return false;
    for (uint32_t w = 0; w < search->count; w++)
        ends[w + 1] += ends[w];
    for (size_t i = 0; i < kept; i++)
        search->sources[ends[search->back_edges.at[i].to]++] = search->back_edges.at[i].from;
    return true;
}

/* The vertex of least semidominator on the way up from `start`, among those numbered `linked` or
 * more, which have been processed. */
static inline uint32_t evaluate(struct dominator_search *search, uint32_t start, uint32_t linked)
{
    struct vertex *vertices = search->vertices;
    uint32_t length = 0, top = start;
    for (; vertices[top].ancestor >= linked; top = vertices[top].ancestor)
        search->path[length++] = top;
    while (length > 0) {
        uint32_t below = search->path[--length];
        if (vertices[vertices[top].lowest].semi < vertices[vertices[below].lowest].semi)
            vertices[below].lowest = vertices[top].lowest;
        vertices[below].ancestor = vertices[top].ancestor;
        top = below;
    }
    return vertices[start].lowest;
}

static void empty_bucket(struct dominator_search *search, uint32_t owner)
{
    for (uint32_t member = search->bucket[owner], next; member; member = next) {
        uint32_t lowest = evaluate(search, member, owner + 1);
        next = search->idom[member];
        search->idom[member] = search->vertices[lowest].semi < owner ? lowest : owner;
    }
}

static void find_immediate_dominators(struct dominator_search *search)
{
    struct vertex *vertices = search->vertices;
    for (uint32_t w = search->count - 1; w > 0; w--) {
        struct vertex *vertex = &vertices[w];
        empty_bucket(search, w);
        for (uint32_t edge = search->source_ends[w]; edge-- > search->source_ends[w - 1];) {
            __builtin_prefetch(&vertices[search->sources[edge - MIN_OF(edge, 16U)]]);
            uint32_t lowest = evaluate(search, search->sources[edge], w + 1);
            vertex->semi = MIN_OF(vertex->semi, vertices[lowest].semi);
        }
        /* Most objects have one holder. Neither that nor the top needs a bucket. */
        if (vertex->semi == vertex->ancestor || vertex->semi == 0) {
            search->idom[w] = vertex->semi;
        } else {
            search->idom[w] = search->bucket[vertex->semi];
            search->bucket[vertex->semi] = w;
        }
    }
    for (uint32_t w = 1; w < search->count; w++)
        if (search->idom[w] != vertices[w].semi)
            search->idom[w] = search->idom[search->idom[w]];
}

static bool name_dominators(const struct dominator_search *search, struct error *err)
{
    struct heapgraph *graph = search->graph;
    graph->dominator = mem_resize(NULL, graph->objects.count, sizeof(uint32_t), err);
    if (!graph->dominator)
        return false;
    for (size_t object = 0; object < graph->objects.count; object++)
        graph->dominator[object] = NONE;
    for (uint32_t w = 1; w < search->count; w++)
        graph->dominator[search->object_of[w]] = search->object_of[search->idom[w]];
    return true;
}

static bool sum_dominated(struct heapgraph *graph, const uint32_t *order, struct error *err)
{
    size_t count = graph->objects.count;
    graph->dominated_count = mem_new(count, sizeof(uint32_t), err);
    graph->dominated_bytes = mem_new(count, sizeof(int64_t), err);
    if (graph->native_bytes)
        graph->dominated_native_bytes = mem_new(count, sizeof(int64_t), err);
    if (error_is_set(err))
        return false;

    for (uint32_t place = graph->reachable_count; place-- > 0;) {
        uint32_t object = order[place], above = graph->dominator[object];
        graph->dominated_count[object] += 1;
        graph->dominated_bytes[object] += graph->objects.at[object].size;
        if (graph->native_bytes)
            graph->dominated_native_bytes[object] += graph->native_bytes[object];
        if (above == NONE)
            continue;
        graph->dominated_count[above] += graph->dominated_count[object];
        graph->dominated_bytes[above] += graph->dominated_bytes[object];
        if (graph->native_bytes)
            graph->dominated_native_bytes[above] += graph->dominated_native_bytes[object];
    }
    return true;
}

/* Each subtree takes the next free places of its dominator's. */
bool heapgraph_complete_dominators(struct heapgraph *graph, const uint32_t *order,
                                   struct error *err)
{
    uint32_t *free_place = mem_resize(NULL, graph->objects.count, sizeof *free_place, err);
    uint32_t free_at_top = 0;
    graph->by_dominator = mem_resize(NULL, graph->reachable_count, sizeof(uint32_t), err);
    bool ok = sum_dominated(graph, order, err);
    for (uint32_t i = 0; ok && i < graph->reachable_count; i++) {
        uint32_t object = order[i], above = graph->dominator[object];
        uint32_t *place = above == NONE ? &free_at_top : &free_place[above];
        graph->by_dominator[*place] = object;
        free_place[object] = *place + 1;
        *place += graph->dominated_count[object];
    }
    free(free_place);
    return ok;
}

bool heapgraph_find_dominators(struct heapgraph *graph, struct error *err)
{
    size_t count = (size_t)graph->reachable_count + 1;
    struct dominator_search search = {
        .graph = graph,
        .count = 1,
        .vertices = mem_new(count, sizeof(struct vertex), err),
        .object_of = mem_new(count, sizeof(uint32_t), err),
        .vertex_of = mem_new(graph->objects.count, sizeof(uint32_t), err),
        .source_ends = mem_new(count + 1, sizeof(uint32_t), err),
        .idom = mem_new(count, sizeof(uint32_t), err),
        .bucket = mem_new(count, sizeof(uint32_t), err),
        .path = mem_new(count, sizeof(uint32_t), err),
    };
    bool ok = !error_is_set(err);
    if (ok)
        search.object_of[0] = NONE;
    for (uint32_t i = 0; ok && i < graph->reachable_count; i++) {
        uint32_t root = graph->by_distance[i];
        if (graph->distance[root] > 0)
            break;
        ok = search.vertex_of[root] || search_from(&search, root, err);
    }
    free(search.vertex_of);
    vec_free(&search.visits);
    ok = ok && sort_back_edges(&search, err);
    vec_free(&search.back_edges);
    if (ok)
        find_immediate_dominators(&search);
    free(search.vertices);
    free(search.sources);
    free(search.source_ends);
    free(search.bucket);
    free(search.path);

    ok = ok && name_dominators(&search, err);
    free(search.idom);
    ok = ok && heapgraph_complete_dominators(graph, search.object_of + 1, err);
    free(search.object_of);
    return ok;
}
