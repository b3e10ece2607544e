/* The processes that run now, each with its recent RSS, and the whole device's recent memory. It
 * does no I/O, and its size depends only on how many processes run. A zeroed one is empty. */
#pragma once

#include "record/android/processes.h"
#include "record/monitor/system_meter.h"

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
