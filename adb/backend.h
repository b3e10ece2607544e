/* What stands behind device.h. Each kind of route has one back end:
 *
 *     server_backend   adb, ws://.../adb      a connection per stream, which the server relays
 *     tcp_backend      tcp:                   one link to adbd, shared by a multiplexer
 *     usb_backend      usb                    the same
 *     traced_backend   unix:, ws://.../traced a connection per stream, straight to traced */
#pragma once

#include "adb/device.h"

struct connection {
    struct route route; /* once connected, its serial names this device and no other */
    struct device_info info;
    char features[4096]; /* adbd's, with commas between */
    struct mux *mux;     /* made by the first connect() that needs one, and kept by later ones */
};

struct backend {
    bool (*list)(const struct route *route, struct wait wait, device_vec *devices,
                 struct error *err);
    /* Finds the device of `connection->route`, and fills in the rest. Also after a lost link. */
    bool (*connect)(struct connection *connection, struct wait wait, struct error *err);
    /* Any thread may call this. A refusal is service_refused(). */
    struct stream *(*open)(const struct connection *connection, const char *service,
                           struct wait wait, struct error *err);
};

extern const struct backend server_backend, tcp_backend, usb_backend, traced_backend;

#define TRACED_SERVICE "localfilesystem:/dev/socket/traced_consumer"

/* Sets the error for a service that adbd would not open. It never says why. */
bool service_refused(const char *service, struct error *err);
