/* V8's samples, which come whole in a .cpuprofile and in chunks among trace events. */
#pragma once

#include "ingest/foreign/call_tree.h"
#include "ingest/foreign/document.h"

/* A trace event that holds part of a profile. */
struct v8_chunk {
    uint64_t key; /* equal in the chunks of one profile */
    double time;
    size_t position; /* in the file */
    uint32_t thread;
    json_t *data; /* a reference to its arguments' "data" */
};

typedef VEC(struct v8_chunk) v8_chunks;

/* `root` is what a .cpuprofile holds. `thread` may be NONE. */
void v8_add_profile(struct profile *profile, const json_t *root, uint32_t thread);
/* Takes them in any order, and frees them. */
void v8_add_chunks(struct profile *profile, v8_chunks *chunks);
