/* `--via` and `-s`, which every command that needs a device shares. */
#pragma once

#include "adb/device.h"
#include "cli/options/options.h"

struct connect_settings {
    const char *via, *serial;
};

/* Fills a `struct connect_settings`:
 *     {"Device", connect_options, offsetof(struct my_settings, connect)} */
extern const struct option connect_options[];

/* The route that the settings and the environment name. Its notices go to the console. */
bool connect_route(const struct connect_settings *settings, struct route *route, struct error *err);
/* Opens the device on that route. `cancel` may be NULL. */
struct device *connect_device(const struct connect_settings *settings, const struct cancel *cancel,
                              struct error *err);
