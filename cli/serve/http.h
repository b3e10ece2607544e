/* An HTTP server for one user's browser. It listens on loopback, and hands on only requests that
 * have its token as the first part of their path, its own address as their Host, and no foreign
 * Origin. Each connection has a thread, so a handler may take its time. */
#pragma once

#include "base/json.h"

#include <stdatomic.h>

enum { SECRET_SIZE = 33 }; /* 128 random bits in hex, and a NUL */

struct http_request {
    const char *method;
    const char *path; /* decoded, from after the token's slash */
    struct buf body;
    struct MHD_Connection *connection;
};

/* A parameter of the URL, or NULL. */
const char *http_parameter(const struct http_request *request, const char *name);
/* Appends all but one as the lines of a settings file: "--name=value", or "--name" for no value. */
void http_add_options(struct buf *out, const struct http_request *request, const char *except);

struct http_reply {
    unsigned status;    /* 0: what suits the error, or success */
    const char *type;   /* NULL: JSON */
    const char *policy; /* its Content-Security-Policy; NULL allows nothing */
    struct buf body;
    int file; /* unless -1, a descriptor that is sent as a download in place of `body`, and closed
               */
};

struct http_server {
    /* An error left in `err` becomes the reply. */
    void (*handle)(struct http_server *server, struct http_request *request,
                   struct http_reply *reply, struct error *err);
    int port; /* 0 for any, until the start */
    char token[SECRET_SIZE];
    /* A path that leads to the token's, once. Unlike the token it may go on a command line, where
     * other users can read it. */
    char ticket[SECRET_SIZE];
    atomic_bool has_ticket;
    struct MHD_Daemon *daemon;
};

bool secret_make(char secret[SECRET_SIZE], struct error *err);

/* Set `handle` and `port` first. */
bool http_start(struct http_server *server, struct error *err);
/* Waits for the handlers that run. It may follow a failed start. */
void http_stop(struct http_server *server);
