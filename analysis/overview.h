/* A recording at a glance: its device, processes, heaps and marks, and what went wrong. It reads
 * summaries alone, so it is quick at any size. Texts are never NULL; unknown ones are empty. */
#pragma once

#include "analysis/breakdown/readings.h"

struct overview_device {
    const char *serial, *model, *fingerprint, *abi;
    int64_t android_sdk; /* 0 if unknown */
};

struct profiler_cost {
    int64_t samples, unwinding_errors, unwinding_ns, blocked_ns;
};

/* One lifetime of a pid that has dumps, or whose exit was recorded. */
struct overview_process {
    uint32_t upid;
    int64_t pid;
    const char *name;
    struct amount start_ts, end_ts;
    const char *exit_reason, *exit_detail; /* as in process_exit */
    struct amount peak_rss;                /* bytes */
    bool has_cost;
    struct profiler_cost cost;
};

enum overview_severity { OVERVIEW_NOTE, OVERVIEW_WARNING, OVERVIEW_LOSS };
/* "note", "warning" and "loss". */
extern const char *const overview_severity_names[];

struct overview_problem {
    enum overview_severity severity;
    uint32_t upid; /* or NONE */
    const char *code, *heap, *cause, *remedy;
};

enum gap_reason { GAP_LINK, GAP_SUSPEND, GAP_JOINED, GAP_RESTART };
/* As in the table `gap`. */
extern const char *const gap_reason_names[];

/* Whether it tells of what the device leaves out of Java dumps, and so goes with every result that
 * is drawn from them. */
static inline bool problem_is_java_omission(const struct overview_problem *problem)
{
    return strncmp(problem->code, "java_omits_", strlen("java_omits_")) == 0;
}

struct overview_gap {
    int64_t ts, duration;
    enum gap_reason reason;
};

/* A library with frames that have no name. */
struct overview_library {
    const char *path, *build_id;
    int64_t frames, live_bytes, allocated_bytes, samples;
};

/* The sum of one metric of the samples. */
struct overview_metric {
    const char *name, *unit;
    int64_t total;
    bool has_times;
};

struct overview {
    struct catalog catalog; /* the heaps with their dumps, the marks, the start and the end */
    const char *app, *input_format;
    struct overview_device device;
    VEC(struct overview_process) processes; /* by upid */
    int64_t other_processes;                /* known only by name or by counters */
    VEC(struct overview_metric) metrics;    /* the default first */
    VEC(struct overview_gap) gaps;          /* by time */
    int64_t suspended;                      /* nanoseconds, over all gaps */
    VEC(struct overview_library) unnamed;   /* the heaviest first */
    VEC(struct overview_problem) problems;  /* the worst first */
    bool whole;                             /* no problem is a loss */
    struct memory_breakdown breakdown;
    int64_t java_dumps, java_dumps_with_objects;
    struct intern texts;
};

bool overview_load(struct overview *overview, sqlite3 *db, struct error *err);
/* Fills only `problems` and `whole`. */
bool overview_load_problems(struct overview *overview, sqlite3 *db, struct error *err);
/* Call it after a failed load too. */
void overview_destroy(struct overview *overview);
