/* Perfetto's websocket bridge: /traced leads to the phone's traced, and /adb to the adb server on
 * the loopback port that the `adb_server` setting names. */
#pragma once

#include "loop.h"

extern const struct service bridge_service;
