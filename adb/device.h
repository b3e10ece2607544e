/* A device, by any route. Commands are in shell.h, and files in sync.h.
 *
 *     struct device *device = device_open(&route, wait_for(DEVICE_PATIENCE, cancel), err);
 *     struct stream *traced = device ? device_open_traced(device, wait, err) : NULL;
 *     ...
 *     stream_close(traced);
 *     device_close(device);
 *
 * Any number of threads may use one device at once, each with streams of its own. A stream that
 * is read slowly, or never, stalls no other. Close every stream before the device.
 *
 * An error names the hop that failed and the next step. Its kind tells what to expect:
 *
 *     ERROR_GONE     no such device, nothing listens, or the link was lost: it may come back
 *     ERROR_DENIED   the device has not accepted our key, or we may not open it
 *     ERROR_BUSY     another program holds its USB interface
 *     ERROR_DEVICE   it is ambiguous, a service was refused, or a hop spoke nonsense
 *
 * When the link is lost, reading a stream gives either 0 or ERROR_GONE, depending on the route. */
#pragma once

#include "adb/route.h"
#include "base/units.h"
#include "base/vec.h"

/* Long enough to open a device, or a stream, on a slow day. */
#define DEVICE_PATIENCE (30 * SECOND)

/* Texts are as the device gave them: cut to fit, but not made safe for a terminal. */
struct device_info {
    char serial[256]; /* on a route with no shell, the route's label */
    char state[32];   /* adb's word: "device" is ready; or "unauthorized", "no permissions" ... */
    char product[96], model[96], name[96]; /* empty if unknown */
    char usb[64];                          /* the port, as "1-2.3"; or empty */
    uint64_t transport_id;                 /* the adb server's number for it; or 0 */
};

typedef VEC(struct device_info) device_vec;

/* Appends what is attached, in any state, whatever the route's serial. It raises no dialog, and
 * a device that is open stays usable: over USB it is listed as "busy", even to its holder. */
bool device_list(const struct route *route, struct wait wait, device_vec *devices,
                 struct error *err);

static inline bool device_is_ready(const struct device_info *info)
{
    return strcmp(info->state, "device") == 0;
}

/* The same, but says what is wrong with the device, and how to put it right. */
bool device_check_ready(const struct device_info *info, struct error *err);

/* What to do when the list is empty. */
#define DEVICE_ATTACH_ADVICE                                                                       \
    "Plug in a phone with USB debugging turned on (in Settings, under Developer options), or "     \
    "start an emulator."

struct device;

/* Chooses a device as adb does, and checks that it is ready. While the device asks its user to
 * accept our key, the deadline is put off by two minutes. */
struct device *device_open(const struct route *route, struct wait wait, struct error *err);
/* After a lost link: tries for the same device until it is ready or the wait ends, which is
 * ERROR_TIMEOUT. Streams from before stay dead; close them before or after. Other threads may go
 * on using the device, but only one at a time may call this. */
bool device_reopen(struct device *device, struct wait wait, struct error *err);
/* NULL is allowed. */
void device_close(struct device *device);

/* These stay as they were at device_open(). The route is never ROUTE_DEFAULT. */
const struct device_info *device_info(const struct device *device);
const struct route *device_route(const struct device *device);
const char *device_serial(const struct device *device);
bool device_has_shell(const struct device *device);
/* Whether adbd lists a feature, such as "shell_v2". */
bool device_has_feature(const struct device *device, const char *feature);

/* A new connection to traced's consumer socket. If adbd refuses it, because traced does not run
 * or SELinux forbids it, that is ERROR_DEVICE. */
struct stream *device_open_traced(struct device *device, struct wait wait, struct error *err);
/* A service of adbd, such as "sync:". ERROR_USAGE on a route with no shell. */
struct stream *device_open_service(struct device *device, const char *service, struct wait wait,
                                   struct error *err);
