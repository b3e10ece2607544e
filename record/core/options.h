/* What a recording is given, and what it gives back. */
#pragma once

#include "base/out_file.h"
#include "record/output/progress.h"
#include "trace/audit.h"
#include "tracecfg/options.h"

/* A zeroed one, with an app and a path, is the default recording. It borrows everything. */
struct recording_options {
    struct tracecfg_options config;
    const char *path;      /* of the trace; a file there stays until the recording has started */
    struct out_file *file; /* that path, if the caller has opened it; it is taken over */

    struct amount poll;             /* between looks at the buffers */
    struct amount meminfo_interval; /* between readings of the breakdown; 0 for none */
    struct amount max_size;         /* of the trace; the final dumps come on top */
    bool waits;                     /* for an app that does not run yet */
    bool reconnects;                /* after a lost link */
    struct amount reconnect_timeout;
    bool on_device, detaches; /* see remote.h */
    const char *collects;     /* in place of all the above but `path`: one left on the device */

    const char *const *command; /* runs once profiling is armed, and its end stops the recording */
    bool command_to_stderr;
    /* Optional: whether one more Java dump might confirm what the final one shows. That one begins
     * at `offset` in the file `trace`, which may still grow. */
    bool (*doubts_final_dump)(const void *context, const char *trace, int64_t offset);
    const void *context;
    bool is_monitored; /* the caller has a monitor on the device, which is no rival to warn of */
};

/* Any thread or signal handler may request these. */
struct recording_control {
    const struct cancel *stop;   /* end in order, with the final dumps; before the start, cancel */
    const struct cancel *cancel; /* end at once, and keep what has come; request `stop` too */
};

struct recording_result {
    enum recording_state state;
    bool has_trace; /* also after a failure, if the recording had started */
    int64_t elapsed, trace_size;
    bool has_verdict; /* if there is a trace, unless it was cancelled */
    struct audit verdict;
    bool command_failed; /* by itself, and not because of a stop */
    struct amount command_status;
    char name_on_device[64]; /* of a recording that stays there, for `collects`; or empty */
};
