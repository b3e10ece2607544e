/* How `heaplapse mark` reaches a running recording: a Unix socket in a folder that only this user
 * may enter, with a link beside it to the trace. A request and its answer are a line of JSON each.
 */
#pragma once

#include "base/buf.h"
#include "base/stream.h"

/* Names the socket to the command that a recording wraps. */
#define MARK_SOCKET_VARIABLE "HEAPLAPSE_RECORDING"

enum { MARK_NAME_LIMIT = 255 };

struct mark_request {
    char name[MARK_NAME_LIMIT + 1];
    bool dumps;
};

struct mark_receipt {
    int64_t ts;      /* on the trace's clock; 0 if the mark was not stored */
    int64_t elapsed; /* since the start */
    int64_t java_dumps;
};

/* Fails with ERROR_USAGE. */
bool mark_request_init(struct mark_request *request, const char *name, bool dumps,
                       struct error *err);

/* The recording's side. A zeroed one is closed. */
struct mark_socket {
    int fd;
    char *path, *link;
};

bool mark_socket_open(struct mark_socket *listener, const char *trace, struct error *err);
void mark_socket_close(struct mark_socket *listener);
/* Someone who has sent a request, or NULL once the wait has ended. */
struct stream *mark_socket_receive(struct mark_socket *listener, struct wait wait,
                                   struct mark_request *request);
/* Closes the stream. `failure` may be unset. */
void mark_socket_answer(struct stream *sender, const struct mark_receipt *receipt,
                        const struct error *failure);

/* The sender's side. The recording is the one that writes `trace` if that is not NULL, or else the
 * one that runs this command, or else the only one. */
bool mark_socket_send(const char *trace, const struct mark_request *request,
                      struct mark_receipt *receipt, struct error *err);
