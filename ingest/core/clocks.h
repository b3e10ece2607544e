/* Trace time, and conversion to it from the device's other clocks. */
#pragma once

#include "ingest/core/context.h"

enum { CLOCK_ID_MONOTONIC = 3, CLOCK_ID_MONOTONIC_COARSE = 4, CLOCK_ID_BOOT = 6, CLOCK_IDS = 12 };

/* The clocks as read at one moment. */
struct snapshot {
    uint32_t part;
    uint32_t present; /* a bit for each clock */
    int64_t time[CLOCK_IDS];
};

struct clocks {
    struct context *context;

    VEC(struct snapshot) snapshots;
    uint32_t primary;    /* 0 means BOOTTIME */
    struct map defaults; /* writer to its default clock */
    int64_t latest;
    size_t settled; /* how many snapshots are followed by data, and so surely of their part */
};

uint32_t clocks_trace_clock(const struct clocks *clocks);
void clocks_read_snapshot(struct clocks *clocks, const struct packet *packet);
/* The packet's time. One that has none gets the latest so far. */
int64_t clocks_place_packet(struct clocks *clocks, const struct packet *packet);
/* Converts to trace time, by the snapshots read so far from that part of the file. False if none
 * links the clocks. */
bool clocks_convert(const struct clocks *clocks, uint32_t part, uint32_t clock, int64_t time,
                    int64_t *ts);
/* The same for a BOOTTIME inside a packet. It stays as it is if it cannot be converted. */
int64_t clocks_from_boot(struct clocks *clocks, const struct packet *packet, uint64_t time);
/* Adds gaps for the times when the device slept. */
void clocks_finish(struct clocks *clocks);
