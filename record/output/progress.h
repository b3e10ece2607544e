/* What a recording tells its observer. */
#pragma once

#include <stddef.h>
#include <stdint.h>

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
