/* What the audit remembers of the packets until the verdict. It is private to the audit:
 *
 *     audit_dumps.c      follows heap packets, and finds where dumps begin, end and break
 *     audit_config.c     reads the config and the buffers' statistics
 *     audit_context.c    gathers the rest: names, clocks, traced's events, the recorder's notes
 *     verdict.c          turns all that into problems
 *     verdict_process.c  does so for each process and its partial dumps
 *     verdict_empty.c    explains a heap of which nothing came */
#pragma once

#include "base/units.h"
#include "trace/audit.h"

/* One sequence that has written heap data or interned stacks. */
struct writer {
    uint64_t next_index;
    uint32_t open_dump; /* the latest that has not ended, or NONE */
    uint32_t chain;     /* counts the runs of `continued` packets */
    bool chain_is_broken;
    enum dump_damage chain_damage;
    bool has_lost;    /* ever, since it last started over */
    bool lost_stacks; /* its first packets are gone, and with them stacks that all dumps use */
    bool has_profiles;
    bool tables_inline; /* Android 10: each dump carries its own stacks */
};

enum profile_flag {
    PROFILE_REJECTED = 1,
    PROFILE_DISCONNECTED = 2,
    PROFILE_OVERRAN = 4,
    PROFILE_CORRUPTED = 8,
    PROFILE_HIT_GUARDRAIL = 16,
    PROFILE_BAD_STACK = 32,
    PROFILE_SURVIVED = 64, /* the recorder saw the process after the end */
};

/* A pid, over all its lifetimes. */
struct process_evidence {
    int32_t pid;
    const char *name; /* or NULL */
    unsigned flags;   /* enum profile_flag */
    uint64_t samples, unwinding_errors, blocked_us;
    uint64_t first_interval, widest_interval;
    uint64_t last_java_ts;
    uint64_t exit_ts;
    const char *exit_reason, *exit_detail; /* from the recorder, or NULL */
};

/* One of traced's buffers, in one part of the trace. The counts are the highest seen. */
struct buffer_loss {
    uint32_t index;
    uint64_t size, overwritten, discarded, dropped, broken;
    bool is_described, holds_native, holds_java;
};

/* A process that a config names. */
struct target {
    bool is_java;
    const char *name; /* or NULL, for a pid */
    int32_t pid;
};

struct file_loss {
    uint64_t count, first_offset, size;
};

/* How far one part's recording got. */
struct ending {
    bool started, disabled, closed, wants_heap;
};

struct evidence {
    struct intern texts;
    uint32_t part;

    VEC(struct writer) writers;
    struct map writer_by_id;
    struct intern dump_keys; /* in step with the audit's dumps */
    struct map heap_by_name; /* by index in `texts` */
    u32_vec current_dumps;
    bool has_whole_java_dump;
    uint64_t empty_profiles; /* dumps of a process that had no samples */
    uint64_t lost_chains;    /* gaps that took no dump that we saw */
    uint64_t malformed_packets;

    VEC(struct process_evidence) processes;
    struct map process_by_pid;
    struct intern process_names, locked_packages; /* the latter may not be profiled */
    VEC(struct target) targets;
    const char *config_fault; /* a setting that makes heapprofd record nothing, or NULL */
    bool awaits_oom;
    uint64_t android_sdk;
    bool is_user_build, is_android_10;

    VEC(struct buffer_loss) buffers;
    struct map buffer_by_id;
    struct file_loss file[FILE_DAMAGE_COUNT];
    struct ending ending;
    uint32_t unended_parts, unended_heap_parts;

    int64_t boot_ts, boot_lead; /* at the last snapshot; the lead is over MONOTONIC */
    int64_t suspended, pending_suspended;
    bool in_snapshots;
    uint64_t gap_count, gap_time;

    /* While the verdict is made. */
    size_t recorder_problems; /* how many of the first problems came in the trace */
    bool lost_data;           /* for a reason that is not one heap's own */
};

/* A copy that lasts as long as the audit, cut at any NUL. These all return NULL on failure. */
const char *evidence_text(struct evidence *evidence, struct bytes text, struct error *err);
/* The pointers that these return are valid until their next call. */
struct process_evidence *evidence_process(struct evidence *evidence, int32_t pid,
                                          struct error *err);
/* It adds a heap that is new, so that the verdict expects its dumps. */
struct audit_heap *audit_find_heap(struct audit *audit, struct bytes name, struct error *err);

bool audit_profile(struct audit *audit, const struct packet *packet, struct error *err);
bool audit_graph(struct audit *audit, const struct packet *packet, struct error *err);
/* For a packet that says that its writer lost the one before. */
void audit_writer_loss(struct audit *audit, const struct packet *packet);
bool audit_end_dumps(struct audit *audit, struct error *err);

bool audit_context(struct audit *audit, const struct packet *packet, struct error *err);
/* These take a decoded TraceConfig and TraceStats. */
void audit_read_config(struct audit *audit, const void *message, struct error *err);
void audit_read_stats(struct audit *audit, const void *message, struct error *err);
void audit_end_part(struct evidence *evidence);

/* Labels for counts that came from a file, and so may be of any size. */
#define NUMBER(count) count_label((int64_t)MIN_OF(count, INT64_MAX)).text
#define SIZE(bytes) size_label((int64_t)MIN_OF(bytes, INT64_MAX)).text
#define TIME(ns) duration_label((int64_t)MIN_OF(ns, INT64_MAX)).text

/* Adds `problem`, with a cause made from the format. */
bool verdict_add(struct audit *audit, struct problem problem, struct error *err, const char *format,
                 ...) PRINTF_LIKE(4);
bool verdict_judge(struct audit *audit, struct error *err);
/* Whether any process ended during the recording. */
bool verdict_judge_processes(struct audit *audit, struct error *err);
void verdict_judge_dumps(struct audit *audit, struct error *err);
bool verdict_explain_empty(struct audit *audit, const struct audit_heap *heap, struct error *err);
