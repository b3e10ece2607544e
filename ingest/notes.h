/* What is known about the recording itself: marks, gaps, exits, readings of meminfo, and its
 * bounds. */
#pragma once

#include "ingest/core/clocks.h"
#include "ingest/core/facts.h"
#include "ingest/core/processes.h"
#include "ingest/system/metadata.h"

struct notes {
    struct context *context;
    struct clocks *clocks;
    struct processes *processes;
    struct metadata *metadata;
    struct facts *facts;

    struct rows marks, memory;
};

void notes_start(struct notes *notes);
void notes_read(struct notes *notes, const struct packet *packet);
void notes_read_trigger(struct notes *notes, const struct packet *packet);
void notes_finish(struct notes *notes);
