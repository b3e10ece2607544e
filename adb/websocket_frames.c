/* Websocket frames as a stream of bytes, on wslay's frame layer: it hands payloads over piece by
 * piece, so no frame is ever held whole. The bridge ends by closing TCP, with no close frame, and
 * we do the same. */
#include "adb/websocket.h"

#include "base/buf.h"
#include "base/mem.h"
#include "base/units.h"

#include <openssl/rand.h>
#include <wslay/wslay.h>

enum { FRAME_LIMIT = 1 << 20, CONTROL_LIMIT = 125 };

struct websocket {
    struct stream stream;
    struct stream *socket;
    wslay_frame_context_ptr frames;
    struct bytes unread; /* payload, inside wslay's buffer */
    struct buf outgoing, ping;
    bool ended;

    /* The read in progress, for on_receive(). */
    struct wait wait;
    struct error *err;
    bool failed;
};

static struct websocket *self_of(struct stream *stream)
{
    return CONTAINER_OF(stream, struct websocket, stream);
}

static ssize_t on_send(const uint8_t *data, size_t size, int flags, void *context)
{
    (void)flags;
    struct websocket *self = context;
    buf_add(&self->outgoing, data, size);
    return (ssize_t)size;
}

static ssize_t on_receive(uint8_t *data, size_t size, int flags, void *context)
{
    (void)flags;
    struct websocket *self = context;
    ssize_t got = stream_read(self->socket, data, size, self->wait, self->err);
    self->ended = got == 0;
    self->failed = got < 0;
    return got;
}

static int on_mask(uint8_t *mask, size_t size, void *context)
{
    (void)context;
    return RAND_bytes(mask, (int)size) == 1 ? 0 : -1;
}

static bool frame_send(struct websocket *self, uint8_t opcode, struct bytes payload,
                       struct wait wait, struct error *err)
{
    struct wslay_frame_iocb frame = {
        .fin = 1,
        .opcode = opcode,
        .mask = 1,
        .payload_length = payload.size,
        .data = payload.data,
        .data_length = payload.size,
    };
    self->outgoing.size = 0;
    if (wslay_frame_send(self->frames, &frame) != (ssize_t)payload.size)
        return error_set(err, ERROR_DEVICE, "cannot make a websocket frame");
    return buf_check(&self->outgoing, err) &&
           stream_write(self->socket, buf_bytes(&self->outgoing), wait, err);
}

static bool ping_answer(struct websocket *self, const struct wslay_frame_iocb *piece,
                        struct error *err)
{
    buf_add(&self->ping, piece->data, piece->data_length);
    if (!buf_check(&self->ping, err))
        return false;
    if (self->ping.size < piece->payload_length)
        return true;
    struct wait wait = wait_for(10 * SECOND, NULL); /* half a frame would ruin the stream */
    bool ok = frame_send(self, WSLAY_PONG, buf_bytes(&self->ping), wait, err);
    self->ping.size = 0;
    return ok;
}

/* Takes one step, which need not yield any payload. */
static bool piece_receive(struct websocket *self, struct error *err)
{
    struct wslay_frame_iocb piece;
    self->failed = false;
    ssize_t size = wslay_frame_recv(self->frames, &piece);
    if (size == WSLAY_ERR_WANT_READ)
        return !self->failed;
    if (size >= 0 && piece.rsv == 0) {
        switch (piece.opcode) {
        case WSLAY_CONTINUATION_FRAME:
        case WSLAY_TEXT_FRAME:
        case WSLAY_BINARY_FRAME:
            self->unread = bytes_of(piece.data, piece.data_length);
            return true;
        case WSLAY_CONNECTION_CLOSE:
            self->ended = true;
            return true;
        case WSLAY_PONG:
            return true;
        case WSLAY_PING:
            if (piece.payload_length <= CONTROL_LIMIT)
                return ping_answer(self, &piece, err);
            break;
        default:
            break;
        }
    }
    return error_set(err, ERROR_DEVICE, "the bridge sent a malformed websocket frame");
}

static ssize_t websocket_read(struct stream *stream, void *data, size_t size, struct wait wait,
                              struct error *err)
{
    struct websocket *self = self_of(stream);
    self->wait = wait;
    self->err = err;
    if (!cancel_check(wait.cancel, err))
        return -1;
    while (!self->unread.size && !self->ended)
        if (!piece_receive(self, err))
            return -1;
    size = MIN_OF(size, self->unread.size);
    if (size)
        memcpy(data, self->unread.data, size);
    self->unread = bytes_after(self->unread, size);
    return (ssize_t)size;
}

static bool websocket_write(struct stream *stream, struct bytes bytes, struct wait wait,
                            struct error *err)
{
    while (bytes.size) {
        size_t size = MIN_OF(bytes.size, FRAME_LIMIT);
        if (!frame_send(self_of(stream), WSLAY_BINARY_FRAME, bytes_of(bytes.data, size), wait, err))
            return false;
        bytes = bytes_after(bytes, size);
    }
    return true;
}

static void websocket_close(struct stream *stream)
{
    struct websocket *self = self_of(stream);
    stream_close(self->socket);
    wslay_frame_context_free(self->frames);
    buf_destroy(&self->outgoing);
    buf_destroy(&self->ping);
    free(self);
}

struct stream *websocket_frames(struct stream *socket, struct error *err)
{
    static const struct stream_ops ops = {websocket_read, websocket_write, websocket_close};
    static const struct wslay_frame_callbacks callbacks = {on_send, on_receive, on_mask};
    struct websocket *self = mem_new(1, sizeof *self, err);
    if (self && wslay_frame_context_init(&self->frames, &callbacks, self) == 0) {
        self->stream.ops = &ops;
        self->socket = socket;
        return &self->stream;
    }
    error_out_of_memory(err);
    stream_close(socket);
    free(self);
    return NULL;
}
