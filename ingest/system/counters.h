/* Polled values over time, per process and for the whole system. */
#pragma once

#include "ingest/core/processes.h"
#include "ingest/system/metadata.h"

struct counters {
    struct context *context;
    struct processes *processes;
    struct metadata *metadata;

    struct rows tracks, values;
    struct map by_process; /* (upid, field number) to track */
    struct map by_name;    /* a name's address to track */
};

void counters_start(struct counters *counters);
void counters_read_processes(struct counters *counters, const struct packet *packet);
void counters_read_system(struct counters *counters, const struct packet *packet);
void counters_finish(struct counters *counters);
