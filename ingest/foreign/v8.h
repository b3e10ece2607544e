/* V8's samples, which come whole in a .cpuprofile and in chunks among trace events. */
#pragma once

#include "ingest/foreign/call_tree.h"
#include "ingest/foreign/document.h"

struct v8_profile {
    struct call_tree tree;
    uint32_t thread; /* or NONE */
    double time;     /* of the last sample, in microseconds */
};

void v8_add_nodes(struct profile *profile, struct v8_profile *v8, const json_t *nodes);
/* Each sample counts once, and for the time since the one before. */
void v8_add_samples(struct profile *profile, struct v8_profile *v8, const json_t *node_ids,
                    const json_t *time_deltas);
