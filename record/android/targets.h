/* The processes that a recording is about. It borrows every text. A zeroed one has none. */
#pragma once

#include "record/android/processes.h"
#include "tracecfg/tracecfg.h"

struct targets {
    text_vec names; /* a name may hold a '*' */
    text_vec packages;
    u32_vec pids;
    bool skips_isolated; /* of the packages' processes: a user build profiles none of those */
};

void targets_destroy(struct targets *targets);
bool targets_add_options(struct targets *targets, const struct tracecfg_options *options,
                         struct error *err);
/* For a config that came with no options. */
bool targets_add_config(struct targets *targets, const struct tracecfg_summary *summary,
                        struct error *err);

bool targets_include(const struct targets *targets, const struct process *process);
bool targets_are_being_dumped(const struct targets *targets, const struct process_list *list);
/* Whether it is of a target's package, and yet no target. */
bool targets_leave_out(const struct targets *targets, const struct process *process);
/* Appends the packages that own the targets in the list. */
bool targets_list_packages(const struct targets *targets, const struct process_list *list,
                           text_vec *packages, struct error *err);
/* The first name or package, or NULL. */
const char *targets_app(const struct targets *targets);

static inline bool targets_exist(const struct targets *targets)
{
    return targets->names.count + targets->packages.count + targets->pids.count > 0;
}

/* Whether a profiler's list of names has this one. */
bool profiler_names(const struct tracecfg_profiler *profiler, const char *name);

/* Appends up to three names of processes or packages that resemble `name`, with commas between. */
void add_near_matches(struct buf *out, const struct process_list *list, const char *name);
