/* Starting an adb server. Nothing in heaplapse ever stops one: it may carry an IDE's debugger,
 * or another recording. */
#pragma once

#include "adb/route.h"

enum launch_result {
    LAUNCH_LISTENING,
    LAUNCH_NO_ADB, /* none listens on this machine, and adb is not installed; `err` says so */
    LAUNCH_FAILED,
};

/* Runs `adb start-server` if nothing listens at the route's address, and that is on this machine.
 * adb is $ADB if that is set; or else on PATH, or in an Android SDK. */
enum launch_result server_launch(const struct route *route, struct wait wait, struct error *err);
