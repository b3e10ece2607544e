/* Netflix's nflxprofile, as FlameScope reads it. A sample names a node. Nodes form a tree under
 * node 0, by their children or their parents; or each is a command with its whole stack. */
#include "base/proto.h"
#include "base/units.h"
#include "ingest/foreign/call_tree.h"
#include "ingest/foreign/formats.h"
#include "protos/foreign.pb-c.h"

enum { ROOT_ID = 0 };

/* It opens with its start and its end, as two doubles. */
bool nflxprofile_matches(struct bytes head)
{
    return head.size >= 18 && head.data[0] == 0x09 && head.data[9] == 0x11;
}

/* A library's type, such as "kernel" or "jit", is all that the format tells of it. */
static uint32_t add_frame(struct profile *profile, ProtobufCBinaryData name,
                          ProtobufCBinaryData library_type, const Foreign__File *file)
{
    struct function function = {proto_bytes(name), proto_bytes(library_type)};
    if (bytes_is(function.library, "kernel"))
        function.library = bytes_of_text("[kernel.kallsyms]");
    if (file) {
        function.file = proto_bytes(file->name);
        function.line = file->line;
    }
    return profile_frame(profile, function);
}

/* A node's own stack becomes a chain above it, under negative ids that no file has. */
static void add_node(struct profile *profile, struct call_tree *tree, int64_t id,
                     const Foreign__Node *node, int64_t *spare_id)
{
    uint32_t frame = add_frame(profile, node->name, node->library_type, node->file);
    for (size_t i = 0; i < node->n_stack; i++) {
        call_tree_define(tree, --*spare_id, frame, profile->err);
        if (i > 0)
            call_tree_link(tree, *spare_id + 1, *spare_id, profile->err);
        const Foreign__NodeFrame *inner = node->stack[i];
        frame = add_frame(profile, inner->name, inner->library_type, inner->file);
    }
    bool is_root = id == ROOT_ID && !node->n_stack;
    call_tree_define(tree, id, is_root ? NONE : frame, profile->err);
    if (node->n_stack)
        call_tree_link(tree, *spare_id, id, profile->err);
    else if (node->parent && !is_root)
        call_tree_link(tree, node->parent, id, profile->err);
    for (size_t i = 0; i < node->n_children; i++)
        call_tree_link(tree, id, node->children[i], profile->err);
}

static void add_samples(struct profile *profile, struct call_tree *tree, const Foreign__Nflx *nflx)
{
    uint32_t metric = profile_sample_metric(profile);
    int64_t start = profile_number(nflx->start_time * (double)SECOND);
    double elapsed = 0;
    for (size_t i = 0; i < nflx->n_node_ids && !error_is_set(profile->err); i++) {
        elapsed += i < nflx->n_time_deltas ? nflx->time_deltas[i] : 0;
        int64_t ts = cell_if(nflx->n_time_deltas, start + profile_number(elapsed * (double)SECOND));
        uint32_t thread = NONE;
        if (i < nflx->n_pids)
            thread = profile_thread(profile, nflx->pids[i],
                                    i < nflx->n_tids ? nflx->tids[i] : nflx->pids[i]);

        struct profile_call call = call_tree_resolve(tree, nflx->node_ids[i], profile);
        profile_add(profile, metric, ts, thread, call, 1);
        if (i < nflx->n_values)
            profile_add(profile,
                        profile_metric(profile, bytes_of_text("value"), bytes_of_text("count")), ts,
                        thread, call, nflx->values[i]);
    }
}

void nflxprofile_read(struct profile *profile)
{
    Foreign__Nflx *nflx =
        proto_unpack(&foreign__nflx__descriptor, profile_load(profile), profile->err);
    if (!nflx) {
        profile_refuse(profile, "it is damaged");
        return;
    }
    struct call_tree tree = {0};
    int64_t spare_id = 0;
    for (size_t i = 0; i < nflx->n_nodes; i++)
        if (nflx->nodes[i]->node)
            add_node(profile, &tree, nflx->nodes[i]->id, nflx->nodes[i]->node, &spare_id);
    add_samples(profile, &tree, nflx);
    call_tree_destroy(&tree);
    proto_free(nflx);
}
