/* The CPU samples of linux.perf. */
#pragma once

#include "ingest/store/rows.h"
#include "trace/packet.h"

struct import;

struct cpu {
    struct rows perf_samples, samples;
    struct map sessions; /* by writer */
};

void cpu_start(struct import *import);
void cpu_read_sample(struct import *import, const struct packet *packet);
void cpu_finish(struct import *import);
