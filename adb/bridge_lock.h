/* Perfetto's websocket_bridge drops a connection that has bytes waiting at the moment when another
 * one opens or closes. So on its routes, a thread holds this lock for each exchange with the
 * device, up to its answer. On any other route these calls do nothing. */
#pragma once

#include "adb/device.h"

bool bridge_is_used(const struct device *device);
/* The lock is given in the order asked for. It is not recursive. */
void bridge_lock(const struct device *device);
void bridge_unlock(const struct device *device);
/* The same after a close, which the bridge handles a moment later. */
void bridge_unlock_after_close(const struct device *device);
