/* Processes, their threads, and packages. A upid is one lifetime of one pid. */
#pragma once

#include "ingest/core/clocks.h"

struct process_row {
    int32_t pid;
    uint32_t parent;
    const char *name, *cmdline;
    int64_t named_at;
    int64_t uid, start_ts, end_ts; /* or CELL_NULL */
    const char *exit_reason, *exit_detail;
};

struct thread_row {
    int32_t tid;
    uint32_t upid;
    const char *name;
};

struct package_row {
    const char *name;
    int64_t uid, version_code;
    bool debuggable, profileable;
};

struct processes {
    struct context *context;
    struct clocks *clocks;

    VEC(struct process_row) list;
    VEC(struct thread_row) threads;
    VEC(struct package_row) packages, art_packages;
    struct map by_pid, by_tid, package_by_name;
};

void processes_start(struct processes *processes);
void processes_read_tree(struct processes *processes, const struct packet *packet);
void processes_read_packages(struct processes *processes, const struct packet *packet);

/* The upid and the utid, made at first mention. They are 0 after a failure. */
uint32_t processes_get(struct processes *processes, int32_t pid);
uint32_t processes_get_thread(struct processes *processes, int32_t tid, int32_t pid);

/* The upid of a new process whose pid is unknown, and so is 0. `name` may be NULL. */
uint32_t processes_add_without_pid(struct processes *processes, const char *name);

/* Fills in what no process tree has told. `name` may be NULL and `uid` CELL_NULL. */
void processes_describe(struct processes *processes, int32_t pid, const char *name, int64_t uid);
void processes_end(struct processes *processes, int32_t pid, int64_t ts, const char *reason,
                   const char *detail);
/* A package as ART names it. As in Perfetto, each mention is a row, after those of the device's
 * list, which say more. The name must come from context_text(). */
void processes_add_art_package(struct processes *processes, const char *name, int64_t uid);
void processes_finish(struct processes *processes);
