/* One thread serves every connection. The loop fills each peer's input, lets its service run, and
 * sends its output; a service never blocks. Services reach each other through socket pairs, as
 * the daemons of a phone do, so a slow reader holds back the whole chain. */
#pragma once

#include "support.h"

/* A service adds nothing to an output that holds this much. */
#define PEER_BACKLOG ((size_t)256 * 1024)

struct peer;

struct service {
    size_t state_size;
    void (*serve)(struct peer *peer);   /* on every turn of the loop */
    void (*release)(struct peer *peer); /* or NULL */
};

struct peer {
    int fd;
    struct buf in, out;
    bool ended;         /* no more input will come */
    bool closing;       /* it goes once its output has */
    int64_t last_write; /* real time when the output last moved, or was empty */
    const struct service *service;
    void *state; /* zeroed at first */
};

/* A peer with no service is run by whoever made it, who must also close it. */
struct peer *peer_adopt(int fd, const struct service *service);
/* Starts `service` on one end of a new pair, and returns the other end. */
struct peer *peer_connect(const struct service *service, void **state);
void peer_close(struct peer *peer);
/* Closes without sending what is left. */
void peer_drop(struct peer *peer);

/* Takes connections for a service, on loopback. Returns the port. */
int loop_listen_tcp(const struct service *service);
void loop_listen_unix(const char *path, const struct service *service);
/* Drops every peer of this service. */
void loop_drop(const struct service *service);

/* Whether this real time has come. If not, the loop turns again when it does. */
bool loop_has_reached(int64_t time);
/* Makes the next turn come without a wait. */
void loop_wake(void);
/* The two halves of a turn: wait and read; then run every service, and write. */
void loop_wait(void);
void loop_serve(void);
void loop_destroy(void);
