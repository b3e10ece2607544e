#include "loop.h"

#include "base/wait.h"

#include <errno.h>
#include <fcntl.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

/* The input limit is above the largest message of every protocol that we speak. */
enum { READ_SIZE = 256 * 1024, INPUT_LIMIT = 2 * 1024 * 1024 };

static VEC(struct peer *) peers;
static VEC(struct pollfd) watched;
static int64_t wake_time;

void loop_wake(void)
{
    wake_time = 0;
}

static void accept_all(struct peer *listener)
{
    const struct service **service = listener->state;
    for (int fd, on = 1; (fd = accept(listener->fd, NULL, NULL)) >= 0;) {
        setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
        peer_adopt(fd, *service);
    }
}

static const struct service listening = {sizeof(struct service *), accept_all};

struct peer *peer_adopt(int fd, const struct service *service)
{
    struct peer *peer = NEW(struct peer);
    *peer = (struct peer){.fd = fd, .service = service, .last_write = clock_now()};
    peer->state = service ? must_new(1, service->state_size) : NULL;
    fcntl(fd, F_SETFL, fcntl(fd, F_GETFL) | O_NONBLOCK);
    PUSH(&peers, peer);
    loop_wake();
    return peer;
}

struct peer *peer_connect(const struct service *service, void **state)
{
    int ends[2];
    must(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0);
    struct peer *far = peer_adopt(ends[0], service);
    if (state)
        *state = far->state;
    return peer_adopt(ends[1], NULL);
}

void peer_close(struct peer *peer)
{
    peer->closing = true;
    loop_wake();
}

void peer_drop(struct peer *peer)
{
    peer->out.size = 0;
    peer_close(peer);
}

static int listen_at(const struct sockaddr *address, socklen_t size, const struct service *service)
{
    int fd = socket(address->sa_family, SOCK_STREAM, 0);
    must((fd >= 0 && bind(fd, address, size) == 0 && listen(fd, SOMAXCONN) == 0) ||
         error_set_errno(&fatal, ERROR_BUSY, "cannot listen"));
    *(const struct service **)peer_adopt(fd, &listening)->state = service;
    return fd;
}

int loop_listen_tcp(const struct service *service)
{
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof address;
    int fd = listen_at((struct sockaddr *)&address, size, service);
    must(getsockname(fd, (struct sockaddr *)&address, &size) == 0);
    return ntohs(address.sin_port);
}

void loop_listen_unix(const char *path, const struct service *service)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    must(strlen(path) < sizeof address.sun_path ||
         error_set(&fatal, ERROR_USAGE, "%s is too long for a socket", path));
    memcpy(address.sun_path, path, strlen(path) + 1);
    listen_at((struct sockaddr *)&address, sizeof address, service);
}

void loop_drop(const struct service *service)
{
    for (size_t i = 0; i < peers.count; i++)
        if (peers.at[i]->service == service)
            peer_drop(peers.at[i]);
}

bool loop_has_reached(int64_t time)
{
    if (clock_now() >= time)
        return true;
    wake_time = MIN_OF(wake_time, time);
    return false;
}

static bool would_block(void)
{
    return errno == EAGAIN || errno == EINTR;
}

static bool wants_input(const struct peer *peer)
{
    return !peer->ended && peer->in.size < INPUT_LIMIT;
}

static void receive(struct peer *peer)
{
    char *room = buf_reserve(&peer->in, READ_SIZE);
    must(room);
    ssize_t size = read(peer->fd, room, READ_SIZE);
    if (size > 0)
        peer->in.size += (size_t)size;
    else if (size == 0 || !would_block())
        peer->ended = true;
}

static void transmit(struct peer *peer)
{
    must(buf_check(&peer->out, &fatal));
    if (peer->out.size) {
        ssize_t size = write(peer->fd, peer->out.data, peer->out.size);
        if (size < 0 && would_block())
            return;
        buf_consume(&peer->out, size < 0 ? peer->out.size : (size_t)size);
        loop_wake(); /* its service may have more to say */
    }
    peer->last_write = clock_now();
}

void loop_wait(void)
{
    must(vec_resize(&watched, peers.count, &fatal));
    for (size_t i = 0; i < peers.count; i++) {
        const struct peer *peer = peers.at[i];
        short events = (short)((wants_input(peer) ? POLLIN : 0) | (peer->out.size ? POLLOUT : 0));
        watched.at[i] = (struct pollfd){.fd = events ? peer->fd : -1, .events = events};
    }
    int64_t left = MIN_OF(wake_time - clock_now(), MINUTE);
    poll(watched.at, (nfds_t)watched.count, left <= 0 ? 0 : (int)(left / MILLISECOND + 1));
    wake_time = NEVER;
    for (size_t i = 0; i < watched.count; i++) {
        struct peer *peer = peers.at[i];
        if ((watched.at[i].revents & ~POLLOUT) && wants_input(peer) &&
            peer->service != &listening) {
            receive(peer);
            loop_wake(); /* what one service makes of it may concern another */
        }
    }
}

static void release(struct peer *peer)
{
    if (peer->service && peer->service->release)
        peer->service->release(peer);
}

static void destroy(struct peer *peer)
{
    close(peer->fd);
    buf_destroy(&peer->in);
    buf_destroy(&peer->out);
    free(peer->state);
    free(peer);
}

void loop_serve(void)
{
    for (size_t i = 0; i < peers.count; i++) {
        struct peer *peer = peers.at[i];
        if (peer->service && !peer->closing)
            peer->service->serve(peer);
    }
    for (size_t i = peers.count; i-- > 0;) {
        struct peer *peer = peers.at[i];
        transmit(peer);
        if (peer->closing && !peer->out.size) {
            release(peer);
            destroy(peer);
            REMOVE(&peers, i);
            loop_wake();
        }
    }
}

void loop_destroy(void)
{
    for (size_t i = 0; i < peers.count; i++)
        release(peers.at[i]);
    for (size_t i = 0; i < peers.count; i++)
        destroy(peers.at[i]);
    vec_free(&peers);
    vec_free(&watched);
}
