/* Watches a device's processes and memory, on a thread of its own, through one light recording that
 * is drained all the time. When the link is lost it waits for the same device, and goes on.
 *
 * Between monitor_start() and monitor_stop(), any thread may call the other functions. */
#pragma once

#include "base/thread.h"
#include "record/monitor/roster.h"

/* A zeroed one is empty. Give its roster to roster_destroy(). */
struct monitor_view {
    bool is_live;
    struct error trouble;      /* why not; unset until the first attempt has ended */
    char notice[256];          /* why this attempt takes long; or empty */
    struct device_info device; /* the last one that was open; or zeroed */
    int api_level;             /* or 0 */
    char build_type[32];
    bool has_shell;
    int64_t time; /* now, on the clock of the roster's samples */
    struct roster roster;
};

struct monitor {
    int64_t interval, start;
    struct thread thread;
    pthread_mutex_t switching; /* taken before `lock` */
    pthread_mutex_t lock;      /* for all below */
    struct route route;
    struct device *device; /* or NULL; only the thread changes it */
    int loans;
    struct monitor_view view;
};

/* `interval` is the time between updates. It succeeds whether or not there is a device. */
bool monitor_start(struct monitor *monitor, const struct route *route, struct amount interval,
                   struct error *err);
/* Only after a start that succeeded, and with no loan out. */
void monitor_stop(struct monitor *monitor);

/* Replaces what `view` holds with the present state. */
bool monitor_look(struct monitor *monitor, struct monitor_view *view, struct error *err);
/* The route, with the serial of the device once one has been chosen. */
struct route monitor_route(struct monitor *monitor);
bool monitor_list_devices(struct monitor *monitor, struct wait wait, device_vec *devices,
                          struct error *err);
/* Turns to another device of the route. ERROR_BUSY while a loan is out. */
bool monitor_switch(struct monitor *monitor, const char *serial, struct error *err);

/* A device on USB can be opened only once, so a recording borrows the monitor's. It stays open,
 * even with its link lost, until it is given back. */
struct device *monitor_borrow(struct monitor *monitor, struct error *err);
void monitor_give_back(struct monitor *monitor);
