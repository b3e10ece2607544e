#include "record/traced/drain.h"

#include "base/proto.h"
#include "protos/trace.pb-c.h"
#include "record/output/notes.h"
#include "record/traced/ipc.h"

#include <stdio.h>

#define READ_PERIOD (100 * MILLISECOND)

/* Keeps the sums of a device's counters from overflowing. */
static int64_t bounded(uint64_t counter)
{
    return (int64_t)MIN_OF(counter, UINT64_C(1) << 48);
}

static struct buffer_usage measure(const Trace__BufferStats *stats)
{
    /* bytes_written alone would climb to 100% while a drained buffer stays empty. */
    uint64_t in = stats->bytes_written + stats->padding_bytes_written;
    uint64_t out = stats->bytes_read + stats->bytes_overwritten + stats->padding_bytes_cleared;
    return (struct buffer_usage){
        .size = bounded(stats->buffer_size),
        .used = in > out ? bounded(MIN_OF(in - out, stats->buffer_size)) : 0,
        .lost_chunks = bounded(stats->chunks_overwritten) + bounded(stats->chunks_discarded) +
                       bounded(stats->trace_writer_packet_loss)};
}

bool buffer_report_parse(struct buffer_report *report, struct bytes trace_stats,
                         const struct tracecfg_summary *summary, struct error *err)
{
    Trace__TraceStats *stats = ipc_unpack(&trace__trace_stats__descriptor, trace_stats, err);
    *report = (struct buffer_report){0};
    for (size_t i = 0; stats && i < MIN_OF(stats->n_buffers, summary->buffers.count); i++) {
        struct buffer_usage usage = measure(stats->buffers[i]);
        snprintf(usage.label, sizeof usage.label, "%s", summary->buffers.at[i].label);
        report->lost_chunks += usage.lost_chunks;
        if (i < PROGRESS_BUFFERS)
            report->buffers[report->count++] = usage;
    }
    proto_free(stats);
    return stats != NULL;
}

void buffer_usage_show(const struct buffer_usage *usage, size_t gauge, struct event_queue *events)
{
    struct buffer_usage *shown = &events_lock(events)->buffers[gauge];
    bool is_newly_full = usage->lost_chunks && !shown->lost_chunks;
    *shown = *usage;
    events_unlock(events);
    if (is_newly_full)
        events_post(events, &(struct recording_event){EVENT_WARNING},
                    "the %s buffer is losing data", usage->label);
}

static void show_buffers(const struct drain *drain, const struct buffer_report *report)
{
    struct event_queue *events = drain->plan.events;
    for (size_t i = 0; i < report->count; i++)
        if (i != drain->plan.unshown_buffer || !drain->read_count)
            buffer_usage_show(&report->buffers[i], i, events);
    struct recording_progress *progress = events_lock(events);
    progress->buffer_count = report->count;
    progress->poll_count++;
    events_unlock(events);
}

static bool on_stats(void *context, struct bytes stats, bool is_final, struct error *err)
{
    struct drain *drain = context;
    struct buffer_report report;
    if (!buffer_report_parse(&report, stats, &drain->plan.config->summary, err))
        return false;
    bool lost_more = report.lost_chunks > drain->lost_chunks;
    drain->lost_chunks = report.lost_chunks;
    if (drain->plan.role == MERGE_SIDE)
        return true;
    show_buffers(drain, &report);

    /* A loss goes on record at once, in case there is no orderly end. */
    if (!is_final && !lost_more)
        return true;
    struct buf record = {0};
    note_add_stats(&record, stats, is_final);
    bool ok =
        buf_check(&record, err) && trace_writer_append(drain->plan.writer, buf_bytes(&record), err);
    buf_destroy(&record);
    return ok;
}

static bool on_started(void *context, struct error *err)
{
    struct drain *drain = context;
    drain->has_started = trace_writer_publish(drain->plan.writer, err);
    return drain->has_started;
}

static void on_armed(void *context)
{
    struct drain *drain = context;
    drain->is_armed = true;
}

static bool on_packet(void *context, struct bytes packet, struct error *err)
{
    struct drain *drain = context;
    return packet_merger_add_packet(&drain->merger, packet, err);
}

static bool on_drained(void *context, bool *enough, struct error *err)
{
    (void)enough;
    struct drain *drain = context;
    if (!packet_merger_flush(&drain->merger, err))
        return false;
    drain->read_ts = drain->merger.read_ts;
    drain->first_ts = drain->merger.first_ts;
    drain->read_count++;
    events_set_size(drain->plan.events, drain->plan.writer->size);
    events_set_time(drain->plan.events, drain->merger.read_ts);
    return true;
}

static void run(struct thread *thread)
{
    struct drain *drain = CONTAINER_OF(thread, struct drain, thread);
    const struct drain_plan *plan = &drain->plan;
    struct session_plan session = {.config = plan->config,
                                   .read_period = READ_PERIOD,
                                   .flush_period = plan->flush_period,
                                   .poll_period = plan->poll_period,
                                   .patience = DEVICE_PATIENCE,
                                   .stop = &thread->stop,
                                   .cancel = plan->cancel};
    struct session_listener listener = {drain,     on_started, on_armed,
                                        on_packet, on_drained, on_stats};
    if (!plan->awaits_arming)
        listener.armed = NULL;
    session_run(plan->device, &session, &listener, &drain->result, &drain->failure);
    packet_merger_flush(&drain->merger, &drain->failure); /* what came before a cut is kept */
    packet_merger_destroy(&drain->merger);
    drain->has_ended = true;
}

bool drain_start(struct drain *drain, const struct drain_plan *plan, struct error *err)
{
    *drain = (struct drain){.plan = *plan, .merger = {plan->writer, plan->role, plan->compresses}};
    return thread_start(&drain->thread, run, err);
}

void drain_stop(struct drain *drain)
{
    if (drain->thread.running)
        cancel_request(&drain->thread.stop);
}

bool drain_join(struct drain *drain)
{
    thread_stop(&drain->thread);
    return !error_is_set(&drain->failure);
}
