/* A stream through Perfetto's websocket_bridge. Frame boundaries mean nothing. */
#pragma once

#include "adb/route.h"

/* Connects to the endpoint that the route names: /adb or /traced. */
struct stream *websocket_connect(const struct route *route, struct wait wait, struct error *err);

/* The two steps of that, on a connection that is already made. */

/* Sends the HTTP request, and reads its answer and not a byte more. */
bool websocket_upgrade(struct stream *socket, const struct route *route, const uint8_t nonce[16],
                       struct wait wait, struct error *err);
/* Takes the socket over, and closes it on failure. */
struct stream *websocket_frames(struct stream *socket, struct error *err);
