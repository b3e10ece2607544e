/* A thread that drains one session of Java dumps into the trace file, and tells which of the dumps
 * that Android takes at a session's start have come. A zeroed one has not started. */
#pragma once

#include "record/traced/drain.h"

struct java_session_plan {
    struct device *device;
    struct trace_writer *writer;
    struct event_queue *events;
    uint32_t gauge; /* in which to show its buffer; or NONE */
    bool compresses;
    int64_t poll_period;
    const struct cancel *cancel;
};

struct java_session {
    struct java_session_plan plan;
    struct tracecfg config;
    int64_t patience; /* for an awaited dump to begin */
    struct thread thread;
    struct packet_merger merger;
    u32_vec open_sequences;     /* of the dumps that have begun and not ended */
    bool heard;                 /* since the last read */
    int64_t heard_at, heard_ts; /* on our clock, and on the device's */

    /* Any thread may read these. It has settled once it awaits no more dumps. */
    atomic_bool has_started, has_settled, has_ended;
    _Atomic int64_t lost_chunks;

    u32_vec missing;      /* the awaited pids that gave no whole dump; valid once it has settled */
    struct error failure; /* valid once it has ended */
};

/* Takes over `config` and the `awaited` pids. With no repeated dumps it ends when it has settled.
 * Call java_session_destroy() after a failure too. */
bool java_session_start(struct java_session *session, const struct java_session_plan *plan,
                        struct tracecfg config, u32_vec awaited, int64_t patience,
                        struct error *err);
/* Waits until it has settled and the dumps that have begun have ended, and then ends it. */
void java_session_stop(struct java_session *session);
/* Leaves it zeroed. */
void java_session_destroy(struct java_session *session);
