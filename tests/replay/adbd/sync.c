#include "adbd/sync.h"

#include "events.h"
#include "phone/cable.h"
#include "phone/clock.h"
#include "phone/storage.h"

enum { HEADER_SIZE = 8, PATH_LIMIT = 1024, DATA_LIMIT = 64 * 1024, REGULAR_FILE = 0100644 };

struct transfer {
    char *path; /* or NULL between transfers */
    bool pulls;
    size_t offset;
};

static void add_word(struct peer *peer, size_t value)
{
    uint8_t word[4];
    le32_store(word, (uint32_t)value);
    buf_add(&peer->out, word, sizeof word);
}

static void reply(struct peer *peer, const char *id, struct bytes data)
{
    buf_add_text(&peer->out, id);
    add_word(peer, data.size);
    buf_add_bytes(&peer->out, data);
}

static void fail(struct peer *peer, const char *text)
{
    reply(peer, "FAIL", bytes_of_text(text));
    peer_close(peer);
}

static void finish(struct peer *peer, const char *id)
{
    struct transfer *transfer = peer->state;
    reply(peer, id, (struct bytes){0});
    free(transfer->path);
    *transfer = (struct transfer){0};
}

static void continue_pull(struct peer *peer)
{
    struct transfer *transfer = peer->state;
    const struct buf *file = store_find(&files, transfer->path);
    if (!file) {
        fail(peer, "open failed: No such file or directory");
    } else if (!cable_step()) {
        peer_close(peer);
    } else if (transfer->offset >= file->size) {
        finish(peer, "DONE");
    } else {
        size_t size = MIN_OF(file->size - transfer->offset, DATA_LIMIT);
        reply(peer, "DATA", bytes_of(file->data + transfer->offset, size));
        transfer->offset += size;
    }
}

static void reply_stat(struct peer *peer, struct bytes name)
{
    char *path = must_copy(name);
    const struct buf *file = store_find(&files, path);
    buf_add_text(&peer->out, "STAT");
    add_word(peer, file ? REGULAR_FILE : 0);
    add_word(peer, file ? file->size : 0);
    add_word(peer, file ? (size_t)(wall_time(boot_time()) / SECOND) : 0);
    free(path);
}

static void begin_push(struct peer *peer, struct bytes path_and_mode)
{
    struct transfer *transfer = peer->state;
    transfer->path = must_copy(path_and_mode);
    char *comma = strrchr(transfer->path, ',');
    if (comma)
        *comma = '\0';
    if (comma && storage_is_writable(transfer->path))
        store_open(&files, transfer->path)->size = 0;
    else
        fail(peer, "couldn't create file: Permission denied");
}

static void handle(struct peer *peer, struct bytes id, struct bytes data)
{
    struct transfer *transfer = peer->state;
    if (transfer->path && bytes_is(id, "DATA"))
        buf_add_bytes(store_open(&files, transfer->path), data);
    else if (transfer->path && bytes_is(id, "DONE"))
        finish(peer, "OKAY");
    else if (transfer->path)
        fail(peer, "invalid data message");
    else if (bytes_is(id, "RECV"))
        *transfer = (struct transfer){must_copy(data), true};
    else if (bytes_is(id, "SEND"))
        begin_push(peer, data);
    else if (bytes_is(id, "STAT"))
        reply_stat(peer, data);
    else if (bytes_is(id, "QUIT"))
        peer_close(peer);
    else
        fail(peer, "unknown command");
}

static bool handle_next(struct peer *peer)
{
    if (peer->in.size < HEADER_SIZE)
        return false;
    struct bytes id = bytes_of(peer->in.data, 4);
    size_t size = bytes_is(id, "DONE") ? 0 : le32_load(id.data + 4);
    if (size > (bytes_is(id, "DATA") ? DATA_LIMIT : PATH_LIMIT)) {
        event_add_violation("a sync message is too long");
        fail(peer, "path too long");
    }
    if (peer->closing || peer->in.size < HEADER_SIZE + size)
        return false;
    handle(peer, id, bytes_of(peer->in.data + HEADER_SIZE, size));
    buf_consume(&peer->in, HEADER_SIZE + size);
    return true;
}

static void serve(struct peer *peer)
{
    const struct transfer *transfer = peer->state;
    while (!peer->closing && peer->out.size < PEER_BACKLOG) {
        if (transfer->pulls)
            continue_pull(peer);
        else if (!handle_next(peer))
            break;
    }
    if (peer->ended)
        peer_drop(peer);
}

static void release(struct peer *peer)
{
    struct transfer *transfer = peer->state;
    free(transfer->path);
}

const struct service sync_service = {sizeof(struct transfer), serve, release};
