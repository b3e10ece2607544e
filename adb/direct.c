/* The routes that go straight to adbd, over TCP or USB: get a link, shake hands, and share it. */
#include "adb/listing.h"
#include "adb/mux.h"
#include "adb/usb.h"

/* A device that is this slow to answer is listed as offline, and does not hold up the others. */
#define LIST_TIMEOUT (5 * SECOND)
/* How long a device may stay off the bus after adbd has reset its link. */
#define RESET_TIMEOUT (4 * SECOND)
#define RESET_RETRY_INTERVAL (100 * MILLISECOND)

static void state_set(struct device_info *info, const char *state)
{
    FIELD_SET(info->state, bytes_of_text(state));
}

static bool tcp_handshake(struct link *link, struct connection *connection,
                          enum handshake_mode mode, struct wait wait, struct error *err)
{
    const struct address *address = &connection->route.address;
    FIELD_SET(connection->info.serial, bytes_of_text(address_label(address).text));
    link->stream = address_connect(address, wait, err);
    if (link->stream && handshake_run(link, connection, mode, wait, err))
        return true;
    return err->kind != ERROR_CANCELLED &&
           error_advise(err, "Use the address under Wireless debugging on the device, whose port "
                             "changes, or port 5555 after 'adb tcpip 5555'. For an adb server's "
                             "port, set ADB_SERVER_SOCKET instead.");
}

static bool usb_try(struct link *link, struct connection *connection, enum handshake_mode mode,
                    struct wait wait, struct error *err)
{
    stream_close(link->stream);
    error_clear(err);
    link->stream = usb_claim(&connection->info, wait, err);
    return link->stream && handshake_run(link, connection, mode, wait, err);
}

/* adbd resets a link that the last host left out of step, so one that breaks in the handshake is
 * tried again. A device that cannot be claimed is no failure here: its state tells why. */
static bool usb_handshake(struct link *link, struct connection *connection,
                          enum handshake_mode mode, struct wait wait, struct error *err)
{
    struct error failure = {0};
    bool ok = usb_try(link, connection, mode, wait, &failure);
    int64_t deadline = link->stream ? MIN_OF(wait.deadline, clock_now() + RESET_TIMEOUT) : 0;
    /* A device that has just come back is denied until udev has seen to it. */
    while ((failure.kind == ERROR_GONE || failure.kind == ERROR_DENIED) && clock_now() < deadline) {
        if (!wait_out(wait_for(RESET_RETRY_INTERVAL, wait.cancel), err))
            return false;
        ok = usb_try(link, connection, mode, wait, &failure);
    }
    if (!link->stream && (failure.kind == ERROR_BUSY || failure.kind == ERROR_DENIED)) {
        state_set(&connection->info, failure.kind == ERROR_BUSY ? "busy" : "no permissions");
        return true;
    }
    if (!ok && failure.kind != ERROR_CANCELLED)
        error_advise(&failure, "Unplug it and plug it in again, or try another cable or port.");
    return ok || error_copy(err, &failure);
}

static bool tcp_list(const struct route *route, struct wait wait, device_vec *devices,
                     struct error *err)
{
    struct link link = {0};
    struct connection connection = {.route = *route};
    bool ok = tcp_handshake(&link, &connection, HANDSHAKE_NO_DIALOG, wait, err) &&
              vec_push(devices, connection.info, err);
    stream_close(link.stream);
    return ok;
}

static bool usb_read_state(struct device_info *info, const struct route *route, struct wait wait,
                           struct error *err)
{
    struct link link = {0};
    struct connection connection = {.route = *route, .info = *info};
    struct error failure = {0};
    wait.deadline = MIN_OF(wait.deadline, clock_now() + LIST_TIMEOUT);
    bool ok = usb_handshake(&link, &connection, HANDSHAKE_NO_DIALOG, wait, &failure);
    stream_close(link.stream);
    *info = connection.info;
    if (failure.kind == ERROR_GONE || failure.kind == ERROR_TIMEOUT || failure.kind == ERROR_DEVICE)
        state_set(info, "offline");
    else if (!ok)
        return error_copy(err, &failure);
    return true;
}

static bool usb_list(const struct route *route, struct wait wait, device_vec *devices,
                     struct error *err)
{
    size_t first = devices->count;
    bool ok = usb_scan(devices, err);
    for (size_t i = first; ok && i < devices->count; i++)
        ok = usb_read_state(&devices->at[i], route, wait, err);
    return ok;
}

/* Other devices are left alone, unless only their banners can tell which is meant. */
static bool usb_choose(struct connection *connection, struct wait wait, struct error *err)
{
    struct route *route = &connection->route;
    device_vec devices = {0};
    bool ok = selector_needs_banner(route->serial) ? usb_list(route, wait, &devices, err)
                                                   : usb_scan(&devices, err);
    const struct device_info *chosen = ok ? listing_choose(&devices, route, err) : NULL;
    if (chosen)
        connection->info = *chosen;
    vec_free(&devices);
    return chosen != NULL;
}

static bool direct_connect(struct connection *connection, struct wait wait, struct error *err)
{
    if (!connection->mux && !(connection->mux = mux_create(err)))
        return false;
    mux_detach(connection->mux); /* a lost link may still hold the USB interface */

    struct link link = {0};
    bool connected = connection->route.kind == ROUTE_TCP
                         ? tcp_handshake(&link, connection, HANDSHAKE_WITH_DIALOG, wait, err)
                         : usb_choose(connection, wait, err) &&
                               usb_handshake(&link, connection, HANDSHAKE_WITH_DIALOG, wait, err);
    if (connected && device_check_ready(&connection->info, err))
        return mux_attach(connection->mux, link, err);
    stream_close(link.stream);
    return false;
}

static struct stream *direct_open(const struct connection *connection, const char *service,
                                  struct wait wait, struct error *err)
{
    return mux_open(connection->mux, service, wait, err);
}

const struct backend tcp_backend = {tcp_list, direct_connect, direct_open};
const struct backend usb_backend = {usb_list, direct_connect, direct_open};
