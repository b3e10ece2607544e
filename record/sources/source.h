/* What is polled beside a recording, wherever that is written. A new source is a file here, and a
 * row of POLLED_SOURCES. */
#pragma once

#include "record/core/recorder.h"

#define POLL_ROUND_TIME (25 * MILLISECOND)

/* When a source is polled. */
enum poll_moment {
    POLL_FIRST = 1 << 0,   /* the recording has started, or goes on after a lost link */
    POLL_ROUND = 1 << 1,   /* every POLL_ROUND_TIME */
    POLL_ROUTINE = 1 << 2, /* every 2 s, and more often while the app is awaited */
    POLL_STOP = 1 << 3,    /* before the final dumps */
    POLL_LAST = 1 << 4,    /* the last packet is in the trace */
    POLL_WITH_PROCESSES = POLL_FIRST | POLL_ROUTINE | POLL_STOP | POLL_LAST,
};

/* A source adds to `recorder->notes`, and keeps all else in its state, which starts zeroed. */
struct polled_source {
    unsigned moments;
    void (*poll)(void *state, struct recorder *recorder, enum poll_moment moment);
    size_t state_size;
    void (*close)(void *state, struct recorder *recorder); /* of the state, always; or NULL */
};

/* In the order in which they are polled. */
#define POLLED_SOURCES(X)                                                                          \
    X(process_source)                                                                              \
    X(logcat_source)                                                                               \
    X(exit_source)                                                                                 \
    X(breakdown_source)                                                                            \
    X(java_source)                                                                                 \
    X(mark_source)                                                                                 \
    X(early_warning_source)

#define DECLARE_SOURCE(name) extern const struct polled_source name;
POLLED_SOURCES(DECLARE_SOURCE)
