#include "record/java/java_session.h"

#include "base/wire.h"
#include "trace/packet.h"

#define READ_PERIOD (20 * MILLISECOND)
/* A dump whose writer was frozen or killed never says that it will not go on. */
#define SILENCE_LIMIT (20 * SECOND)

enum { GRAPH_PID = 1, GRAPH_CONTINUED = 5 };

static void remove_number(u32_vec *numbers, uint64_t number)
{
    for (size_t i = 0; i < numbers->count; i++)
        if (numbers->at[i] == number)
            numbers->at[i] = numbers->at[--numbers->count];
}

/* Each dump is written by a process of its own, and so on a sequence of its own. */
static bool follow_graph(struct java_session *session, const struct packet *packet,
                         struct error *err)
{
    uint64_t pid = 0, continued = 0;
    struct wire in = wire_open(packet->payload);
    for (struct wire_field field; wire_next(&in, &field);) {
        pid = field.number == GRAPH_PID ? field.value : pid;
        continued = field.number == GRAPH_CONTINUED ? field.value : continued;
    }
    remove_number(&session->open_sequences, packet->sequence);
    session->heard = true;
    if (!continued && !session->has_settled)
        remove_number(&session->missing, pid);
    return !continued || vec_push(&session->open_sequences, packet->sequence, err);
}

static bool on_started(void *context, struct error *err)
{
    (void)err;
    struct java_session *session = context;
    session->has_started = true;
    return true;
}

static bool on_packet(void *context, struct bytes bytes, struct error *err)
{
    struct java_session *session = context;
    struct packet packet;
    bool is_graph = packet_parse(&packet, bytes) && packet.kind == PACKET_HEAP_GRAPH;
    return (!is_graph || follow_graph(session, &packet, err)) &&
           packet_merger_add_packet(&session->merger, bytes, err);
}

/* Android 11 does not wait for a dump at the stop, so the stop waits for the dump. */
static bool on_drained(void *context, bool *enough, struct error *err)
{
    struct java_session *session = context;
    if (!packet_merger_flush(&session->merger, err))
        return false;
    if (session->heard || !session->heard_at) {
        session->heard_at = clock_now();
        session->heard_ts = session->merger.read_ts;
    }
    session->heard = false;
    int64_t silence =
        MAX_OF(clock_now() - session->heard_at, session->merger.read_ts - session->heard_ts);
    if (silence > SILENCE_LIMIT)
        session->open_sequences.count = 0;
    bool is_idle = !session->open_sequences.count;
    if (!session->has_settled &&
        (!session->missing.count || (is_idle && silence > session->patience)))
        session->has_settled = true;
    *enough =
        session->has_settled && is_idle &&
        (!session->config.summary.java.interval || cancel_is_requested(&session->thread.stop));
    return true;
}

static bool on_stats(void *context, struct bytes stats, bool is_final, struct error *err)
{
    (void)is_final;
    struct java_session *session = context;
    struct buffer_report report;
    if (!buffer_report_parse(&report, stats, &session->config.summary, err))
        return false;
    session->lost_chunks = report.lost_chunks;
    if (report.count && session->plan.gauge < PROGRESS_BUFFERS)
        buffer_usage_show(&report.buffers[0], session->plan.gauge, session->plan.events);
    return true;
}

static void run(struct thread *thread)
{
    struct java_session *session = CONTAINER_OF(thread, struct java_session, thread);
    struct session_plan plan = {.config = &session->config,
                                .read_period = READ_PERIOD,
                                .poll_period = session->plan.poll_period,
                                .patience = DEVICE_PATIENCE,
                                .cancel = session->plan.cancel};
    struct session_listener listener = {session, on_started, NULL, on_packet, on_drained, on_stats};
    struct session_result result;
    session_run(session->plan.device, &plan, &listener, &result, &session->failure);
    packet_merger_flush(&session->merger, &session->failure); /* what came before a cut is kept */
    session->has_ended = true;
    session->has_settled = true;
}

bool java_session_start(struct java_session *session, const struct java_session_plan *plan,
                        struct tracecfg config, u32_vec awaited, int64_t patience,
                        struct error *err)
{
    *session = (struct java_session){*plan, config, patience, .missing = awaited,
                                     .merger = {plan->writer, MERGE_SIDE, plan->compresses}};
    return thread_start(&session->thread, run, err);
}

void java_session_stop(struct java_session *session)
{
    thread_stop(&session->thread);
}

void java_session_destroy(struct java_session *session)
{
    java_session_stop(session);
    tracecfg_destroy(&session->config);
    packet_merger_destroy(&session->merger);
    vec_free(&session->open_sequences);
    vec_free(&session->missing);
    *session = (struct java_session){0};
}
