#include "adb/read_ahead.h"

#include "adb/receive_queue.h"
#include "base/mem.h"
#include "base/thread.h"
#include "base/units.h"

/* A reader that is only a little slower than the socket should not make the backlog grow. So past
 * PAUSE_ABOVE it gets a moment to catch up after each STRIDE: too short to count as a stall. */
#define PAUSE_ABOVE ((size_t)(4 * MIB))
#define STRIDE ((size_t)MIB)
#define MOMENT (20 * MILLISECOND)

struct read_ahead {
    struct stream stream;
    struct stream *socket;
    size_t limit;
    struct receive_queue queue;
    struct wakeup caught_up;
    struct thread pump;
    uint8_t scratch[256 * KIB];
};

static struct read_ahead *self_of(struct stream *stream)
{
    return CONTAINER_OF(stream, struct read_ahead, stream);
}

static bool deliver(struct read_ahead *self, size_t size, struct error *err)
{
    if (self->queue.backlog + size > self->limit)
        return error_set(err, ERROR_GONE, "more than %s from the device were left unread",
                         size_label((int64_t)self->limit).text);
    struct chunk *chunk = chunk_new(size, err);
    if (!chunk)
        return false;
    memcpy(chunk->data, self->scratch, size);
    receive_queue_put(&self->queue, chunk);
    return true;
}

static void let_reader_catch_up(struct read_ahead *self)
{
    struct error ignored = {0};
    struct wait moment = wait_for(MOMENT, &self->pump.stop);
    while (self->queue.backlog > PAUSE_ABOVE && wakeup_wait(&self->caught_up, moment, &ignored))
        continue;
}

static void pump(struct thread *thread)
{
    struct read_ahead *self = CONTAINER_OF(thread, struct read_ahead, pump);
    struct error failure = {0}, overflow = {0};
    size_t since_pause = 0;
    ssize_t got;
    while ((got = stream_read(self->socket, self->scratch, sizeof self->scratch,
                              thread_lifetime(thread), &failure)) > 0) {
        if (error_is_set(&overflow))
            continue;
        if (!deliver(self, (size_t)got, &overflow))
            receive_queue_end(&self->queue, &overflow);
        since_pause += (size_t)got;
        if (since_pause >= STRIDE) {
            let_reader_catch_up(self);
            since_pause = 0;
        }
    }
    receive_queue_end(&self->queue, got < 0 ? &failure : NULL);
}

static ssize_t read_ahead_read(struct stream *stream, void *data, size_t size, struct wait wait,
                               struct error *err)
{
    struct read_ahead *self = self_of(stream);
    bool was_behind = self->queue.backlog > PAUSE_ABOVE;
    ssize_t got = receive_queue_read(&self->queue, data, size, wait, err);
    if (was_behind && self->queue.backlog <= PAUSE_ABOVE)
        wakeup_send(&self->caught_up);
    return got;
}

static bool read_ahead_write(struct stream *stream, struct bytes bytes, struct wait wait,
                             struct error *err)
{
    return stream_write(self_of(stream)->socket, bytes, wait, err);
}

static void read_ahead_close(struct stream *stream)
{
    struct read_ahead *self = self_of(stream);
    thread_stop(&self->pump);
    stream_close(self->socket);
    wakeup_destroy(&self->caught_up);
    receive_queue_destroy(&self->queue);
    free(self);
}

struct stream *read_ahead_start(struct stream *socket, size_t limit, struct error *err)
{
    static const struct stream_ops ops = {read_ahead_read, read_ahead_write, read_ahead_close};
    struct read_ahead *self = mem_new(1, sizeof *self, err);
    if (!self) {
        stream_close(socket);
        return NULL;
    }
    self->stream.ops = &ops;
    self->socket = socket;
    self->limit = limit;
    bool ok = receive_queue_init(&self->queue, err);
    if (wakeup_init(&self->caught_up, err) && ok && thread_start(&self->pump, pump, err))
        return &self->stream;
    read_ahead_close(&self->stream);
    return NULL;
}
