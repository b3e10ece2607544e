/* V8's .cpuprofile, from `node --cpu-prof` or Chrome's developer tools. */
#include "ingest/foreign/v8.h"

#include "ingest/foreign/formats.h"

struct v8_profile {
    struct call_tree tree;
    uint32_t thread; /* or NONE */
    double time;     /* of the last sample, in microseconds */
    struct map idle; /* the ids of the nodes that stand for waiting */
};

static int64_t id_of(const json_t *value)
{
    return profile_number(json_number_value(value));
}

static void v8_profile_destroy(struct v8_profile *v8)
{
    call_tree_destroy(&v8->tree);
    map_destroy(&v8->idle);
}

static bool is_idle(const struct v8_profile *v8, int64_t id)
{
    return map_get(&v8->idle, (uint64_t)id) != NONE;
}

/* Before 2016, a node held its function and its children themselves, and lines counted from 1. */
static void add_node(struct profile *profile, struct v8_profile *v8, const json_t *node)
{
    const json_t *call_frame = json_object_get(node, "callFrame");
    const json_t *place = call_frame ? call_frame : node;
    const json_t *parent = json_object_get(node, "parent");
    const json_t *children = json_object_get(node, "children");
    int64_t id = id_of(json_object_get(node, "id"));
    struct bytes name = json_member_text(place, "functionName");
    int64_t line = id_of(json_object_get(place, "lineNumber")) + (call_frame != NULL);

    uint32_t frame =
        bytes_is(name, "(root)")
            ? NONE
            : profile_script_frame(profile, name, json_member_text(place, "url"), line);
    call_tree_define(&v8->tree, id, frame, profile->err);
    if (bytes_is(name, "(idle)"))
        map_set(&v8->idle, (uint64_t)id, 1, profile->err);
    if (parent)
        call_tree_link(&v8->tree, id_of(parent), id, profile->err);
    for (size_t i = 0; i < json_array_size(children); i++) {
        const json_t *child = json_array_get(children, i);
        child = json_is_object(child) ? json_object_get(child, "id") : child;
        call_tree_link(&v8->tree, id, id_of(child), profile->err);
    }
}

static void add_nodes(struct profile *profile, struct v8_profile *v8, const json_t *nodes)
{
    for (size_t i = 0; i < json_array_size(nodes); i++)
        add_node(profile, v8, json_array_get(nodes, i));
}

/* Each sample counts once, and for the time since the one before, which can be negative. One
 * that was taken while nothing ran is neither a sample of work nor CPU time. */
static void add_samples(struct profile *profile, struct v8_profile *v8, const json_t *node_ids,
                        const json_t *timing)
{
    const json_t *deltas = json_object_get(timing, "timeDeltas");
    const json_t *times = json_object_get(timing, "timestamps");
    bool has_times = json_array_size(deltas) || json_array_size(times);
    if (json_array_size(times))
        v8->time = json_number_value(json_array_get(times, 0));

    for (size_t i = 0; i < json_array_size(node_ids) && !error_is_set(profile->err); i++) {
        int64_t id = id_of(json_array_get(node_ids, i));
        struct profile_call call = call_tree_resolve(&v8->tree, id, profile);
        double delta = i < json_array_size(times)
                           ? json_number_value(json_array_get(times, i)) - v8->time
                           : json_number_value(json_array_get(deltas, i));
        v8->time += delta;
        if (is_idle(v8, id))
            continue;
        int64_t ts = has_times ? profile_number(v8->time * 1000) : NO_TIME;
        profile_add(profile, profile_sample_metric(profile), ts, v8->thread, call, 1);
        if (delta > 0)
            profile_add(
                profile,
                profile_metric(profile, bytes_of_text("cpu"), bytes_of_text("microseconds")), ts,
                v8->thread, call, profile_number(delta));
    }
}

/* A profile that lists no samples has only its counts. */
static void add_hits(struct profile *profile, struct v8_profile *v8, const json_t *nodes)
{
    for (size_t i = 0; i < json_array_size(nodes); i++) {
        const json_t *node = json_array_get(nodes, i);
        int64_t id = id_of(json_object_get(node, "id"));
        struct profile_call call = call_tree_resolve(&v8->tree, id, profile);
        if (!is_idle(v8, id))
            profile_add(profile, profile_sample_metric(profile), NO_TIME, NONE, call,
                        id_of(json_object_get(node, "hitCount")));
    }
}

/* A new array of `head` and all the nodes nested in it. */
static json_t *flatten(json_t *head, struct error *err)
{
    json_t *nodes = json_pack("[O]", head);
    bool ok = nodes;
    for (size_t i = 0; ok && i < json_array_size(nodes); i++) {
        json_t *children = json_object_get(json_array_get(nodes, i), "children");
        ok = !json_is_array(children) || json_array_extend(nodes, children) == 0;
    }
    if (!ok)
        error_out_of_memory(err);
    return nodes;
}

void v8_add_profile(struct profile *profile, const json_t *root, uint32_t thread)
{
    json_t *head = json_object_get(root, "head");
    const json_t *samples = json_object_get(root, "samples");
    if (json_object_get(head, "selfSize"))
        profile_refuse(profile, "it is a V8 heap profile, and only CPU profiles are read");
    json_t *nodes =
        head ? flatten(head, profile->err) : json_incref(json_object_get(root, "nodes"));
    if (!json_is_array(nodes))
        profile_refuse(profile, "it has no list of nodes");

    struct v8_profile v8 = {.thread = thread, .time = json_member_number(root, "startTime")};
    add_nodes(profile, &v8, nodes);
    if (json_array_size(samples))
        add_samples(profile, &v8, samples, root);
    else
        add_hits(profile, &v8, nodes);
    v8_profile_destroy(&v8);
    json_decref(nodes);
}

static int compare_chunks(const void *left, const void *right)
{
    const struct v8_chunk *a = left, *b = right;
    if (a->key != b->key)
        return COMPARE(a->key, b->key);
    return a->time != b->time ? COMPARE(a->time, b->time) : COMPARE(a->position, b->position);
}

/* The first chunk is on the thread that was sampled. Each defines only its new nodes, so some are
 * missing where Chrome's ring buffer overwrote a chunk. */
void v8_add_chunks(struct profile *profile, v8_chunks *chunks)
{
    struct v8_profile v8 = {0};
    vec_sort(chunks, compare_chunks);
    for (size_t i = 0; i < chunks->count; i++) {
        const struct v8_chunk *chunk = &chunks->at[i];
        if (i == 0 || chunk->key != chunk[-1].key) {
            v8_profile_destroy(&v8);
            v8 = (struct v8_profile){{.may_lack_nodes = true}, chunk->thread, chunk->time};
        }
        if (json_object_get(chunk->data, "startTime"))
            v8.time = json_member_number(chunk->data, "startTime");
        const json_t *part = json_object_get(chunk->data, "cpuProfile");
        add_nodes(profile, &v8, json_object_get(part, "nodes"));
        add_samples(profile, &v8, json_object_get(part, "samples"), chunk->data);
        json_decref(chunk->data);
    }
    v8_profile_destroy(&v8);
    vec_free(chunks);
}

void cpuprofile_read(struct profile *profile)
{
    json_t *document = document_load(profile);
    const json_t *wrapped = json_object_get(document, "profile"); /* as the inspector replies */
    v8_add_profile(profile, wrapped ? wrapped : document, NONE);
    json_decref(document);
}
