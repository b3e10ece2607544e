#include "cli/devices/connect.h"

#include "cli/terminal/console.h"

const struct option connect_options[] = {
    {OPTION("via", TEXT, struct connect_settings, via), "ROUTE",
     "adb, usb, tcp:HOST:PORT, ws://HOST:PORT/adb, ws://HOST:PORT/traced or unix:PATH (an adb "
     "server, started if adb is installed; else usb)",
     .suggestions = "adb usb tcp: ws:// unix:"},
    {OPTION("serial", TEXT, struct connect_settings, serial), "SERIAL",
     "the device, as adb's -s names it ($ANDROID_SERIAL, or the only one)", .letter = 's'},
    {0},
};

static void show_notice(void *context, const char *message)
{
    (void)context;
    console_note("%s", message);
}

bool connect_route(const struct connect_settings *settings, struct route *route, struct error *err)
{
    if (!route_parse(route, settings->via, settings->serial, err))
        return false;
    route->notify = show_notice;
    return true;
}

struct device *connect_device(const struct connect_settings *settings, const struct cancel *cancel,
                              struct error *err)
{
    struct route route;
    if (!connect_route(settings, &route, err))
        return NULL;
    return device_open(&route, wait_for(DEVICE_PATIENCE, cancel), err);
}
