/* The opening handshake. The frames are in websocket_frames.c. */
#include "adb/websocket.h"

#include "adb/read_ahead.h"
#include "base/text.h"
#include "base/units.h"

#include <openssl/evp.h>
#include <openssl/rand.h>
#include <openssl/sha.h>
#include <stdio.h>
#include <strings.h>

/* As large as the largest default trace buffer, which traced sends in one go. */
#define BACKLOG_LIMIT ((size_t)(256 * MIB))

enum { NONCE_SIZE = 16, HEAD_LIMIT = 8192 };

static bool head_receive(struct stream *socket, char head[HEAD_LIMIT], struct wait wait,
                         struct error *err)
{
    static const char start[] = "HTTP/1.";
    for (size_t size = 0; size + 1 < HEAD_LIMIT;) {
        if (!stream_read_all(socket, head + size, 1, wait, err))
            return false;
        if (size < strlen(start) && head[size] != start[size])
            break;
        head[++size] = '\0';
        if (size >= 4 && strcmp(head + size - 4, "\r\n\r\n") == 0)
            return true;
    }
    return error_set(err, ERROR_DEVICE, "its answer is not HTTP");
}

static bool head_accepts(const char *head, const char *key)
{
    static const char name[] = "Sec-WebSocket-Accept";
    char challenge[64], expected[32];
    uint8_t digest[SHA_DIGEST_LENGTH];
    snprintf(challenge, sizeof challenge, "%s258EAFA5-E914-47DA-95CA-C5AB0DC85B11", key);
    SHA1((const uint8_t *)challenge, strlen(challenge), digest);
    EVP_EncodeBlock((uint8_t *)expected, digest, sizeof digest);

    for (struct bytes rest = bytes_of_text(head); rest.size;) {
        struct bytes value = bytes_cut(&rest, '\n'), field = bytes_cut(&value, ':');
        if (field.size == strlen(name) &&
            strncasecmp((const char *)field.data, name, field.size) == 0)
            return bytes_is(text_trim(value), expected);
    }
    return false;
}

static bool head_check(const char *head, const struct route *route, const char *key,
                       struct error *err)
{
    const char *status = head + strcspn(head, " \r");
    status += *status == ' ';
    if (text_starts_with(status, "101"))
        return head_accepts(head, key) ||
               error_set(err, ERROR_DEVICE, "its websocket handshake is wrong");
    if (!text_starts_with(status, "503"))
        return error_set(err, ERROR_DEVICE, "it answered %.*s", (int)strcspn(status, "\r\n"),
                         status);
    bool to_adb = route->kind == ROUTE_BRIDGE_ADB;
    error_set(err, ERROR_GONE, "it cannot reach %s", to_adb ? "an adb server" : "traced");
    return error_advise(err, to_adb ? "Run 'adb start-server' on the bridge's machine."
                                    : "Start traced on the bridge's machine. To record a phone "
                                      "that is attached to it, use /adb in place of /traced.");
}

bool websocket_upgrade(struct stream *socket, const struct route *route, const uint8_t nonce[16],
                       struct wait wait, struct error *err)
{
    char key[32], request[1024], head[HEAD_LIMIT];
    EVP_EncodeBlock((uint8_t *)key, nonce, NONCE_SIZE);
    /* The bridge wants an Origin from any client, and this is the one it keeps for local ones. */
    snprintf(request, sizeof request,
             "GET %s HTTP/1.1\r\n"
             "Host: %s\r\n"
             "Upgrade: websocket\r\n"
             "Connection: Upgrade\r\n"
             "Origin: http://localhost:10000\r\n"
             "Sec-WebSocket-Version: 13\r\n"
             "Sec-WebSocket-Key: %s\r\n\r\n",
             route->kind == ROUTE_BRIDGE_ADB ? "/adb" : "/traced",
             address_label(&route->address).text, key);
    if (stream_write(socket, bytes_of_text(request), wait, err) &&
        head_receive(socket, head, wait, err) && head_check(head, route, key, err))
        return true;
    if (err->kind == ERROR_CANCELLED)
        return false;
    error_prefix(err, "the bridge at %s", address_label(&route->address).text);
    return error_advise(err, "Check that it is Perfetto's websocket_bridge that listens there.");
}

struct stream *websocket_connect(const struct route *route, struct wait wait, struct error *err)
{
    struct stream *socket = address_connect(&route->address, wait, err);
    if (!socket) {
        if (err->kind != ERROR_CANCELLED) {
            error_prefix(err, "cannot reach the bridge");
            error_advise(err, "Run Perfetto's 'tracebox websocket_bridge'. It listens on port 8037 "
                              "of its own machine alone, so from another one, forward that port.");
        }
        return NULL;
    }
    uint8_t nonce[NONCE_SIZE] = {0};
    RAND_bytes(nonce, sizeof nonce); /* it only foils caches, so zeros would do */
    if (!websocket_upgrade(socket, route, nonce, wait, err)) {
        stream_close(socket);
        return NULL;
    }
    socket = read_ahead_start(socket, BACKLOG_LIMIT, err);
    return socket ? websocket_frames(socket, err) : NULL;
}
