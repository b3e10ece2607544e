/* Puts one recording's packets into a trace that other recordings write to as well.
 *
 * Fill in the first members and leave the rest zero. One thread uses a merger. */
#pragma once

#include "record/output/trace_writer.h"

enum merge_role {
    MERGE_MAIN,    /* keeps its sequence ids */
    MERGE_RESUMED, /* follows the main one after a gap: gets new ids, and keeps its clocks */
    MERGE_SIDE,    /* gets new ids, and loses what traced says about itself */
};

struct packet_merger {
    struct trace_writer *writer;
    enum merge_role role;
    bool compresses;  /* what traced has not */
    bool may_be_slow; /* nothing on the device waits for this */

    int64_t read_ts;           /* the device's clock when its last read ended, or 0 */
    int64_t first_ts, last_ts; /* when traced started it, and the latest that a packet carried */
    bool has_ended;            /* traced said that it had stopped */

    uint32_t first_sequence;
    int64_t credit, credited_at; /* time that compressing may still take */
    struct buf batch, expanded, compressed, record;
};

void packet_merger_destroy(struct packet_merger *merger);

/* A packet as traced sends it. It may be held back until packet_merger_flush(). */
bool packet_merger_add_packet(struct packet_merger *merger, struct bytes packet, struct error *err);
/* Takes the whole records off the front of a trace file's bytes, and leaves the rest. */
bool packet_merger_add_records(struct packet_merger *merger, struct buf *records,
                               struct error *err);
bool packet_merger_flush(struct packet_merger *merger, struct error *err);
