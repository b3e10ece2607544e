#include "traced/consumer.h"

#include "events.h"
#include "pb.h"
#include "phone/clock.h"
#include "settings.h"
#include "traced/fields.h"
#include "traced/readout.h"
#include "traced/service_state.h"

enum { ENABLE_CONFIG = 1, ENABLE_ATTACH_ONLY = 2, ENABLED_DISABLED = 1, ENABLED_ERROR = 3 };
enum { READ_SLICES = 2, SLICE_DATA = 1, SLICE_LAST = 2 };
enum { OBSERVE_TYPES = 1, OBSERVE_INSTANCES = 1, OBSERVE_START = 2 };
/* The field of each request and reply that has only one. */
enum { ONLY_FIELD = 1 };
/* With one more slice, a reply stays under the limit of a frame. */
enum { REPLY_SIZE = 60 * 1024, SLICE_LIMIT = 60 * 1024 };

static void succeed(struct consumer *consumer, int64_t request)
{
    consumer_reply(consumer, request, REPLY_LAST, (struct bytes){0});
}

static void fail(struct consumer *consumer, int64_t request)
{
    consumer_reply(consumer, request, REPLY_FAILED, (struct bytes){0});
}

/* A second request of a kind makes the first fail. */
static void replace_pending(struct consumer *consumer, int64_t *pending, int64_t request)
{
    fail(consumer, *pending);
    *pending = request;
}

static void answer_enable(struct consumer *consumer, const char *refusal)
{
    struct buf fields = {0};
    pb_add(&fields, ENABLED_DISABLED, true);
    if (refusal && perfetto_version() >= 9)
        pb_add_text(&fields, ENABLED_ERROR, refusal);
    consumer_reply(consumer, consumer->enable, REPLY_LAST, buf_bytes(&fields));
    consumer->enable = 0;
    buf_destroy(&fields);
}

static void enable_tracing(struct consumer *consumer, int64_t request, struct bytes arguments)
{
    struct error refusal = {0};
    if (pb_number(arguments, ENABLE_ATTACH_ONLY)) {
        if (consumer->recording && consumer->recording->state != RECORDING_STOPPED)
            replace_pending(consumer, &consumer->enable, request);
        return;
    }
    replace_pending(consumer, &consumer->enable, request);
    if (consumer->recording)
        error_set(&refusal, ERROR_BUSY,
                  "A Consumer is trying to EnableTracing() but another tracing session is already "
                  "active (forgot a call to FreeBuffers() ?)");
    else
        consumer->recording =
            recording_enable(pb_bytes(arguments, ENABLE_CONFIG), OWNER_CONSUMER, NULL, &refusal);
    if (refusal.kind == ERROR_GONE)
        loop_drop(&consumer_service);
    else if (error_is_set(&refusal))
        answer_enable(consumer, refusal.cause);
}

static void start_tracing(struct consumer *consumer, int64_t request, struct bytes arguments)
{
    (void)arguments;
    if (consumer->recording)
        recording_start(consumer->recording);
    succeed(consumer, request);
}

static void disable_tracing(struct consumer *consumer, int64_t request, struct bytes arguments)
{
    (void)arguments;
    if (consumer->recording)
        recording_disable(consumer->recording);
    succeed(consumer, request);
}

static void free_buffers(struct consumer *consumer, int64_t request, struct bytes arguments)
{
    (void)arguments;
    if (consumer->recording) {
        recording_free(consumer->recording);
        consumer->recording = NULL;
        answer_enable(consumer, NULL);
    }
    succeed(consumer, request);
}

static void flush(struct consumer *consumer, int64_t request, struct bytes arguments)
{
    struct recording *recording = consumer->recording;
    if (!recording) /* never answered */
        return;
    int64_t timeout = source_time(arguments, ONLY_FIELD);
    struct late_reply *reply = consumer_reply_late(consumer, request);
    reply->success = recording_flush(recording);
    if (!reply->success && recording->state == RECORDING_STARTED)
        reply->awake_time = awake_time() + (timeout ? timeout : recording->config.flush_timeout);
}

static void read_buffers(struct consumer *consumer, int64_t request, struct bytes arguments)
{
    (void)arguments;
    if (consumer->read)
        event_add_violation("ReadBuffers was sent while another was pending");
    replace_pending(consumer, &consumer->read, request);
}

static void get_trace_stats(struct consumer *consumer, int64_t request, struct bytes arguments)
{
    (void)arguments;
    if (!consumer->recording) {
        fail(consumer, request);
        return;
    }
    struct buf *fields = &consumer_reply_late(consumer, request)->fields;
    size_t stats = pb_begin(fields, ONLY_FIELD);
    readout_add_stats(consumer->recording, fields);
    pb_end(fields, stats);
}

static void observe_events(struct consumer *consumer, int64_t request, struct bytes arguments)
{
    succeed(consumer, consumer->observe);
    consumer->observes_instances = pb_lists_number(arguments, OBSERVE_TYPES, OBSERVE_INSTANCES);
    consumer->observes_start =
        pb_lists_number(arguments, OBSERVE_TYPES, OBSERVE_START) && perfetto_version() >= 4;
    consumer->observe = arguments.size ? request : 0;
    if (!arguments.size)
        succeed(consumer, request);
}

static void detach(struct consumer *consumer, int64_t request, struct bytes arguments)
{
    struct bytes key = pb_bytes(arguments, ONLY_FIELD);
    if (!consumer->recording || recording_detached_as(key)) {
        fail(consumer, request);
        return;
    }
    free(consumer->recording->key);
    consumer->recording->key = must_copy(key);
    consumer->recording->owner = OWNER_NOBODY;
    consumer->recording = NULL;
    succeed(consumer, request);
}

static void attach(struct consumer *consumer, int64_t request, struct bytes arguments)
{
    struct recording *recording = recording_detached_as(pb_bytes(arguments, ONLY_FIELD));
    if (!recording || consumer->recording) {
        fail(consumer, request);
        return;
    }
    consumer->recording = recording;
    recording->owner = OWNER_CONSUMER;
    wire_add_bytes(&consumer_reply_late(consumer, request)->fields, ONLY_FIELD,
                   buf_bytes(&recording->config_bytes));
}

/* In two replies, which the client must merge. */
static void query_service_state(struct consumer *consumer, int64_t request, struct bytes arguments)
{
    struct buf first = {0};
    size_t state = pb_begin(&first, ONLY_FIELD);
    if (!pb_number(arguments, ONLY_FIELD) || perfetto_version() < 42)
        service_state_add_producers(&first);
    pb_end(&first, state);
    consumer_reply(consumer, request, REPLY_MORE, buf_bytes(&first));
    buf_destroy(&first);

    struct buf *second = &consumer_reply_late(consumer, request)->fields;
    state = pb_begin(second, ONLY_FIELD);
    service_state_add_recordings(second);
    pb_end(second, state);
}

static void query_capabilities(struct consumer *consumer, int64_t request, struct bytes arguments)
{
    (void)arguments;
    struct buf *fields = &consumer_reply_late(consumer, request)->fields;
    size_t capabilities = pb_begin(fields, ONLY_FIELD);
    service_state_add_capabilities(fields);
    pb_end(fields, capabilities);
}

const struct method consumer_methods[] = {
    {"EnableTracing", 1, enable_tracing},
    {"DisableTracing", 1, disable_tracing},
    {"ReadBuffers", 1, read_buffers},
    {"FreeBuffers", 1, free_buffers},
    {"Flush", 1, flush},
    {"StartTracing", 2, start_tracing},
    {"GetTraceStats", 2, get_trace_stats},
    {"ObserveEvents", 2, observe_events},
    {"Detach", 2, detach},
    {"Attach", 2, attach},
    {"QueryServiceState", 4, query_service_state},
    {"QueryCapabilities", 4, query_capabilities},
    {NULL},
};

static void send_slices(struct consumer *consumer, struct bytes packet, struct buf *fields)
{
    uint64_t largest = (uint64_t)MAX_OF(MIN_OF(settings.slice, SLICE_LIMIT), 1);
    while (packet.size) {
        size_t size = largest - random_below(largest / 2 + 1);
        size = MIN_OF(size, packet.size);
        size_t slice = pb_begin(fields, READ_SLICES);
        wire_add_bytes(fields, SLICE_DATA, bytes_of(packet.data, size));
        pb_add(fields, SLICE_LAST, size == packet.size);
        pb_end(fields, slice);
        packet = bytes_after(packet, size);
        if (fields->size >= REPLY_SIZE) {
            consumer_reply(consumer, consumer->read, REPLY_MORE, buf_bytes(fields));
            fields->size = 0;
        }
    }
}

static void continue_read(struct consumer *consumer)
{
    struct recording *recording = consumer->recording;
    struct buf records = {0}, fields = {0};
    while (consumer->read && consumer->peer->out.size < PEER_BACKLOG && !consumer->peer->closing) {
        records.size = fields.size = 0;
        bool more = recording && !recording->path && readout_next(recording, &records);
        for (struct pb_each each = pb_each(buf_bytes(&records), TRACE_PACKET); pb_next(&each);)
            send_slices(consumer, each.field.bytes, &fields);
        consumer_reply(consumer, consumer->read, more ? REPLY_MORE : REPLY_LAST,
                       buf_bytes(&fields));
        if (!more)
            consumer->read = 0;
    }
    buf_destroy(&records);
    buf_destroy(&fields);
}

/* The fields of ObservableEvents have the numbers of the types that a request lists. */
static void send_changes(struct consumer *consumer, struct buf *changes)
{
    struct buf fields = {0};
    struct wire in = wire_open(buf_bytes(changes));
    const uint8_t *start = in.next;
    for (struct wire_field change; wire_next(&in, &change); start = in.next) {
        if (change.number == OBSERVE_START ? !consumer->observes_start
                                           : !consumer->observes_instances)
            continue;
        fields.size = 0;
        wire_add_bytes(&fields, ONLY_FIELD, bytes_of(start, (size_t)(in.next - start)));
        consumer_reply(consumer, consumer->observe, REPLY_MORE, buf_bytes(&fields));
    }
    changes->size = 0;
    buf_destroy(&fields);
}

void consumer_continue(struct consumer *consumer)
{
    if (consumer->recording) {
        send_changes(consumer, &consumer->recording->changes);
        if (consumer->enable && consumer->recording->state == RECORDING_STOPPED)
            answer_enable(consumer, NULL);
    }
    continue_read(consumer);
}
