/* The whole device's memory, from the counters of a recording. It does no I/O. */
#pragma once

#include "base/units.h"
#include "trace/packet.h"

/* A plain value. What the device does not tell is not given. */
struct system_sample {
    int64_t time; /* since the monitor started, on the host's clock */
    bool follows_gap;
    struct amount total, available, anonymous, cached, swap_used; /* in bytes */
    struct amount stall_rate; /* nanoseconds a second in which a task waited for memory */
    struct amount fault_rate; /* major page faults a second */
};

/* Start each recording from a zeroed one. */
struct system_meter {
    struct system_sample latest;
    bool is_fresh; /* set with each new sample */
    uint64_t ts;
    struct amount stall_total, fault_total, swap_total, swap_free;
};

/* A packet of any other kind adds nothing. */
bool system_meter_add_packet(struct system_meter *meter, const struct packet *packet,
                             struct error *err);
