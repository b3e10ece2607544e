#include "gadget.h"

#include <arpa/inet.h>
#include <errno.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { HEADER_SIZE = 24, LENGTH_AT = 12 };

static void report(const char *kind, const char *text)
{
    printf("%s: %s\n", kind, text);
    fflush(stdout);
}

static size_t payload_size(const uint8_t *header)
{
    uint32_t size;
    memcpy(&size, header + LENGTH_AT, sizeof size);
    return GUINT32_FROM_LE(size);
}

void gadget_init(struct gadget *gadget, int port, size_t packet_size)
{
    *gadget = (struct gadget){port, packet_size, .socket = -1, .relayed = g_byte_array_new(),
                              .arriving = g_byte_array_new()};
}

static void unplug(struct gadget *gadget)
{
    close(gadget->socket);
    gadget->socket = -1;
    g_queue_clear_full(&gadget->transfers, (GDestroyNotify)g_bytes_unref);
    gadget->relayed->len = gadget->arriving->len = 0;
    gadget->sent = gadget->payload_due = 0;
    gadget->adbd_has_read = false;
}

void gadget_clear_halt(struct gadget *gadget)
{
    if (!gadget->adbd_has_read)
        return;
    report("seen", "reset");
    unplug(gadget);
    gadget->claims_to_miss = 2;
}

bool gadget_plug(struct gadget *gadget)
{
    gadget->host_has_spoken = false;
    gadget_relay(gadget, false);
    if (gadget->socket >= 0)
        return true;
    if (gadget->claims_to_miss > 0) {
        gadget->claims_to_miss--;
        return false;
    }
    struct sockaddr_in address = {.sin_family = AF_INET,
                                  .sin_port = htons((uint16_t)gadget->port),
                                  .sin_addr = {htonl(INADDR_LOOPBACK)}};
    int on = 1;
    gadget->socket = socket(AF_INET, SOCK_STREAM, 0);
    if (gadget->socket < 0)
        return false;
    setsockopt(gadget->socket, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
    if (connect(gadget->socket, (const struct sockaddr *)&address, sizeof address) != 0)
        unplug(gadget);
    return gadget->socket >= 0;
}

void gadget_offer(struct gadget *gadget, const void *data, size_t size)
{
    if (size)
        g_queue_push_tail(&gadget->transfers, g_bytes_new(data, size));
}

void gadget_relay(struct gadget *gadget, bool patient)
{
    GByteArray *relayed = gadget->relayed;
    struct pollfd watched = {.fd = gadget->socket, .events = POLLIN};
    if (poll(&watched, 1, patient ? 1 : 0) <= 0)
        return;
    static uint8_t piece[1 << 18];
    ssize_t got = recv(gadget->socket, piece, sizeof piece, 0);
    if (got <= 0) {
        unplug(gadget);
        return;
    }
    g_byte_array_append(relayed, piece, (guint)got);
    while (relayed->len >= HEADER_SIZE &&
           relayed->len - HEADER_SIZE >= payload_size(relayed->data)) {
        size_t size = payload_size(relayed->data);
        gadget_offer(gadget, relayed->data, HEADER_SIZE);
        gadget_offer(gadget, relayed->data + HEADER_SIZE, size);
        g_byte_array_remove_range(relayed, 0, (guint)(HEADER_SIZE + size));
    }
}

void gadget_out(struct gadget *gadget, const uint8_t *data, size_t size)
{
    GByteArray *transfer = gadget->arriving;
    gadget->host_has_spoken = gadget->adbd_has_read = true;
    if (size)
        g_byte_array_append(transfer, data, (guint)size);
    if (size && size % gadget->packet_size == 0)
        return; /* no short packet yet, so the transfer goes on */

    bool is_header = !gadget->payload_due;
    if (transfer->len != (is_header ? HEADER_SIZE : gadget->payload_due)) {
        report("violation", is_header ? "a header transfer is not 24 bytes"
                                      : "a payload transfer has the wrong length");
        unplug(gadget);
        return;
    }
    if (!size)
        report("seen", "zero-length packet");
    gadget->payload_due = is_header ? payload_size(transfer->data) : 0;
    if (send(gadget->socket, transfer->data, transfer->len, MSG_NOSIGNAL) < 0)
        unplug(gadget);
    transfer->len = 0;
}

int gadget_in(struct gadget *gadget, uint8_t *data, size_t size, size_t *filled)
{
    while (gadget->transfers.length) {
        size_t total;
        const uint8_t *transfer = g_bytes_get_data(g_queue_peek_head(&gadget->transfers), &total);
        size_t packet = MIN(gadget->packet_size, total - gadget->sent);
        if (packet > size - *filled) {
            report("violation", "a read overflowed");
            return EOVERFLOW;
        }
        memcpy(data + *filled, transfer + gadget->sent, packet);
        *filled += packet;
        gadget->sent += packet;
        bool complete = packet < gadget->packet_size || *filled == size;
        if (gadget->sent == total) {
            g_bytes_unref(g_queue_pop_head(&gadget->transfers));
            gadget->sent = 0;
            if (packet == gadget->packet_size && complete)
                report("seen", "aligned payload");
            else if (!complete && gadget->host_has_spoken)
                report("violation", "a read goes beyond an aligned payload");
        }
        if (complete)
            return 0;
    }
    return EINPROGRESS;
}
