/* A process's memory by mapping, as it comes beside a Java dump. */
#pragma once

#include "ingest/core/dumps.h"
#include "ingest/core/processes.h"

/* The rows of one packet, and what tells which dump they belong to. */
struct smaps_range {
    int64_t first_id, end_id;
    uint64_t writer;
    uint32_t upid;
    int64_t ts;
    size_t dumps_before;
};

struct smaps {
    struct context *context;
    struct processes *processes;
    struct dumps *dumps;

    struct rows rows;
    VEC(struct smaps_range) ranges;
};

void smaps_start(struct smaps *smaps);
void smaps_read(struct smaps *smaps, const struct packet *packet);
void smaps_finish(struct smaps *smaps);
