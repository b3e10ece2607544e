/* A whole recording: from the pre-flight checks to a finished trace file and its verdict.
 *
 * It blocks its caller, who may be any thread, and runs on threads of its own. The observer is
 * called on the caller's thread alone, and may take as long as it likes: nothing waits for it. */
#pragma once

#include "adb/device.h"
#include "base/out_file.h"
#include "trace/audit.h"
#include "tracecfg/options.h"

/* A zeroed one, with an app and a path, is the default recording. It borrows everything. */
struct recording_options {
    struct tracecfg_options config;
    const char *path;      /* of the trace; a file there stays until the recording has started */
    struct out_file *file; /* that path, if the caller has opened it; it is taken over */

    struct amount poll;     /* between looks at the buffers */
    struct amount max_size; /* of the trace; the final dumps come on top */
    bool waits;             /* for an app that does not run yet */
    bool reconnects;        /* after a lost link */
    struct amount reconnect_timeout;
    bool on_device, detaches; /* see remote.h */
    const char *collects;     /* in place of all the above but `path`: one left on the device */

    const char *const *command; /* runs once profiling is armed, and its end stops the recording */
    bool command_to_stderr;
    bool is_monitored; /* the caller has a monitor on the device, which is no rival to warn of */
};

enum recording_state {
    RECORDING_STARTING,
    RECORDING_RUNNING,
    RECORDING_RECONNECTING,
    RECORDING_STOPPING,
    RECORDING_FINISHED,
    RECORDING_DETACHED,
    RECORDING_CANCELLED,
    RECORDING_FAILED,
};

/* A word for people and scripts: "recording", "stopping", "finished", "error" ... */
const char *recording_state_name(enum recording_state state);

struct buffer_usage {
    char label[48];
    int64_t size, used;  /* `used` is what waits to be read */
    int64_t lost_chunks; /* overwritten, discarded or dropped by the writer, so far */
};

struct heap_progress {
    char heap[64];
    int64_t dumps;
};

/* Any more are not shown. The native and the Java heap always are. */
enum { PROGRESS_BUFFERS = 16, PROGRESS_OTHER_HEAPS = 8, PROGRESS_HEAPS = PROGRESS_OTHER_HEAPS + 2 };

/* A plain value. Times are in nanoseconds, and sizes in bytes. */
struct recording_progress {
    enum recording_state state;
    int64_t elapsed, duration; /* zero: until stopped */
    int64_t trace_size;
    int64_t process_count, rss; /* of the targets that run now */
    uint64_t poll_count;        /* `buffers` are new when this has grown */
    size_t buffer_count, heap_count;
    struct buffer_usage buffers[PROGRESS_BUFFERS];
    struct heap_progress heaps[PROGRESS_HEAPS];
};

enum recording_event_kind {
    EVENT_STATE,
    EVENT_NOTE,
    EVENT_WARNING,
    EVENT_DUMP,  /* `name` is its heap */
    EVENT_MARK,  /* `name` is its name */
    EVENT_START, /* `name` is the process's */
    EVENT_EXIT,  /* the same, and `reason` is as in the table process_exit */
};

/* A plain value. Texts are as the device gave them, and not safe for a terminal or a page. */
struct recording_event {
    enum recording_event_kind kind;
    enum recording_state state; /* from this event on */
    int64_t ts;                 /* on the trace's clock; or 0 */
    int32_t pid;                /* or 0 */
    const char *reason;         /* or NULL */
    char name[256];
    char text[512];   /* the event in words, as an error's cause is written */
    char remedy[512]; /* or empty */
};

struct recording_observer {
    void *context;
    void (*event)(void *context, const struct recording_event *event);
    /* Several times a second, after the events that led to it. */
    void (*progress)(void *context, const struct recording_progress *progress);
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

/* Refuses, with ERROR_USAGE, what contradicts itself or the route. It does no I/O. */
bool recording_options_check(const struct recording_options *options, const struct route *route,
                             struct error *err);

/* Destroy the result's verdict whatever this returns. */
bool recording_run(struct device *device, const struct recording_options *options,
                   const struct recording_observer *observer,
                   const struct recording_control *control, struct recording_result *result,
                   struct error *err);
