/* Puts one recording's packets into a trace that other recordings write to as well.
 *
 * Fill in the first members and leave the rest zero. One thread uses a splice. */
#pragma once

#include "record/output/trace_writer.h"

enum splice_role {
    SPLICE_MAIN,    /* keeps its sequence ids */
    SPLICE_RESUMED, /* follows the main one after a gap: gets new ids, and keeps its clocks */
    SPLICE_SIDE,    /* gets new ids, and loses what traced says about itself */
};

struct splice {
    struct spool *spool;
    enum splice_role role;
    bool compresses;  /* what traced has not */
    bool may_be_slow; /* nothing on the device waits for this */

    int64_t read_ts;           /* the device's clock when its last read ended, or 0 */
    int64_t first_ts, last_ts; /* when traced started it, and the latest that a packet carried */
    bool has_ended;            /* traced said that it had stopped */

    uint32_t first_sequence;
    int64_t credit, credited_at; /* time that compressing may still take */
    struct buf batch, expanded, compressed, record;
};

void splice_destroy(struct splice *splice);

/* A packet as traced sends it. It may be held back until splice_flush(). */
bool splice_packet(struct splice *splice, struct bytes packet, struct error *err);
/* Takes the whole records off the front of a trace file's bytes, and leaves the rest. */
bool splice_records(struct splice *splice, struct buf *records, struct error *err);
bool splice_flush(struct splice *splice, struct error *err);
