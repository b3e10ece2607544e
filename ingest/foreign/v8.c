/* V8's .cpuprofile, from `node --cpu-prof` or Chrome's developer tools. */
#include "ingest/foreign/v8.h"

#include "ingest/foreign/formats.h"

static int64_t id_of(const json_t *value)
{
    return profile_number(json_number_value(value));
}

void v8_add_nodes(struct profile *profile, struct v8_profile *v8, const json_t *nodes)
{
    for (size_t i = 0; i < json_array_size(nodes); i++) {
        const json_t *node = json_array_get(nodes, i), *place = json_object_get(node, "callFrame");
        const json_t *parent = json_object_get(node, "parent");
        const json_t *children = json_object_get(node, "children");
        int64_t id = id_of(json_object_get(node, "id"));
        struct bytes name = json_member_text(place, "functionName");
        int64_t line = id_of(json_object_get(place, "lineNumber")) + 1; /* it counts from 0 */

        uint32_t frame =
            bytes_is(name, "(root)")
                ? NONE
                : profile_script_frame(profile, name, json_member_text(place, "url"), line);
        call_tree_define(&v8->tree, id, frame, profile->err);
        if (parent)
            call_tree_link(&v8->tree, id_of(parent), id, profile->err);
        for (size_t k = 0; k < json_array_size(children); k++)
            call_tree_link(&v8->tree, id, id_of(json_array_get(children, k)), profile->err);
    }
}

void v8_add_samples(struct profile *profile, struct v8_profile *v8, const json_t *node_ids,
                    const json_t *time_deltas)
{
    for (size_t i = 0; i < json_array_size(node_ids) && !error_is_set(profile->err); i++) {
        struct call call =
            call_tree_resolve(&v8->tree, id_of(json_array_get(node_ids, i)), profile);
        double delta = json_number_value(json_array_get(time_deltas, i)); /* it can be negative */
        v8->time += delta;
        int64_t ts = json_array_size(time_deltas) ? profile_number(v8->time * 1000) : NO_TIME;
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
        struct call call =
            call_tree_resolve(&v8->tree, id_of(json_object_get(node, "id")), profile);
        profile_add(profile, profile_sample_metric(profile), NO_TIME, NONE, call,
                    id_of(json_object_get(node, "hitCount")));
    }
}

void cpuprofile_read(struct profile *profile)
{
    json_t *document = document_load(profile);
    const json_t *wrapped = json_object_get(document, "profile"); /* as the inspector replies */
    const json_t *root = wrapped ? wrapped : document;
    const json_t *nodes = json_object_get(root, "nodes"),
                 *samples = json_object_get(root, "samples");
    if (!json_is_array(nodes))
        profile_refuse(profile, "it has no list of nodes");

    struct v8_profile v8 = {.thread = NONE, .time = json_member_number(root, "startTime")};
    v8_add_nodes(profile, &v8, nodes);
    if (json_array_size(samples))
        v8_add_samples(profile, &v8, samples, json_object_get(root, "timeDeltas"));
    else
        add_hits(profile, &v8, nodes);
    call_tree_destroy(&v8.tree);
    json_decref(document);
}
