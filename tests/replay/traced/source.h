/* Data sources. A recording starts each, runs it whenever anything may have changed, and stops it.
 * Every function of a type but `start` may be NULL. */
#pragma once

#include "phone/system.h"
#include "traced/buffer.h"

struct recording;
struct source;

struct source_type {
    const char *name, *producer;
    uint32_t config_field; /* in DataSourceConfig */
    int since_android;
    bool profiles_heap;
    size_t state_size;

    void (*start)(struct source *source);
    /* Also while the recording stops. Returns whether the stop must still wait. */
    bool (*run)(struct source *source);
    /* Returns whether it was acknowledged. Without it, what the writer holds is committed. */
    bool (*flush)(struct source *source);
    void (*stop)(struct source *source);
    /* Writes one more whole dump, if it can. */
    bool (*flood)(struct source *source);
    void (*out_of_memory)(struct source *source, int pid);
    void (*release)(struct source *source);
};

struct source {
    const struct source_type *type;
    struct recording *recording;
    struct bytes config; /* of its own type */
    struct writer writer;
    void *state; /* zeroed at first */
};

extern const struct source_type heapprofd_source, java_source, java_oom_source, perf_source,
    process_stats_source, sys_stats_source, packages_source;

/* Ends with NULL. */
extern const struct source_type *const source_types[];

/* A uint32 field of milliseconds. */
int64_t source_time(struct bytes config, uint32_t number);
/* Whether the field lists this process's name, as the profilers compare names. */
bool source_names(struct bytes config, uint32_t number, const struct process *process,
                  bool wildcards);
