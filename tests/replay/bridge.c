#include "bridge.h"

#include "base/text.h"
#include "events.h"
#include "phone/cable.h"
#include "settings.h"
#include "traced/consumer.h"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <openssl/evp.h>
#include <openssl/sha.h>
#include <strings.h>
#include <sys/socket.h>
#include <unistd.h>

#define KEY_SUFFIX "258EAFA5-E914-47DA-95CA-C5AB0DC85B11"

enum { KEY_SIZE = 24, FRAME_LIMIT = 8192, INPUT_FRAME_LIMIT = 1024 * 1024, MASK_SIZE = 4 };
enum { FINAL = 0x80, MASKED = 0x80, LENGTH_16 = 126, LENGTH_64 = 127 };
enum { OP_BINARY = 2, OP_CLOSE = 8, OP_PING = 9, OP_PONG = 10 };

struct tunnel {
    struct peer *far; /* NULL until the handshake is done */
};

/* The parser wants exactly one space after the colon. */
static struct bytes header_of(const char *request, const char *name)
{
    size_t size = strlen(name);
    for (const char *line = request; (line = strstr(line, "\r\n"));) {
        line += 2;
        if (strncasecmp(line, name, size) == 0 && text_starts_with(line + size, ": "))
            return bytes_of(line + size + 2, strcspn(line + size + 2, "\r"));
    }
    return bytes_of_text("");
}

static bool header_is(const char *request, const char *name, const char *value)
{
    struct bytes found = header_of(request, name);
    return found.size == strlen(value) &&
           strncasecmp((const char *)found.data, value, found.size) == 0;
}

static void refuse(struct peer *peer, const char *status, const char *body)
{
    buf_printf(&peer->out, "HTTP/1.1 %s\r\nContent-Length: %zu\r\nConnection: close\r\n\r\n%s",
               status, strlen(body), body);
    peer_close(peer);
}

static struct peer *connect_to_adb_server(void)
{
    struct sockaddr_in address = {.sin_family = AF_INET,
                                  .sin_port = htons((uint16_t)settings.adb_server),
                                  .sin_addr = {htonl(INADDR_LOOPBACK)}};
    int fd = socket(AF_INET, SOCK_STREAM, 0), on = 1;
    must(fd >= 0);
    setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
    if (settings.adb_server && connect(fd, (struct sockaddr *)&address, sizeof address) == 0)
        return peer_adopt(fd, NULL);
    close(fd);
    return NULL;
}

static void accept_upgrade(struct peer *peer, struct bytes key)
{
    uint8_t joined[KEY_SIZE + sizeof KEY_SUFFIX], digest[SHA_DIGEST_LENGTH], encoded[32];
    memcpy(joined, key.data, KEY_SIZE);
    memcpy(joined + KEY_SIZE, KEY_SUFFIX, sizeof KEY_SUFFIX);
    EVP_EncodeBlock(encoded, SHA1(joined, sizeof joined - 1, digest), sizeof digest);
    buf_printf(&peer->out,
               "HTTP/1.1 101 Switching Protocols\r\nUpgrade: websocket\r\nConnection: Upgrade\r\n"
               "Sec-WebSocket-Accept: %s\r\n\r\n",
               (char *)encoded);
}

static void shake_hands(struct peer *peer, const char *request)
{
    struct tunnel *tunnel = peer->state;
    struct bytes key = header_of(request, "Sec-WebSocket-Key");
    bool to_adb = text_starts_with(request, "GET /adb HTTP/1.1\r\n");
    if (!(to_adb || text_starts_with(request, "GET /traced HTTP/1.1\r\n")) ||
        !header_is(request, "Connection", "Upgrade")) {
        refuse(peer, "404 Not Found", "");
    } else if (!header_is(request, "Origin", "http://localhost:10000") &&
               !header_is(request, "Origin", "http://127.0.0.1:10000") &&
               !header_is(request, "Origin", "https://ui.perfetto.dev")) {
        refuse(peer, "403 Forbidden", "Origin not allowed");
    } else if (!header_is(request, "Sec-WebSocket-Version", "13")) {
        refuse(peer, "505 HTTP Version Not Supported", "");
    } else if (key.size != KEY_SIZE) {
        refuse(peer, "400 Bad Request", "");
    } else {
        if (to_adb)
            tunnel->far = connect_to_adb_server();
        else if (settings.traced && cable_is_plugged())
            tunnel->far = peer_connect(&consumer_service, NULL);
        if (tunnel->far)
            accept_upgrade(peer, key);
        else
            refuse(peer, "503 Service Unavailable", "");
    }
}

static void send_frame(struct peer *peer, int opcode, struct bytes data)
{
    uint8_t header[] = {(uint8_t)(FINAL | opcode), (uint8_t)MIN_OF(data.size, LENGTH_16),
                        (uint8_t)(data.size >> 8), (uint8_t)data.size};
    buf_add(&peer->out, header, data.size < LENGTH_16 ? 2 : 4);
    buf_add_bytes(&peer->out, data);
}

static bool receive_frame(struct peer *peer, struct peer *far)
{
    uint8_t *frame = (uint8_t *)peer->in.data;
    if (peer->in.size < 2)
        return false;
    uint64_t size = frame[1] & 0x7f;
    size_t mask = size == LENGTH_64 ? 10 : size == LENGTH_16 ? 4 : 2;
    if (peer->in.size < mask)
        return false;
    for (size_t i = 2; i < mask; i++)
        size = (i == 2 ? 0 : size << 8) | frame[i];
    if (!(frame[1] & MASKED) || size > INPUT_FRAME_LIMIT) {
        event_add_violation("a websocket frame is not masked, or too large");
        peer_drop(peer);
    }
    if (peer->closing || peer->in.size < mask + MASK_SIZE + size)
        return false;

    uint8_t *data = frame + mask + MASK_SIZE;
    for (size_t i = 0; i < size; i++)
        data[i] ^= frame[mask + i % MASK_SIZE];
    int opcode = frame[0] & 0x0f;
    if (opcode <= OP_BINARY)
        buf_add(&far->out, data, (size_t)size);
    else if (opcode == OP_PING)
        send_frame(peer, OP_PONG, bytes_of(data, (size_t)size));
    else if (opcode == OP_CLOSE)
        peer_close(peer);
    buf_consume(&peer->in, mask + MASK_SIZE + (size_t)size);
    return true;
}

static void forward(struct peer *peer, struct peer *far)
{
    while (receive_frame(peer, far))
        continue;
    size_t sent = 0;
    while (sent < far->in.size && peer->out.size < PEER_BACKLOG) {
        size_t size = MIN_OF(far->in.size - sent, FRAME_LIMIT);
        send_frame(peer, OP_BINARY, bytes_of(far->in.data + sent, size));
        sent += size;
    }
    buf_consume(&far->in, sent);
    if (far->ended && !far->in.size)
        peer_close(peer); /* with no close frame */
}

static void serve(struct peer *peer)
{
    struct tunnel *tunnel = peer->state;
    const char *end = tunnel->far ? NULL : strstr(buf_text(&peer->in), "\r\n\r\n");
    if (end) {
        shake_hands(peer, peer->in.data);
        buf_consume(&peer->in, (size_t)(end + 4 - peer->in.data));
    }
    if (tunnel->far)
        forward(peer, tunnel->far);
    if (peer->ended)
        peer_drop(peer);
}

static void release(struct peer *peer)
{
    struct tunnel *tunnel = peer->state;
    if (tunnel->far)
        peer_close(tunnel->far);
}

const struct service bridge_service = {sizeof(struct tunnel), serve, release};
