#include "peer.h"

#include "adb/message.h"
#include "base/mem.h"
#include "base/socket.h"

#include <time.h>

static struct {
    struct bytes turn, later_turns;
    enum peer_manner manner;
    size_t piece_size;
    atomic_int opens_unanswered;
} peer;

static void await_open(void)
{
    for (int naps = 0; peer.opens_unanswered <= 0 && naps < 20; naps++)
        nanosleep(&(struct timespec){.tv_nsec = 50000}, NULL);
    peer.opens_unanswered--;
}

static ssize_t peer_read(struct stream *stream, void *data, size_t size, struct wait wait,
                         struct error *err)
{
    (void)stream;
    while (!peer.turn.size && peer.later_turns.size && peer.manner == PEER_TURN_PER_OPEN) {
        if (!cancel_check(wait.cancel, err))
            return -1;
        await_open();
        peer.turn = bytes_cut(&peer.later_turns, (char)PEER_BREAK);
    }
    size = MIN_OF(size, MIN_OF(peer.turn.size, peer.piece_size));
    if (size)
        memcpy(data, peer.turn.data, size);
    peer.turn = bytes_after(peer.turn, size);
    return (ssize_t)size;
}

static bool peer_write(struct stream *stream, struct bytes bytes, struct wait wait,
                       struct error *err)
{
    (void)stream, (void)wait, (void)err;
    if (bytes.size == MESSAGE_HEADER_SIZE && le32_load(bytes.data) == MESSAGE_OPEN)
        peer.opens_unanswered++;
    return true;
}

static void peer_close(struct stream *stream)
{
    free(stream); /* it was allocated so that a missing or a second close shows */
}

void peer_play(struct bytes script, enum peer_manner manner, size_t piece_size)
{
    peer.later_turns = script;
    peer.manner = manner;
    peer.piece_size = piece_size;
    peer.opens_unanswered = 0;
}

struct stream *peer_connect(void)
{
    static const struct stream_ops ops = {peer_read, peer_write, peer_close};
    struct stream *stream = malloc(sizeof *stream);
    if (!stream)
        abort();
    stream->ops = &ops;
    peer.turn = peer.manner == PEER_ONE_TURN ? peer.later_turns
                                             : bytes_cut(&peer.later_turns, (char)PEER_BREAK);
    return stream;
}

struct stream *socket_connect_tcp(const char *host, int port, struct wait wait, struct error *err)
{
    (void)host, (void)port, (void)wait, (void)err;
    return peer_connect();
}

struct stream *socket_connect_unix(const char *path, struct wait wait, struct error *err)
{
    (void)path, (void)wait, (void)err;
    return peer_connect();
}

struct stream *socket_adopt(int fd, struct error *err)
{
    (void)fd, (void)err;
    return peer_connect();
}
