/* The processes that run now, each with its recent RSS, and the whole device's recent memory. It
 * does no I/O, and its size depends only on how many processes run. A zeroed one is empty. */
#pragma once

#include "record/processes.h"

enum { MEMBER_HISTORY = 60, SYSTEM_HISTORY = 600 }; /* updates */

struct member {
    struct process process; /* its name points at `name` */
    char name[256];
    enum eligibility eligibility;
    size_t history_count;
    uint32_t history_kib[MEMBER_HISTORY]; /* oldest first */
};

/* How far its RSS has moved in the time that its history covers. */
int64_t member_change(const struct member *member);

/* A plain value. What the device does not tell is not given. */
struct system_sample {
    int64_t time; /* since the monitor started, on the host's clock */
    bool follows_gap;
    struct amount total, available, anonymous, cached, swap_used; /* in bytes */
    struct amount stall_rate; /* nanoseconds a second in which a task waited for memory */
    struct amount fault_rate; /* major page faults a second */
};

/* Turns the counters of one recording into samples. Start from a zeroed one. */
struct system_meter {
    struct system_sample latest;
    bool is_fresh; /* set with each new sample */
    uint64_t ts;
    struct amount stall_total, fault_total, swap_total, swap_free;
};

/* A packet of any other kind adds nothing. */
bool system_meter_add_packet(struct system_meter *meter, const struct packet *packet,
                             struct error *err);

struct roster {
    VEC(struct member) members;       /* by pid */
    VEC(struct system_sample) system; /* oldest first */
    uint64_t update_count;
};

void roster_destroy(struct roster *roster);
/* Replaces what `to` holds. */
bool roster_copy(struct roster *to, const struct roster *from, struct error *err);

/* The members become those processes of the list that still run. `uids` is NULL, or else has the
 * uids that the list lacks. */
bool roster_update(struct roster *roster, const struct process_list *list,
                   const struct process_list *uids, const char *build_type, struct error *err);
bool roster_add_system(struct roster *roster, struct system_sample sample, struct error *err);
