#include "traced/consumer.h"

#include "base/wait.h"
#include "events.h"
#include "pb.h"
#include "phone/cable.h"
#include "phone/clock.h"
#include "settings.h"

enum { PREFIX_SIZE = 4, FRAME_LIMIT = 128 * 1024, SERVICE_ID = 3, METHOD_LIMIT = 32 };
enum { FRAME_REQUEST = 2, FRAME_BIND, FRAME_BIND_REPLY, FRAME_INVOKE, FRAME_REPLY, FRAME_ERROR };
enum { BIND_NAME = 1, BOUND_SUCCESS = 1, BOUND_SERVICE = 2, BOUND_METHODS = 3 };
enum { METHOD_ID = 1, METHOD_NAME = 2, ERROR_TEXT = 1 };
enum { INVOKE_SERVICE = 1, INVOKE_METHOD, INVOKE_ARGUMENTS, INVOKE_DROP_REPLY };
enum { REPLY_SUCCESS = 1, REPLY_HAS_MORE, REPLY_FIELDS };

/* The methods of this version, shuffled once. A method's id is its position plus one. */
static const struct method *methods[METHOD_LIMIT];
static size_t method_count;

static void shuffle_methods(void)
{
    for (const struct method *method = consumer_methods; method->name; method++) {
        if (perfetto_version() < method->since)
            continue;
        size_t place = random_below(method_count + 1);
        methods[method_count++] = methods[place];
        methods[place] = method;
    }
}

struct frame {
    size_t start, body;
};

static struct frame frame_begin(struct peer *peer, int64_t request, uint32_t field)
{
    struct frame frame = {peer->out.size};
    buf_add_repeated(&peer->out, 0, PREFIX_SIZE);
    pb_add(&peer->out, FRAME_REQUEST, request);
    frame.body = pb_begin(&peer->out, field);
    return frame;
}

static void frame_end(struct peer *peer, struct frame frame)
{
    pb_end(&peer->out, frame.body);
    size_t size = peer->out.size - frame.start;
    le32_store((uint8_t *)peer->out.data + frame.start, (uint32_t)(size - PREFIX_SIZE));
    if (peer->closing) {
        peer->out.size = frame.start;
    } else if (!cable_step()) {
        peer->out.size -= size / 2;
        peer_close(peer);
    }
}

void consumer_reply(struct consumer *consumer, int64_t request, enum reply kind,
                    struct bytes fields)
{
    if (!request)
        return;
    struct buf *out = &consumer->peer->out;
    struct frame frame = frame_begin(consumer->peer, request, FRAME_REPLY);
    pb_add(out, REPLY_SUCCESS, kind != REPLY_FAILED);
    pb_add(out, REPLY_HAS_MORE, kind == REPLY_MORE);
    if (kind != REPLY_FAILED)
        wire_add_bytes(out, REPLY_FIELDS, fields);
    frame_end(consumer->peer, frame);
}

struct late_reply *consumer_reply_late(struct consumer *consumer, int64_t request)
{
    int64_t time = clock_now() + (int64_t)random_below(2 * MILLISECOND);
    PUSH(&consumer->late, ((struct late_reply){request, time, .success = true}));
    return &vec_last(&consumer->late);
}

static void send_late_replies(struct consumer *consumer)
{
    for (size_t i = 0; i < consumer->late.count; i++) {
        struct late_reply *late = &consumer->late.at[i];
        if (!loop_has_reached(late->real_time) || !has_come(late->awake_time))
            continue;
        consumer_reply(consumer, late->request, late->success ? REPLY_LAST : REPLY_FAILED,
                       buf_bytes(&late->fields));
        buf_destroy(&late->fields);
        REMOVE(&consumer->late, i);
        i--;
    }
}

static void bind_service(struct peer *peer, int64_t request, struct bytes name)
{
    bool known = bytes_is(name, "ConsumerPort");
    if (!method_count)
        shuffle_methods();
    struct frame frame = frame_begin(peer, request, FRAME_BIND_REPLY);
    pb_add(&peer->out, BOUND_SUCCESS, known);
    pb_add(&peer->out, BOUND_SERVICE, SERVICE_ID);
    for (size_t i = 0; known && i < method_count; i++) {
        size_t method = pb_begin(&peer->out, BOUND_METHODS);
        pb_add(&peer->out, METHOD_ID, (int64_t)i + 1);
        pb_add_text(&peer->out, METHOD_NAME, methods[i]->name);
        pb_end(&peer->out, method);
    }
    frame_end(peer, frame);
}

static void invoke(struct consumer *consumer, int64_t request, struct bytes call)
{
    uint64_t index = (uint64_t)pb_number(call, INVOKE_METHOD) - 1;
    struct bytes arguments = pb_bytes(call, INVOKE_ARGUMENTS);
    if (pb_number(call, INVOKE_SERVICE) != SERVICE_ID || index >= method_count ||
        !pb_is_sound(arguments)) {
        event_add_violation("a request names no method, or cannot be decoded");
        consumer_reply(consumer, request, REPLY_FAILED, (struct bytes){0});
        return;
    }
    event_add("method", "{ss}", "name", methods[index]->name);
    methods[index]->call(consumer, pb_number(call, INVOKE_DROP_REPLY) ? 0 : request, arguments);
}

static void handle_frame(struct consumer *consumer, struct bytes frame)
{
    int64_t request = pb_number(frame, FRAME_REQUEST);
    if (!cable_step()) {
        peer_close(consumer->peer);
    } else if (pb_has(frame, FRAME_BIND)) {
        bind_service(consumer->peer, request, pb_bytes(pb_bytes(frame, FRAME_BIND), BIND_NAME));
    } else if (pb_has(frame, FRAME_INVOKE)) {
        invoke(consumer, request, pb_bytes(frame, FRAME_INVOKE));
    } else {
        struct frame reply = frame_begin(consumer->peer, request, FRAME_ERROR);
        pb_add_text(&consumer->peer->out, ERROR_TEXT, "unknown request");
        frame_end(consumer->peer, reply);
    }
}

static void handle_input(struct consumer *consumer)
{
    struct peer *peer = consumer->peer;
    while (peer->in.size >= PREFIX_SIZE && !peer->closing) {
        size_t size = le32_load((uint8_t *)peer->in.data);
        if (size > FRAME_LIMIT - PREFIX_SIZE) {
            event_add_violation("a frame of %zu bytes is too large for traced", size);
            peer_drop(peer);
        }
        if (peer->closing || peer->in.size < PREFIX_SIZE + size)
            return;
        handle_frame(consumer, bytes_of(peer->in.data + PREFIX_SIZE, size));
        buf_consume(&peer->in, PREFIX_SIZE + size);
    }
}

static void serve(struct peer *peer)
{
    struct consumer *consumer = peer->state;
    consumer->peer = peer;
    if (!settings.traced || !cable_is_plugged()) {
        peer_drop(peer);
        return;
    }
    if (peer->out.size && perfetto_version() >= 10 &&
        loop_has_reached(peer->last_write + settings.stall)) {
        event_add("stalled", "{}");
        peer_drop(peer);
        return;
    }
    handle_input(consumer);
    consumer_continue(consumer);
    send_late_replies(consumer);
    if (peer->ended)
        peer_drop(peer);
}

static void release(struct peer *peer)
{
    struct consumer *consumer = peer->state;
    if (consumer->recording)
        recording_free(consumer->recording);
    for (size_t i = 0; i < consumer->late.count; i++)
        buf_destroy(&consumer->late.at[i].fields);
    vec_free(&consumer->late);
}

const struct service consumer_service = {sizeof(struct consumer), serve, release};
