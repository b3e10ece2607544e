/* What runs on a device, and what may be profiled. A zeroed list is empty. */
#pragma once

#include "adb/device.h"
#include "base/intern.h"
#include "trace/packet.h"

struct process {
    int32_t pid, ppid, uid;
    const char *name; /* as heapprofd matches it: no folders, and nothing from an '@' on */
    struct amount rss, swap, oom_score;
    uint32_t last_poll; /* the latest that had counters for it, from 1; or 0 */
};

struct package {
    const char *name;
    int64_t uid;
    bool debuggable, profileable;
};

struct process_list {
    VEC(struct process) processes;
    VEC(struct package) packages; /* empty where the device does not tell */
    struct map by_pid;
    struct intern texts;
    uint32_t poll_count;
};

void process_list_destroy(struct process_list *list);

/* From a short recording, which works on every route. */
bool process_list_scan(struct process_list *list, struct device *device,
                       const struct cancel *cancel, struct error *err);
/* From the device's `ps`, which is lighter, and gives no packages, swap or scores. */
bool process_list_ask(struct process_list *list, struct device *device, const struct cancel *cancel,
                      struct error *err);

/* Their parsers. A packet of any other kind, and a line that makes no sense, adds nothing. */
bool process_list_add_packet(struct process_list *list, const struct packet *packet,
                             struct error *err);
bool process_list_add_ps(struct process_list *list, struct bytes output, struct error *err);

/* Appends a packet that names it, as traced_probes would. */
void note_add_process(struct buf *out, const struct process *process, int64_t ts);

/* Each is NULL if there is none. */
const struct process *process_list_find(const struct process_list *list, int32_t pid);
const struct package *process_list_package(const struct process_list *list, const char *name);

/* False for kernel threads, and for the copy of an app that writes a Java dump. */
bool process_is_listed(const struct process_list *list, const struct process *process);
/* Whether such a copy of a process of this name runs. */
bool process_is_being_dumped(const struct process_list *list, const char *name);
/* Whether it is `package` or `package:something`. */
bool process_belongs_to(const char *name, const char *package);
bool process_is_app(const struct process *process);

enum eligibility {
    ELIGIBILITY_UNKNOWN,
    ELIGIBLE_DEBUGGABLE,
    ELIGIBLE_PROFILEABLE,
    ELIGIBLE_BUILD, /* a userdebug or eng build allows all */
    INELIGIBLE_APP, /* its manifest could allow it */
    INELIGIBLE_SYSTEM,
};

/* `build_type` is ro.build.type, or empty if that is unknown. */
enum eligibility process_eligibility(const struct process_list *list, int64_t uid,
                                     const char *build_type);
/* A word for people and scripts: "debuggable", "not_profileable" ... */
const char *eligibility_name(enum eligibility eligibility);

static inline bool eligibility_forbids(enum eligibility eligibility)
{
    return eligibility >= INELIGIBLE_APP;
}
