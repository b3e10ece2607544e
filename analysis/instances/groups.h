/* Every holder of a class's instances, from the objects of one Java dump. Instances of one class
 * that have the same holders are one group. holders.h has what the summaries alone can tell. */
#pragma once

#include "analysis/instances/holders.h"
#include "heaprules/marked_path.h"

struct instance_group {
    const char *class;
    enum liveness liveness;
    int64_t count, bytes;
    int64_t retained;      /* native bytes included */
    marked_path_vec paths; /* of one instance, for each of its holders */
    /* Something far larger that it keeps, but does not retain since another holder does too. */
    struct {
        const char *class; /* or NULL */
        int64_t retained;
        bool is_dead;
    } leads_to;
};

struct instance_groups {
    VEC(struct instance_group) all; /* those that retain the most come first */
    size_t omitted_groups;
    int64_t omitted_count;
    struct intern texts;
};

/* Of the reachable instances of `holders->classes`, with at most `limit` groups. */
bool instance_groups_find(struct instance_groups *groups, const struct heapgraph *graph,
                          const struct holders *holders, size_t limit, struct error *err);
/* Call it after a failure too, or on a zeroed one. */
void instance_groups_destroy(struct instance_groups *groups);
