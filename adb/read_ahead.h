/* Keeps reading a socket on a thread of its own, whether or not its user does.
 *
 * Perfetto's bridge has one thread and blocking sends, so a websocket that is left unread stalls
 * all the others. The backlog has to wait on our side instead. */
#pragma once

#include "base/stream.h"

/* Takes the socket over, and closes it on failure. If more than `limit` bytes pile up, the rest is
 * thrown away, and the reader gets an error in its place. */
struct stream *read_ahead_start(struct stream *socket, size_t limit, struct error *err);
