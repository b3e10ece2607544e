#include "base/socket.h"

#include "base/mem.h"

#include <errno.h>
#include <fcntl.h>
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

struct socket_stream {
    struct stream stream;
    int fd;
};

static int fd_of(struct stream *stream)
{
    return CONTAINER_OF(stream, struct socket_stream, stream)->fd;
}

/* After a failed call: waits if that is all it needs, and otherwise sets the error. */
static bool may_retry(int fd, short events, struct wait wait, struct error *err)
{
    if (errno == EAGAIN || errno == EINTR)
        return wait_until_ready(wait, fd, events, err);
    return error_set_errno(err, ERROR_GONE, "the connection was lost");
}

static ssize_t socket_read(struct stream *stream, void *data, size_t size, struct wait wait,
                           struct error *err)
{
    if (!cancel_check(wait.cancel, err))
        return -1;
    for (;;) {
        ssize_t got = recv(fd_of(stream), data, size, 0);
        if (got >= 0 || !may_retry(fd_of(stream), POLLIN, wait, err))
            return got;
    }
}

static bool socket_write(struct stream *stream, struct bytes bytes, struct wait wait,
                         struct error *err)
{
    while (bytes.size) {
        ssize_t sent = send(fd_of(stream), bytes.data, bytes.size, MSG_NOSIGNAL);
        if (sent >= 0)
            bytes = bytes_after(bytes, (size_t)sent);
        else if (!may_retry(fd_of(stream), POLLOUT, wait, err))
            return false;
    }
    return true;
}

static void socket_close(struct stream *stream)
{
    close(fd_of(stream));
    free(CONTAINER_OF(stream, struct socket_stream, stream));
}

struct stream *socket_adopt(int fd, struct error *err)
{
    static const struct stream_ops ops = {socket_read, socket_write, socket_close};
    struct socket_stream *self = mem_new(1, sizeof *self, err);
    if (!self) {
        close(fd);
        return NULL;
    }
    int on = 1; /* requests are small and wait for their replies; a Unix socket refuses this */
    setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
    fcntl(fd, F_SETFD, FD_CLOEXEC);
    fcntl(fd, F_SETFL, fcntl(fd, F_GETFL) | O_NONBLOCK);
    *self = (struct socket_stream){{&ops}, fd};
    return &self->stream;
}

static struct stream *connect_to(const struct sockaddr *address, socklen_t size, const char *name,
                                 struct wait wait, struct error *err)
{
    int fd = socket(address->sa_family, SOCK_STREAM, 0);
    if (fd < 0) {
        error_set_errno(err, ERROR_DEVICE, "cannot connect to %s", name);
        return NULL;
    }
    struct stream *stream = socket_adopt(fd, err);
    if (!stream)
        return NULL;

    int code = connect(fd, address, size) == 0 ? 0 : errno;
    if (code == EINPROGRESS) {
        socklen_t code_size = sizeof code;
        if (!wait_until_ready(wait, fd, POLLOUT, err)) {
            stream_close(stream);
            error_prefix(err, "cannot connect to %s", name);
            return NULL;
        }
        getsockopt(fd, SOL_SOCKET, SO_ERROR, &code, &code_size);
    }
    if (code == 0)
        return stream;
    stream_close(stream);
    errno = code;
    error_set_errno(err, code == EACCES || code == EPERM ? ERROR_DENIED : ERROR_GONE,
                    "cannot connect to %s", name);
    return NULL;
}

struct stream *socket_connect_tcp(const char *host, int port, struct wait wait, struct error *err)
{
    char service[16], name[300];
    snprintf(service, sizeof service, "%d", port);
    snprintf(name, sizeof name, strchr(host, ':') ? "[%s]:%d" : "%s:%d", host, port);

    struct addrinfo hints = {.ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV}, *found;
    int code = getaddrinfo(host, service, &hints, &found);
    if (code != 0) {
        error_set(err, ERROR_DEVICE, "cannot find the host %s: %s", host, gai_strerror(code));
        return NULL;
    }
    struct stream *stream = NULL;
    struct error last = {0};
    for (const struct addrinfo *each = found; each && !stream; each = each->ai_next) {
        error_clear(&last);
        stream = connect_to(each->ai_addr, each->ai_addrlen, name, wait, &last);
    }
    freeaddrinfo(found);
    if (!stream)
        error_copy(err, &last);
    return stream;
}

struct stream *socket_connect_unix(const char *path, struct wait wait, struct error *err)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    size_t length = strlen(path);
    if (length >= sizeof address.sun_path) {
        error_set(err, ERROR_USAGE, "the socket path %s is too long", path);
        error_advise(err, "Reach the socket by a shorter path, such as a relative one.");
        return NULL;
    }
    bool abstract = path[0] == '@';
    memcpy(address.sun_path + abstract, path + abstract, length - abstract);
    size_t size = offsetof(struct sockaddr_un, sun_path) + length + !abstract;
    return connect_to((const struct sockaddr *)&address, (socklen_t)size, path, wait, err);
}
