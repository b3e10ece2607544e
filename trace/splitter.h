/* Splits a source into packets, expands the compressed ones, and gets past damage. */
#pragma once

#include "trace/audit.h"
#include "trace/codec.h"
#include "trace/source.h"

/* A zeroed one is ready for splitter_start(). */
struct splitter {
    struct source *source;
    struct audit *audit; /* is told of damage */
    bool is_trace;       /* a packet that only a trace would hold has come */
    int repairs;

    struct codec codec;
    struct buf batch;  /* what the last compressed packet held */
    struct bytes rest; /* of the batch */
    uint64_t batch_offset;
    bool batch_is_cut;
    bool gave_up;
};

void splitter_destroy(struct splitter *splitter);
void splitter_start(struct splitter *splitter, struct source *source, struct audit *audit);
/* The packet lies in the source's window or in the batch, and is valid until the next call. False
 * at the end and on failure. Damage before `is_trace` is set ends the source without a word. */
bool splitter_next(struct splitter *splitter, struct packet *packet, struct error *err);
