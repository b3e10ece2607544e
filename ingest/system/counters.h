/* Polled values over time, per process and for the whole system. */
#pragma once

#include "ingest/store/rows.h"
#include "trace/packet.h"

struct import;

struct counters {
    struct rows tracks, values;
    struct map by_process; /* (upid, field number) to track */
    struct map by_name;    /* a name's address to track */
};

void counters_start(struct import *import);
void counters_read_processes(struct import *import, const struct packet *packet);
void counters_read_system(struct import *import, const struct packet *packet);
void counters_finish(struct import *import);
