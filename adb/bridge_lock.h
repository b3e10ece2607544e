/* Perfetto's websocket_bridge drops a connection that has bytes waiting at the moment when another
 * one opens or closes. So on its routes, this process's threads take turns: each exchange with the
 * device runs to its answer before the next begins. On any other route these calls do nothing. */
#pragma once

#include "adb/device.h"

/* Turns are given in the order asked for. They do not nest. */
void turn_take(const struct device *device);
void turn_end(const struct device *device);
/* The same after a close, which the bridge handles a moment later. */
void turn_end_after_close(const struct device *device);
