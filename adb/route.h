/* The way to a device: what `--via`, `-s` and adb's environment variables come to. */
#pragma once

#include "base/stream.h"

enum route_kind {
    ROUTE_DEFAULT,       /* ROUTE_SERVER, or ROUTE_USB if none listens and adb is not installed */
    ROUTE_SERVER,        /* adb */
    ROUTE_USB,           /* usb */
    ROUTE_TCP,           /* tcp:HOST:PORT */
    ROUTE_BRIDGE_ADB,    /* ws://HOST:PORT/adb */
    ROUTE_BRIDGE_TRACED, /* ws://HOST:PORT/traced */
    ROUTE_UNIX,          /* unix:PATH */
};

/* Where a socket listens. */
struct address {
    char name[256]; /* a host; or a Unix socket's path, with '@' first if it is abstract */
    int port;       /* 0 for a Unix socket */
};

struct shell_result;

/* A plain value: it owns nothing, and may be copied. */
struct route {
    enum route_kind kind;
    struct address address; /* of the first hop; unused for USB */
    char serial[256];       /* the device to choose; empty for the only one */

    /* Optional. Is told, in a sentence, why opening takes long: a dialog waits on the device, or
     * an adb server is starting. */
    void (*notify)(void *context, const char *message);
    /* Optional. Is shown each command that has run, on the thread that ran it. `failure` is NULL
     * unless the reply is incomplete. */
    void (*on_command)(void *context, const char *command, const struct shell_result *result,
                       const struct error *failure);
    void *context;
};

/* Either text may be NULL. Reads the environment, and does no I/O. Fails with ERROR_USAGE. */
bool route_parse(struct route *route, const char *via, const char *serial, struct error *err);
/* False where the route ends at traced, with no adbd to run commands or to send files. */
bool route_has_shell(const struct route *route);
void route_notify(const struct route *route, const char *format, ...) PRINTF_LIKE(2);

/* Returned by value, so that it fits in a call. */
struct route_label {
    char text[288];
};

struct route_label route_label(const struct route *route);       /* as `--via` takes it */
struct route_label address_label(const struct address *address); /* "[::1]:5037", or the path */

struct stream *address_connect(const struct address *address, struct wait wait, struct error *err);
