/* A thread that does nothing but move one recording from traced into the trace file. */
#pragma once

#include "base/thread.h"
#include "record/output/event_queue.h"
#include "record/output/packet_merger.h"
#include "record/traced/session.h"

struct drain_plan {
    struct device *device;
    const struct tracecfg *config;
    struct trace_writer *writer; /* is published when the recording starts */
    struct event_queue *events;
    enum merge_role role;
    bool compresses, awaits_arming;
    int64_t flush_period, poll_period;
    uint32_t unshown_buffer; /* whose gauge shows the session of the Java dumps; or NONE */
    const struct cancel *cancel;
};

/* A zeroed one has not started. */
struct drain {
    struct drain_plan plan;
    struct thread thread;
    struct packet_merger merger;

    /* Any thread may read these. */
    atomic_bool has_started, is_armed, has_ended;
    _Atomic int64_t read_ts;  /* all that the device had at this time is in the file; or 0 */
    _Atomic int64_t first_ts; /* when it started; or 0 */
    _Atomic uint64_t read_count;

    /* These are valid after drain_join(). */
    struct session_result result;
    int64_t lost_chunks;
    struct error failure;
};

bool drain_start(struct drain *drain, const struct drain_plan *plan, struct error *err);
/* Asks for an orderly stop. */
void drain_stop(struct drain *drain);
/* Stops it, and waits for that. Tells whether the recording ended well. */
bool drain_join(struct drain *drain);

/* What a TraceStats message says. `lost_chunks` counts every buffer, shown or not. */
struct buffer_report {
    size_t count;
    struct buffer_usage buffers[PROGRESS_BUFFERS];
    int64_t lost_chunks;
};

bool buffer_report_parse(struct buffer_report *report, struct bytes trace_stats,
                         const struct tracecfg_summary *summary, struct error *err);
/* Sets one gauge, and warns when its buffer first loses data. */
void buffer_usage_show(const struct buffer_usage *usage, size_t gauge, struct event_queue *events);
