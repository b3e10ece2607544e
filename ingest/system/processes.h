/* Processes, their threads, and packages. A upid is one lifetime of one pid. */
#pragma once

#include "base/map.h"
#include "base/vec.h"
#include "trace/packet.h"

struct import;

struct process {
    int32_t pid;
    uint32_t parent;
    const char *name, *cmdline;
    int64_t named_at;
    int64_t uid, start_ts, end_ts; /* or CELL_NULL */
    const char *exit_reason, *exit_detail;
};

struct thread {
    int32_t tid;
    uint32_t upid;
    const char *name;
};

struct package {
    const char *name;
    int64_t uid, version_code;
    bool debuggable, profileable;
};

struct processes {
    VEC(struct process) list;
    VEC(struct thread) threads;
    VEC(struct package) packages, art_packages;
    struct map by_pid, by_tid, package_by_name;
};

void processes_start(struct import *import);
void processes_read_tree(struct import *import, const struct packet *packet);
void processes_read_packages(struct import *import, const struct packet *packet);

/* The upid and the utid, made at first mention. They are 0 after a failure. */
uint32_t processes_get(struct import *import, int32_t pid);
uint32_t processes_get_thread(struct import *import, int32_t tid, int32_t pid);

/* Fills in what no process tree has told. `name` may be NULL and `uid` CELL_NULL. */
void processes_describe(struct import *import, int32_t pid, const char *name, int64_t uid);
void processes_end(struct import *import, int32_t pid, int64_t ts, const char *reason,
                   const char *detail);
/* A package as ART names it. As in Perfetto, each mention is a row, after those of the device's
 * list, which say more. The name must come from import_text(). */
void processes_add_art_package(struct import *import, const char *name, int64_t uid);
void processes_finish(struct import *import);
