#include "adb/device.h"

#include "adb/backend.h"
#include "adb/launch.h"
#include "adb/mux.h"

#define RETRY_INTERVAL (250 * MILLISECOND)

struct device {
    struct connection connection; /* never changes once open, so threads share it freely */
};

static const struct backend *backend_of(const struct route *route)
{
    if (route->kind == ROUTE_USB)
        return &usb_backend;
    if (route->kind == ROUTE_TCP)
        return &tcp_backend;
    return route_has_shell(route) ? &server_backend : &traced_backend;
}

/* Settles the default route, and sees to it that a route by an adb server has one. */
static bool route_prepare(struct route *route, struct wait wait, struct error *err)
{
    if (route->kind != ROUTE_DEFAULT && route->kind != ROUTE_SERVER)
        return true;
    const char *usb = getenv("ADB_USB");
    bool may_use_usb = route->kind == ROUTE_DEFAULT && !(usb && strcmp(usb, "0") == 0);

    struct error failure = {0};
    enum launch_result result = server_launch(route, wait, &failure);
    route->kind = result == LAUNCH_NO_ADB && may_use_usb ? ROUTE_USB : ROUTE_SERVER;
    return result == LAUNCH_LISTENING || route->kind == ROUTE_USB || error_copy(err, &failure);
}

bool device_list(const struct route *route, struct wait wait, device_vec *devices,
                 struct error *err)
{
    struct route settled = *route;
    return route_prepare(&settled, wait, err) &&
           backend_of(&settled)->list(&settled, wait, devices, err);
}

static bool connection_make(struct connection *connection, struct wait wait, struct error *err)
{
    return route_prepare(&connection->route, wait, err) &&
           backend_of(&connection->route)->connect(connection, wait, err);
}

struct device *device_open(const struct route *route, struct wait wait, struct error *err)
{
    struct device *device = mem_new(1, sizeof *device, err);
    if (!device)
        return NULL;
    device->connection.route = *route;
    if (connection_make(&device->connection, wait, err))
        return device;
    device_close(device);
    return NULL;
}

bool device_reopen(struct device *device, struct wait wait, struct error *err)
{
    for (;;) {
        struct connection again = device->connection;
        struct error failure = {0};
        int64_t deadline = MIN_OF(wait.deadline, clock_now() + DEVICE_PATIENCE);
        if (connection_make(&again, (struct wait){deadline, wait.cancel}, &failure))
            return true;
        if (failure.kind == ERROR_CANCELLED || failure.kind == ERROR_MEMORY)
            return error_copy(err, &failure);
        if (clock_now() + RETRY_INTERVAL >= wait.deadline) {
            failure.kind = ERROR_TIMEOUT;
            error_prefix(&failure, "the device did not come back");
            return error_copy(err, &failure);
        }
        if (!wait_out(wait_for(RETRY_INTERVAL, wait.cancel), err))
            return false;
    }
}

void device_close(struct device *device)
{
    if (device)
        mux_destroy(device->connection.mux);
    free(device);
}

const struct device_info *device_info(const struct device *device)
{
    return &device->connection.info;
}

const struct route *device_route(const struct device *device)
{
    return &device->connection.route;
}

const char *device_serial(const struct device *device)
{
    return device->connection.info.serial;
}

bool device_has_shell(const struct device *device)
{
    return route_has_shell(device_route(device));
}

bool device_has_feature(const struct device *device, const char *feature)
{
    for (struct bytes rest = bytes_of_text(device->connection.features); rest.size;)
        if (bytes_is(bytes_cut(&rest, ','), feature))
            return true;
    return false;
}

struct stream *device_open_traced(struct device *device, struct wait wait, struct error *err)
{
    return backend_of(device_route(device))->open(&device->connection, TRACED_SERVICE, wait, err);
}

struct stream *device_open_service(struct device *device, const char *service, struct wait wait,
                                   struct error *err)
{
    if (device_has_shell(device))
        return backend_of(device_route(device))->open(&device->connection, service, wait, err);
    error_set(err, ERROR_USAGE, "%s leads to traced alone, with no shell and no files",
              route_label(device_route(device)).text);
    error_advise(err, "Use a route through adb: adb, usb, tcp:HOST:PORT or ws://HOST:PORT/adb.");
    return NULL;
}

bool service_refused(const char *service, struct error *err)
{
    if (strcmp(service, TRACED_SERVICE) != 0) {
        error_set(err, ERROR_DEVICE, "the device refused the service %.100s", service);
        return error_advise(err, "Check that it has finished booting, and that 'adb shell' works.");
    }
    error_set(err, ERROR_DEVICE, "the device refused the connection to traced");
    return error_advise(err, "'heaplapse doctor' checks that traced runs. If it does, this device "
                             "keeps its socket from adb: record with --on-device.");
}
