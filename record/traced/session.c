/* One thread sends what is due and handles the next reply, in a loop. It never waits for one
 * particular reply, so reading goes on through every phase: traced drops a consumer that leaves
 * its socket full for 10 s, and a final dump can be larger than its buffer.
 *
 * traced answers EnableTracing only when the recording has ended or was refused. The start is
 * therefore known from GetTraceStats, which fails without a recording, and the end from that late
 * reply. DisableTracing is answered before heapprofd has written its final dump. */
#include "record/traced/session.h"

#include "adb/bridge_lock.h"
#include "base/proto.h"
#include "record/traced/ipc.h"

#define PACKET_LIMIT (256 * MIB)
#define FIRST_FLUSH_DELAY (100 * MILLISECOND)

enum { OBSERVE_INSTANCES = 1, INSTANCE_STARTED = 2, FLUSH_FOR_STOP = 0x22 };

enum phase {
    PHASE_STARTING,  /* until the first statistics */
    PHASE_RUNNING,   /* until a stop, or the end of its duration */
    PHASE_FLUSHING,  /* until Flush is answered: Android 10 writes its final dump on that */
    PHASE_DISABLING, /* until EnableTracing is answered */
    PHASE_ENDED,     /* until the calls from before the end are answered */
    PHASE_LAST_READ,
    PHASE_LAST_STATS, /* after the read, since reading is what finds some losses */
    PHASE_DONE,
};

struct session {
    struct device *device;
    struct ipc ipc;
    const struct session_plan *plan;
    const struct session_listener *listener;
    struct session_result *result;

    enum phase phase;
    int64_t phase_start, last_heard;
    int64_t next_read, next_flush, next_poll;
    bool enough, has_turn;
    int64_t expects_until; /* a reply that is not owed at once is likely to come before this */
    bool enable_answered, stats_refused; /* while starting; together they are a silent refusal */
    size_t read_size;                    /* of the read in flight, so far */
    struct buf packet;
};

static void enter(struct session *session, enum phase phase)
{
    session->phase = phase;
    session->phase_start = clock_now();
}

static bool owes_answer(const struct session *session)
{
    return ipc_is_pending(&session->ipc, IPC_READ) || ipc_is_pending(&session->ipc, IPC_STATS);
}

static bool call(struct session *session, enum ipc_method method, const ProtobufCMessage *arguments,
                 struct error *err)
{
    if (!session->has_turn)
        bridge_lock(session->device);
    session->has_turn = true;
    if (method == IPC_FLUSH || method == IPC_DISABLE)
        session->expects_until = clock_now() + SECOND;
    if (!owes_answer(session))
        session->last_heard = clock_now();
    struct wait wait = wait_for(session->plan->patience, session->plan->cancel);
    return ipc_call(&session->ipc, method, arguments, wait, err);
}

static void yield_turn(struct session *session)
{
    bool expects = ipc_is_pending(&session->ipc, IPC_FLUSH) || session->phase > PHASE_RUNNING;
    if (session->has_turn && !owes_answer(session) &&
        !(expects && clock_now() < session->expects_until)) {
        session->has_turn = false;
        bridge_unlock(session->device);
    }
}

static bool enable(struct session *session, struct error *err)
{
    const struct tracecfg *config = session->plan->config;
    uint32_t events = OBSERVE_INSTANCES;
    Ipc__ObserveRequest observe = IPC__OBSERVE_REQUEST__INIT;
    observe.n_events = 1;
    observe.events = &events;
    Ipc__EnableRequest request = IPC__ENABLE_REQUEST__INIT;
    PROTO_SET(&request, trace_config, proto_borrow(buf_bytes(&config->bytes)));

    bool observes = session->listener->armed && ipc_supports(&session->ipc, IPC_OBSERVE);
    return (!observes || call(session, IPC_OBSERVE, &observe.base, err)) &&
           call(session, IPC_ENABLE, &request.base, err) &&
           (!config->summary.deferred_start || call(session, IPC_START, NULL, err)) &&
           call(session, IPC_STATS, NULL, err);
}

static bool is_due(const struct session *session, enum ipc_method method, int64_t when)
{
    return !ipc_is_pending(&session->ipc, method) && clock_now() >= when;
}

static bool send_routine(struct session *session, struct error *err)
{
    const struct session_plan *plan = session->plan;
    if (plan->poll_period && is_due(session, IPC_STATS, session->next_poll)) {
        session->next_poll = clock_now() + plan->poll_period;
        if (!call(session, IPC_STATS, NULL, err))
            return false;
    }
    /* Slow sources, such as the one that names processes, hand over nothing until a flush. */
    if (plan->flush_period && session->phase == PHASE_RUNNING &&
        is_due(session, IPC_FLUSH, session->next_flush)) {
        session->next_flush = clock_now() + plan->flush_period;
        if (!call(session, IPC_FLUSH, NULL, err))
            return false;
    }
    return !is_due(session, IPC_READ, session->next_read) || call(session, IPC_READ, NULL, err);
}

static bool begin_stop(struct session *session, struct error *err)
{
    Ipc__FlushRequest request = IPC__FLUSH_REQUEST__INIT;
    PROTO_SET(&request, flags, FLUSH_FOR_STOP);
    enter(session, PHASE_FLUSHING);
    return call(session, IPC_FLUSH, &request.base, err);
}

static bool report_silence(const char *what, int64_t waited, struct error *err)
{
    error_set(err, ERROR_TIMEOUT, "traced has not %s for %s", what, duration_label(waited).text);
    return error_advise(err, "Check the cable or the network, and that the device is awake.");
}

static bool report_refusal(const char *reason, struct error *err)
{
    if (!reason) {
        error_set(err, ERROR_DEVICE, "traced refused the config, and gave no reason");
        return error_advise(err, "Try smaller buffers. 'adb logcat -s perfetto' has the reason.");
    }
    error_set(err, ERROR_DEVICE, "traced refused the config: %s", reason);
    if (strstr(reason, "Too many") || strstr(reason, "already exists"))
        return error_advise(err, "End another recording first. 'heaplapse doctor' lists them.");
    if (strstr(reason, "allocate"))
        return error_advise(err, "Ask for less with --native-buffer and --java-buffer.");
    return error_advise(err, "'heaplapse config' with the same options shows what was sent.");
}

/* Sends whatever is due. */
static bool advance(struct session *session, struct error *err)
{
    const struct session_plan *plan = session->plan;
    const struct tracecfg_summary *summary = &plan->config->summary;
    int64_t spent = clock_now() - session->phase_start;
    switch (session->phase) {
    case PHASE_STARTING:
        return !session->enable_answered || !session->stats_refused || report_refusal(NULL, err);
    case PHASE_RUNNING:
        if (session->enough || cancel_is_requested(plan->stop))
            return begin_stop(session, err);
        return send_routine(session, err);
    case PHASE_FLUSHING:
        if (ipc_is_pending(&session->ipc, IPC_FLUSH) && spent < summary->flush_timeout + SECOND)
            return send_routine(session, err);
        enter(session, PHASE_DISABLING);
        return call(session, IPC_DISABLE, NULL, err);
    case PHASE_DISABLING:
        if (spent > summary->stop_timeout + plan->patience)
            return report_silence("ended the recording", spent, err);
        return send_routine(session, err);
    case PHASE_ENDED:
        if (owes_answer(session))
            return true;
        enter(session, PHASE_LAST_READ);
        return call(session, IPC_READ, NULL, err);
    default:
        return true;
    }
}

static bool on_enable(struct session *session, const struct ipc_reply *reply, struct error *err)
{
    Ipc__EnableReply *body = ipc_unpack(&ipc__enable_reply__descriptor, reply->bytes, err);
    if (body && body->error && *body->error) {
        if (session->phase == PHASE_STARTING)
            report_refusal(body->error, err);
        error_set(err, ERROR_DEVICE, "traced ended the recording: %s", body->error);
    }
    proto_free(body);

    int64_t stop_timeout = session->plan->config->summary.stop_timeout;
    session->result->stop_timed_out = session->phase == PHASE_DISABLING &&
                                      clock_now() - session->phase_start >= stop_timeout / 100 * 99;
    session->enable_answered = true;
    if (session->phase != PHASE_STARTING)
        enter(session, PHASE_ENDED);
    return !error_is_set(err);
}

static bool on_start(struct session *session, struct error *err)
{
    enter(session, session->enable_answered ? PHASE_ENDED : PHASE_RUNNING);
    session->next_poll = session->phase_start + session->plan->poll_period;
    session->next_flush =
        session->phase_start + MIN_OF(FIRST_FLUSH_DELAY, session->plan->flush_period);
    const struct session_listener *listener = session->listener;
    return !listener->started || listener->started(listener->context, err);
}

static bool on_stats(struct session *session, const struct ipc_reply *reply, struct error *err)
{
    bool is_final = session->phase == PHASE_LAST_STATS;
    if (is_final)
        enter(session, PHASE_DONE);
    session->stats_refused = !reply->success;
    if (!reply->success)
        return true;
    if (session->phase == PHASE_STARTING && !on_start(session, err))
        return false;

    const struct session_listener *listener = session->listener;
    Ipc__StatsReply *body = ipc_unpack(&ipc__stats_reply__descriptor, reply->bytes, err);
    bool ok =
        body && (!listener->stats ||
                 listener->stats(listener->context, proto_bytes(body->trace_stats), is_final, err));
    proto_free(body);
    return ok;
}

static bool take_slice(struct session *session, const Ipc__Slice *slice, struct error *err)
{
    struct buf *packet = &session->packet;
    if (packet->size + slice->data.len > PACKET_LIMIT)
        return error_set(err, ERROR_DEVICE, "traced sent a packet that never ends");
    buf_add_bytes(packet, proto_bytes(slice->data));
    session->read_size += slice->data.len;
    if (!slice->ends_packet)
        return true;
    const struct session_listener *listener = session->listener;
    bool ok = buf_check(packet, err) && listener->packet(listener->context, buf_bytes(packet), err);
    packet->size = 0;
    return ok;
}

static bool on_read(struct session *session, const struct ipc_reply *reply, struct error *err)
{
    if (!reply->success)
        return error_set(err, ERROR_DEVICE, "traced refused to hand over its buffers");
    Ipc__ReadReply *body = ipc_unpack(&ipc__read_reply__descriptor, reply->bytes, err);
    bool ok = body != NULL;
    for (size_t i = 0; ok && i < body->n_slices; i++)
        ok = take_slice(session, body->slices[i], err);
    proto_free(body);
    if (!ok || reply->has_more)
        return ok;

    /* Much data means that a dump is being written, and more of it is on its way. */
    bool is_busy = session->read_size > 16 * KIB;
    session->next_read = clock_now() + (is_busy ? 0 : session->plan->read_period);
    session->read_size = 0;
    const struct session_listener *listener = session->listener;
    if (listener->drained && !listener->drained(listener->context, &session->enough, err))
        return false;
    if (session->phase != PHASE_LAST_READ)
        return true;
    enter(session, PHASE_LAST_STATS);
    return call(session, IPC_STATS, NULL, err);
}

/* traced reports a placeholder of its own as started long before heapprofd runs. */
static bool on_events(struct session *session, const struct ipc_reply *reply, struct error *err)
{
    bool is_armed = false;
    Ipc__ObserveReply *body = ipc_unpack(&ipc__observe_reply__descriptor, reply->bytes, err);
    for (size_t i = 0; body && body->events && i < body->events->n_changes; i++) {
        const Ipc__InstanceChange *change = body->events->changes[i];
        if (change->state == INSTANCE_STARTED && change->producer &&
            strcmp(change->producer, SOURCE_HEAPPROFD) == 0)
            is_armed = true;
    }
    proto_free(body);
    if (!is_armed)
        return !error_is_set(err);
    session->listener->armed(session->listener->context);
    return call(session, IPC_OBSERVE, NULL, err); /* asking for nothing ends the events */
}

static bool handle(struct session *session, const struct ipc_reply *reply, struct error *err)
{
    switch (reply->method) {
    case IPC_ENABLE:
        return on_enable(session, reply, err);
    case IPC_STATS:
        return on_stats(session, reply, err);
    case IPC_READ:
        return on_read(session, reply, err);
    case IPC_OBSERVE:
        return on_events(session, reply, err);
    default:
        return true; /* a flush that fails leaves the trace readable */
    }
}

static bool await_reply(struct session *session, struct error *err)
{
    const struct session_plan *plan = session->plan;
    struct wait wait = wait_for(plan->read_period, plan->cancel);
    if (!ipc_is_pending(&session->ipc, IPC_READ) && session->phase != PHASE_STARTING &&
        session->phase < PHASE_ENDED)
        wait.deadline = MIN_OF(wait.deadline, session->next_read);

    struct ipc_reply reply;
    struct error failure = {0};
    if (ipc_receive(&session->ipc, &reply, wait, &failure)) {
        if (!handle(session, &reply, err))
            return false;
        /* Statistics may queue behind a long read, but no other answer excuses a silent read. */
        if (reply.method == IPC_READ || !ipc_is_pending(&session->ipc, IPC_READ))
            session->last_heard = clock_now();
    } else if (failure.kind != ERROR_TIMEOUT) {
        return error_copy(err, &failure);
    }
    int64_t silence = clock_now() - session->last_heard;
    bool expects = owes_answer(session) || session->phase == PHASE_STARTING;
    return !expects || silence < plan->patience || report_silence("answered", silence, err);
}

/* Hanging up would free the buffers too, but a hop on the way may take its time to pass that on. */
static void free_buffers(struct session *session)
{
    struct error ignored = {0};
    struct wait wait = wait_for(500 * MILLISECOND, NULL);
    struct ipc_reply reply;
    if (ipc_call(&session->ipc, IPC_FREE, NULL, wait, &ignored))
        while (ipc_is_pending(&session->ipc, IPC_FREE) && clock_now() < wait.deadline &&
               ipc_receive(&session->ipc, &reply, wait, &ignored))
            continue;
}

bool session_run(struct device *device, const struct session_plan *plan,
                 const struct session_listener *listener, struct session_result *result,
                 struct error *err)
{
    struct session session = {
        .device = device, .plan = plan, .listener = listener, .result = result, .has_turn = true};
    *result = (struct session_result){0};
    bridge_lock(device);
    bool is_open = ipc_open(&session.ipc, device, wait_for(plan->patience, plan->cancel), err);
    bool ok = is_open && enable(&session, err);
    while (ok && session.phase != PHASE_DONE) {
        yield_turn(&session);
        ok =
            cancel_check(plan->cancel, err) && advance(&session, err) && await_reply(&session, err);
    }
    if (!session.has_turn)
        bridge_lock(device);
    if (is_open && !error_is_link_loss(err))
        free_buffers(&session);
    ipc_close(&session.ipc);
    bridge_unlock_after_close(device);
    buf_destroy(&session.packet);
    return ok;
}
