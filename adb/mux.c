/* Two threads own the link. The receiver sorts messages into the streams' queues, and the sender
 * empties a queue. No one else touches the link and neither ever waits for a stream, so a slow
 * reader, a deadline or a cancellation cannot stall it or leave half a message on it.
 *
 * Each way, a stream has one WRTE in flight, which an OKAY answers. That is the flow control: we
 * answer at once while its queue is under WINDOW, so that the next payload travels while this one
 * is read, and otherwise only when the reader has caught up. A stream thus holds at most WINDOW
 * and one payload.
 *
 * One lock guards the mux and its channels. It is never held over I/O. */
#include "adb/mux.h"

#include "adb/message.h"
#include "base/thread.h"

#include <assert.h>

enum { WINDOW = 1 << 20, BACKLOG_LIMIT = 16 * WINDOW };

enum channel_state { CHANNEL_OPENING, CHANNEL_OPEN, CHANNEL_CLOSED, CHANNEL_LOST };

struct channel {
    struct stream stream;
    struct mux *mux;
    struct channel *next;
    uint32_t id, peer_id; /* ours is never reused; the device's is 0 until it has accepted */
    enum channel_state state;
    bool may_write, owes_okay;
    struct receive_queue input; /* its wakeup is also sent for changes to the above */
};

struct mux {
    pthread_mutex_t lock;
    struct link link;
    struct error failure; /* set whenever there is no working link */
    struct channel *channels;
    uint32_t last_id;
    struct chunk_queue outgoing;
    size_t unsent; /* messages, counting the one that is being sent */
    bool flushing; /* whether anyone waits for `sent` */
    struct wakeup queued, sent;
    struct thread receiver, sender;
};

/* From here to receive(), the lock is held. */

static void link_fail(struct mux *mux, const struct error *why)
{
    if (error_is_set(&mux->failure))
        return;
    mux->failure = *why;
    if (why->kind != ERROR_MEMORY)
        mux->failure.kind = ERROR_GONE;
    error_advise(&mux->failure, "Check the cable or the network, then try again.");
    for (struct channel *channel = mux->channels; channel; channel = channel->next) {
        if (channel->state != CHANNEL_CLOSED)
            channel->state = CHANNEL_LOST;
        receive_queue_end(&channel->input, &mux->failure);
    }
    wakeup_send(&mux->sent);
}

static void post(struct mux *mux, struct message message, struct bytes payload)
{
    if (error_is_set(&mux->failure))
        return;
    struct error failure = {0};
    struct chunk *packed = message_pack(message, payload, &failure);
    if (!packed) {
        link_fail(mux, &failure);
        return;
    }
    chunk_queue_push(&mux->outgoing, packed);
    if (mux->unsent++ == 0)
        wakeup_send(&mux->queued);
}

static void channel_post(struct channel *channel, uint32_t command, struct bytes payload)
{
    post(channel->mux, (struct message){command, channel->id, channel->peer_id}, payload);
}

static void channel_acknowledge(struct channel *channel)
{
    if (channel->owes_okay && channel->state == CHANNEL_OPEN && channel->input.backlog < WINDOW) {
        channel->owes_okay = false;
        channel_post(channel, MESSAGE_OKAY, bytes_of("", 0));
    }
}

/* Lets go of the lock until something happens to the channel. */
static bool channel_wait(struct channel *channel, struct wait wait, struct error *err)
{
    pthread_mutex_unlock(&channel->mux->lock);
    bool ok = wakeup_wait(&channel->input.changed, wait, err);
    pthread_mutex_lock(&channel->mux->lock);
    return ok;
}

static bool channel_check_link(const struct channel *channel, struct error *err)
{
    return channel->state != CHANNEL_LOST || error_copy(err, &channel->input.failure);
}

static struct channel *channel_find(struct mux *mux, const struct message *message)
{
    struct channel *channel = mux->channels;
    while (channel && channel->id != message->arg1)
        channel = channel->next;
    if (!channel || channel->state == CHANNEL_OPENING)
        return channel;
    bool anonymous = message->command == MESSAGE_CLSE && message->arg0 == 0; /* an old adbd */
    bool from_peer = anonymous || message->arg0 == channel->peer_id;
    return channel->state == CHANNEL_OPEN && from_peer ? channel : NULL;
}

/* Takes the payload over. */
static bool dispatch(struct mux *mux, struct message message, struct chunk *payload,
                     struct error *err)
{
    struct channel *channel = channel_find(mux, &message);
    if (message.command == MESSAGE_WRTE && channel && channel->state == CHANNEL_OPEN) {
        receive_queue_put(&channel->input, payload);
        channel->owes_okay = true;
        channel_acknowledge(channel);
        return channel->input.backlog <= BACKLOG_LIMIT ||
               error_set(err, ERROR_DEVICE, "adbd ignores flow control");
    }
    free(payload);
    if (message.command == MESSAGE_CNXN || message.command == MESSAGE_AUTH)
        return error_set(err, ERROR_GONE, "adbd started over");
    if (message.command == MESSAGE_OKAY && channel) {
        channel->state = CHANNEL_OPEN;
        channel->peer_id = message.arg0;
        channel->may_write = true;
        wakeup_send(&channel->input.changed);
    } else if (message.command == MESSAGE_CLSE && channel) {
        channel->state = CHANNEL_CLOSED;
        receive_queue_end(&channel->input, NULL);
    } else if (message.command == MESSAGE_OKAY) { /* accepted after its opener gave up */
        post(mux, (struct message){MESSAGE_CLSE, message.arg1, message.arg0}, bytes_of("", 0));
    } else if (message.command == MESSAGE_OPEN) { /* a reverse forward that adb left behind */
        post(mux, (struct message){MESSAGE_CLSE, 0, message.arg0}, bytes_of("", 0));
    }
    return true;
}

static void receive(struct thread *thread)
{
    struct mux *mux = CONTAINER_OF(thread, struct mux, receiver);
    struct error failure = {0};
    while (!error_is_set(&failure)) {
        struct message message;
        struct chunk *payload =
            message_receive(mux->link.stream, &message, thread_lifetime(thread), &failure);
        pthread_mutex_lock(&mux->lock);
        if (!payload || !dispatch(mux, message, payload, &failure))
            link_fail(mux, &failure);
        pthread_mutex_unlock(&mux->lock);
    }
}

static void send_queued(struct thread *thread)
{
    struct mux *mux = CONTAINER_OF(thread, struct mux, sender);
    struct error failure = {0};
    pthread_mutex_lock(&mux->lock);
    while (!error_is_set(&failure)) {
        struct chunk *packed = chunk_queue_pop(&mux->outgoing);
        pthread_mutex_unlock(&mux->lock);
        if (packed)
            message_send(mux->link.stream, packed, wait_for(DEVICE_PATIENCE, &thread->stop),
                         &failure);
        else
            wakeup_wait(&mux->queued, thread_lifetime(thread), &failure);
        pthread_mutex_lock(&mux->lock);
        if (packed && --mux->unsent == 0 && mux->flushing)
            wakeup_send(&mux->sent);
        free(packed);
    }
    link_fail(mux, &failure);
    pthread_mutex_unlock(&mux->lock);
}

static ssize_t channel_read(struct stream *stream, void *data, size_t size, struct wait wait,
                            struct error *err)
{
    struct channel *channel = CONTAINER_OF(stream, struct channel, stream);
    ssize_t got = receive_queue_read(&channel->input, data, size, wait, err);
    pthread_mutex_lock(&channel->mux->lock);
    channel_acknowledge(channel);
    pthread_mutex_unlock(&channel->mux->lock);
    return got;
}

static bool channel_write(struct stream *stream, struct bytes bytes, struct wait wait,
                          struct error *err)
{
    struct channel *channel = CONTAINER_OF(stream, struct channel, stream);
    bool ok = true;
    pthread_mutex_lock(&channel->mux->lock);
    while (ok && bytes.size) {
        if (channel->state != CHANNEL_OPEN) {
            ok = channel_check_link(channel, err) &&
                 error_set(err, ERROR_GONE, "the connection was closed");
        } else if (!channel->may_write) {
            ok = channel_wait(channel, wait, err);
        } else {
            size_t size = MIN_OF(bytes.size, channel->mux->link.payload_limit);
            channel->may_write = false;
            channel_post(channel, MESSAGE_WRTE, bytes_of(bytes.data, size));
            bytes = bytes_after(bytes, size);
        }
    }
    pthread_mutex_unlock(&channel->mux->lock);
    return ok;
}

static void channel_close(struct stream *stream)
{
    struct channel *channel = CONTAINER_OF(stream, struct channel, stream);
    struct mux *mux = channel->mux;
    pthread_mutex_lock(&mux->lock);
    if (channel->state == CHANNEL_OPEN)
        channel_post(channel, MESSAGE_CLSE, bytes_of("", 0));
    struct channel **place = &mux->channels;
    while (*place && *place != channel)
        place = &(*place)->next;
    if (*place)
        *place = channel->next;
    pthread_mutex_unlock(&mux->lock);
    receive_queue_destroy(&channel->input);
    free(channel);
}

/* The lock is held. */
static bool channel_open(struct channel *channel, const char *service, struct wait wait,
                         struct error *err)
{
    struct mux *mux = channel->mux;
    struct bytes name = bytes_of(service, strlen(service) + 1);
    if (error_is_set(&mux->failure))
        return error_copy(err, &mux->failure);
    if (name.size > mux->link.payload_limit)
        return error_set(err, ERROR_USAGE, "the command is too long for this device");
    channel->id = ++mux->last_id;
    channel->next = mux->channels;
    mux->channels = channel;
    channel_post(channel, MESSAGE_OPEN, name);
    while (channel->state == CHANNEL_OPENING)
        if (!channel_wait(channel, wait, err))
            return false;
    return channel->peer_id || (channel_check_link(channel, err) && service_refused(service, err));
}

struct stream *mux_open(struct mux *mux, const char *service, struct wait wait, struct error *err)
{
    static const struct stream_ops ops = {channel_read, channel_write, channel_close};
    struct channel *channel = mem_new(1, sizeof *channel, err);
    if (!channel)
        return NULL;
    channel->stream.ops = &ops;
    channel->mux = mux;
    bool ok = receive_queue_init(&channel->input, err);
    pthread_mutex_lock(&mux->lock);
    ok = ok && channel_open(channel, service, wait, err);
    pthread_mutex_unlock(&mux->lock);
    if (ok)
        return &channel->stream;
    channel_close(&channel->stream);
    return NULL;
}

bool mux_attach(struct mux *mux, struct link link, struct error *err)
{
    pthread_mutex_lock(&mux->lock);
    assert(!mux->link.stream);
    mux->link = link;
    error_clear(&mux->failure);
    pthread_mutex_unlock(&mux->lock);
    if (thread_start(&mux->sender, send_queued, err) && thread_start(&mux->receiver, receive, err))
        return true;
    mux_detach(mux);
    return false;
}

void mux_detach(struct mux *mux)
{
    /* Over USB, adbd never notices that we have left. A stream whose CLSE we did not send would
     * stay open there, and with it a recording. */
    struct error reason = {0};
    struct wait moment = wait_for(SECOND, NULL);
    pthread_mutex_lock(&mux->lock);
    mux->flushing = true;
    for (bool in_time = true; in_time && mux->unsent && !error_is_set(&mux->failure);) {
        pthread_mutex_unlock(&mux->lock);
        in_time = wakeup_wait(&mux->sent, moment, &reason);
        pthread_mutex_lock(&mux->lock);
    }
    mux->flushing = false;
    error_set(&reason, ERROR_GONE, "the connection was closed");
    link_fail(mux, &reason);
    pthread_mutex_unlock(&mux->lock);

    thread_stop(&mux->receiver);
    thread_stop(&mux->sender);
    stream_close(mux->link.stream);
    mux->link.stream = NULL;
    chunk_queue_clear(&mux->outgoing);
    mux->unsent = 0;
}

struct mux *mux_create(struct error *err)
{
    struct mux *mux = mem_new(1, sizeof *mux, err);
    if (!mux)
        return NULL;
    pthread_mutex_init(&mux->lock, NULL);
    error_set(&mux->failure, ERROR_GONE, "there is no link to the device");
    bool ok = wakeup_init(&mux->queued, err);
    if (wakeup_init(&mux->sent, err) && ok)
        return mux;
    mux_destroy(mux);
    return NULL;
}

void mux_destroy(struct mux *mux)
{
    if (!mux)
        return;
    assert(!mux->channels);
    mux_detach(mux);
    wakeup_destroy(&mux->queued);
    wakeup_destroy(&mux->sent);
    pthread_mutex_destroy(&mux->lock);
    free(mux);
}
