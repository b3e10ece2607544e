/* Streams over TCP and Unix sockets. When nothing listens, the error is ERROR_GONE. */
#pragma once

#include "base/stream.h"

struct stream *socket_connect_tcp(const char *host, int port, struct wait wait, struct error *err);
/* A path that starts with '@' names an abstract socket. */
struct stream *socket_connect_unix(const char *path, struct wait wait, struct error *err);
/* Takes over a connected socket, and closes it on failure. */
struct stream *socket_adopt(int fd, struct error *err);
