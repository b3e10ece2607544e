/* A process's memory by mapping, as it comes beside a Java dump. */
#pragma once

#include "base/vec.h"
#include "ingest/store/rows.h"
#include "trace/packet.h"

struct import;

/* The rows of one packet, and what tells which dump they belong to. */
struct smaps_range {
    int64_t first_id, end_id;
    uint64_t writer;
    uint32_t upid;
    int64_t ts;
    size_t dumps_before;
};

struct smaps {
    struct rows rows;
    VEC(struct smaps_range) ranges;
};

void smaps_start(struct import *import);
void smaps_read(struct import *import, const struct packet *packet);
void smaps_finish(struct import *import);
