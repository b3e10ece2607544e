/* The CPU samples of linux.perf. */
#pragma once

#include "ingest/core/processes.h"
#include "ingest/stacks/interned.h"
#include "ingest/stacks/stacks.h"

struct cpu {
    struct context *context;
    struct processes *processes;
    struct stacks *stacks;
    struct interned *interned;

    struct rows perf_samples, samples, losses;
    struct map sessions; /* by writer */
};

void cpu_start(struct cpu *cpu);
void cpu_read_sample(struct cpu *cpu, const struct packet *packet);
void cpu_finish(struct cpu *cpu);

/* Once all rows are written: adds problems for the samples that were dropped or have no stack. */
bool cpu_report_losses(sqlite3 *db, struct error *err);
