/* The routes that end at traced itself: its Unix socket, and the bridge's /traced. */
#include "adb/listing.h"
#include "adb/websocket.h"

static struct stream *traced_open(const struct connection *connection, const char *service,
                                  struct wait wait, struct error *err)
{
    (void)service; /* there is only one */
    const struct route *route = &connection->route;
    if (route->kind == ROUTE_BRIDGE_TRACED)
        return websocket_connect(route, wait, err);

    struct stream *stream = address_connect(&route->address, wait, err);
    if (!stream && err->kind != ERROR_CANCELLED) {
        error_prefix(err, "cannot reach traced");
        error_advise(err, err->kind == ERROR_DENIED
                              ? "Join the group that owns the socket, or run as traced's user."
                              : "Start traced, and name its consumer socket: usually "
                                "/run/perfetto/traced-consumer.sock or /tmp/perfetto-consumer.");
    }
    return stream;
}

static bool traced_connect(struct connection *connection, struct wait wait, struct error *err)
{
    FIELD_SET(connection->info.serial, bytes_of_text(route_label(&connection->route).text));
    FIELD_SET(connection->info.state, bytes_of_text("device"));
    struct stream *probe = traced_open(connection, TRACED_SERVICE, wait, err);
    stream_close(probe);
    return probe != NULL;
}

static bool traced_list(const struct route *route, struct wait wait, device_vec *devices,
                        struct error *err)
{
    struct connection connection = {.route = *route};
    return traced_connect(&connection, wait, err) && vec_push(devices, connection.info, err);
}

const struct backend traced_backend = {traced_list, traced_connect, traced_open};
