/* The thread runs three loops, one inside the other: attempts to reach the device, recordings on
 * it, and reads of one recording.
 *
 * A recording is replaced after a while. traced_probes lists packages only at the start, so an app
 * that was installed since would never be known; and all that a recording has told of processes,
 * the ended ones too, is dropped with it, which keeps memory flat. */
#include "record/monitor/monitor.h"

#include "adb/bridge_lock.h"
#include "record/preflight/preflight.h"
#include "record/traced/session.h"

#include <stdio.h>

#define RETRY_PERIOD (500 * MILLISECOND)
#define LEAST_INTERVAL (100 * MILLISECOND) /* traced_probes polls no faster */

/* In intervals. Android 10 names a process once and gives no uid, so it is asked more often. */
enum { RECORDING_LIFE = 60, ANDROID_10_RECORDING_LIFE = 15 };

/* One stretch of time with a working link. */
struct monitor_connection {
    struct monitor *monitor;
    const struct cancel *stop;
    struct preflight preflight;
    bool has_sampled;

    /* Of the present recording. */
    struct process_list list, uids;
    struct system_meter meter;
    uint32_t polls_shown;
    int64_t end;
};

static bool lacks_uids(const struct monitor_connection *connection)
{
    return connection->preflight.android.api_level == ANDROID_10;
}

static bool publish_processes(struct monitor_connection *connection,
                              const struct process_list *uids, struct error *err)
{
    struct monitor_view *view = &connection->monitor->view;
    const struct android *android = &connection->preflight.android;
    pthread_mutex_lock(&connection->monitor->lock);
    bool ok = roster_update(&view->roster, &connection->list, uids, android->build_type, err);
    view->is_live = true;
    view->api_level = android->api_level;
    memcpy(view->build_type, android->build_type, sizeof view->build_type);
    error_clear(&view->trouble);
    pthread_mutex_unlock(&connection->monitor->lock);
    return ok;
}

static bool publish_system(struct monitor_connection *connection, struct error *err)
{
    struct monitor *monitor = connection->monitor;
    struct system_sample sample = connection->meter.latest;
    sample.time = clock_now() - monitor->start;
    sample.follows_gap = !connection->has_sampled;
    connection->has_sampled = true;
    connection->meter.is_fresh = false;
    pthread_mutex_lock(&monitor->lock);
    bool ok = roster_add_system(&monitor->view.roster, sample, err);
    pthread_mutex_unlock(&monitor->lock);
    return ok;
}

static bool on_packet(void *context, struct bytes bytes, struct error *err)
{
    struct monitor_connection *connection = context;
    struct packet packet;
    return !packet_parse(&packet, bytes) ||
           (process_list_add_packet(&connection->list, &packet, err) &&
            system_meter_add_packet(&connection->meter, &packet, err));
}

/* A new process's name follows its counters, so a poll is shown only once all of it is read. */
static bool on_drained(void *context, bool *enough, struct error *err)
{
    struct monitor_connection *connection = context;
    bool has_polled = connection->list.poll_count != connection->polls_shown;
    connection->polls_shown = connection->list.poll_count;
    *enough = clock_now() > connection->end;
    return (!connection->meter.is_fresh || publish_system(connection, err)) &&
           (!has_polled ||
            publish_processes(connection, lacks_uids(connection) ? &connection->uids : NULL, err));
}

static bool record_a_while(struct monitor_connection *connection, struct error *err)
{
    struct device *device = connection->monitor->device;
    int64_t interval = connection->monitor->interval;
    struct tracecfg config;
    struct session_plan plan = {.config = &config,
                                .read_period = MIN_OF(interval / 2, 250 * MILLISECOND),
                                .flush_period = interval,
                                .patience = DEVICE_PATIENCE,
                                .cancel = connection->stop};
    struct session_listener listener = {connection, .packet = on_packet, .drained = on_drained};
    struct session_result result;
    connection->polls_shown = 0;
    connection->end = clock_now() + interval * (lacks_uids(connection) ? ANDROID_10_RECORDING_LIFE
                                                                       : RECORDING_LIFE);
    bool ok = tracecfg_build_monitor(&config, interval, &connection->preflight.traits, err) &&
              (!lacks_uids(connection) ||
               process_list_ask(&connection->uids, device, connection->stop, err)) &&
              session_run(device, &plan, &listener, &result, err);
    tracecfg_destroy(&config);
    return ok && (connection->polls_shown ||
                  error_set(err, ERROR_DEVICE, "traced has stopped listing processes"));
}

/* Where traced's socket is out of reach, the shell still tells each process's RSS. */
static bool ask_once(struct monitor_connection *connection, struct error *err)
{
    return process_list_ask(&connection->list, connection->monitor->device, connection->stop,
                            err) &&
           publish_processes(connection, NULL, err) &&
           wait_out(wait_for(connection->monitor->interval, connection->stop), err);
}

/* It ends only with an error. */
static void connection_device(struct monitor *monitor, struct error *err)
{
    struct monitor_connection connection = {.monitor = monitor, .stop = &monitor->thread.stop};
    struct preflight *preflight = &connection.preflight;
    struct preflight_request request = {.cancel = connection.stop};
    bool goes_on = preflight_run(preflight, monitor->device, &request, err) &&
                   preflight_require(preflight, err);
    while (goes_on) {
        goes_on = preflight->processes.poll_count ? record_a_while(&connection, err)
                                                  : ask_once(&connection, err);
        process_list_destroy(&connection.list);
        process_list_destroy(&connection.uids);
        connection.list = connection.uids = (struct process_list){0};
    }
    preflight_destroy(preflight);
}

static void on_notice(void *context, const char *message)
{
    struct monitor *monitor = context;
    pthread_mutex_lock(&monitor->lock);
    snprintf(monitor->view.notice, sizeof monitor->view.notice, "%s", message);
    pthread_mutex_unlock(&monitor->lock);
}

static bool leads_to_many(const struct route *route)
{
    return route->kind != ROUTE_TCP && route_has_shell(route);
}

static bool open_device(struct monitor *monitor, struct error *err)
{
    struct route route = monitor_route(monitor);
    struct device *device =
        device_open(&route, wait_for(DEVICE_PATIENCE, &monitor->thread.stop), err);
    if (!device)
        return false;
    pthread_mutex_lock(&monitor->lock);
    monitor->device = device;
    monitor->view.device = *device_info(device);
    monitor->view.has_shell = device_has_shell(device);
    monitor->view.notice[0] = '\0';
    if (leads_to_many(&route) && !*route.serial) /* so as not to go on with another one */
        snprintf(monitor->route.serial, sizeof route.serial, "%s", device_serial(device));
    pthread_mutex_unlock(&monitor->lock);
    return true;
}

static void leave_device(struct monitor *monitor, const struct error *trouble)
{
    pthread_mutex_lock(&monitor->lock);
    struct device *unused = monitor->loans ? NULL : monitor->device;
    if (unused)
        monitor->device = NULL;
    monitor->view.is_live = false;
    monitor->view.notice[0] = '\0';
    monitor->view.trouble = *trouble;
    pthread_mutex_unlock(&monitor->lock);
    device_close(unused);
}

static void run(struct thread *thread)
{
    struct monitor *monitor = CONTAINER_OF(thread, struct monitor, thread);
    do {
        struct error trouble = {0};
        if (monitor->device || open_device(monitor, &trouble))
            connection_device(monitor, &trouble);
        leave_device(monitor, &trouble);
    } while (nap(RETRY_PERIOD, &thread->stop));
}

/* With the thread stopped. */
static void forget_device(struct monitor *monitor)
{
    leave_device(monitor, &(struct error){0});
    pthread_mutex_lock(&monitor->lock);
    roster_destroy(&monitor->view.roster);
    monitor->view = (struct monitor_view){0};
    pthread_mutex_unlock(&monitor->lock);
}

bool monitor_start(struct monitor *monitor, const struct route *route, struct amount interval,
                   struct error *err)
{
    *monitor = (struct monitor){.interval = amount_or(interval, SECOND),
                                .start = clock_now(),
                                .switching = PTHREAD_MUTEX_INITIALIZER,
                                .lock = PTHREAD_MUTEX_INITIALIZER,
                                .route = *route};
    monitor->route.notify = on_notice;
    monitor->route.context = monitor;
    if (monitor->interval < LEAST_INTERVAL || monitor->interval > HOUR) {
        error_set(err, ERROR_USAGE, "--interval must be between 100ms and 1h");
        return error_advise(err, "Leave it out for 1s.");
    }
    return thread_start(&monitor->thread, run, err);
}

void monitor_stop(struct monitor *monitor)
{
    thread_stop(&monitor->thread);
    forget_device(monitor);
}

bool monitor_look(struct monitor *monitor, struct monitor_view *view, struct error *err)
{
    struct roster own = view->roster;
    pthread_mutex_lock(&monitor->lock);
    *view = monitor->view;
    view->roster = own;
    view->time = clock_now() - monitor->start;
    bool ok = roster_copy(&view->roster, &monitor->view.roster, err);
    pthread_mutex_unlock(&monitor->lock);
    return ok;
}

struct route monitor_route(struct monitor *monitor)
{
    pthread_mutex_lock(&monitor->lock);
    struct route route = monitor->route;
    pthread_mutex_unlock(&monitor->lock);
    return route;
}

bool monitor_list_devices(struct monitor *monitor, struct wait wait, device_vec *devices,
                          struct error *err)
{
    struct route route = monitor_route(monitor);
    struct error absence = {0};
    struct device *device = monitor_borrow(monitor, &absence);
    if (!device) /* on a route to one device, the monitor's own trouble says it all */
        return !leads_to_many(&route) || device_list(&route, wait, devices, err);

    bool ok;
    if (leads_to_many(&route)) {
        bridge_lock(device);
        ok = device_list(&route, wait, devices, err);
        bridge_unlock_after_close(device);
    } else {
        ok = vec_push(devices, *device_info(device), err);
    }
    for (size_t i = 0; i < devices->count; i++) /* over USB, it would be listed as busy */
        if (strcmp(devices->at[i].serial, device_serial(device)) == 0)
            devices->at[i] = *device_info(device);
    monitor_give_back(monitor);
    return ok;
}

/* A loan for a listing comes back within moments; one for a recording does not. */
static bool await_loans(struct monitor *monitor)
{
    for (int64_t deadline = clock_now() + SECOND;; nap(10 * MILLISECOND, NULL)) {
        pthread_mutex_lock(&monitor->lock);
        bool is_free = !monitor->loans;
        pthread_mutex_unlock(&monitor->lock);
        if (is_free || clock_now() > deadline)
            return is_free;
    }
}

bool monitor_switch(struct monitor *monitor, const char *serial, struct error *err)
{
    pthread_mutex_lock(&monitor->switching);
    if (await_loans(monitor)) {
        thread_stop(&monitor->thread);
        forget_device(monitor);
        pthread_mutex_lock(&monitor->lock);
        snprintf(monitor->route.serial, sizeof monitor->route.serial, "%s", serial);
        pthread_mutex_unlock(&monitor->lock);
        thread_start(&monitor->thread, run, err);
    } else {
        error_set(err, ERROR_BUSY, "the present device is in use");
        error_advise(err, "Stop its recording, or try again in a moment.");
    }
    pthread_mutex_unlock(&monitor->switching);
    return !error_is_set(err);
}

struct device *monitor_borrow(struct monitor *monitor, struct error *err)
{
    pthread_mutex_lock(&monitor->switching);
    pthread_mutex_lock(&monitor->lock);
    struct device *device = monitor->view.is_live ? monitor->device : NULL;
    if (device)
        monitor->loans++;
    else if (error_is_set(&monitor->view.trouble))
        error_copy(err, &monitor->view.trouble);
    else
        error_set(err, ERROR_GONE, "no device is connected yet");
    pthread_mutex_unlock(&monitor->lock);
    pthread_mutex_unlock(&monitor->switching);
    return device;
}

void monitor_give_back(struct monitor *monitor)
{
    pthread_mutex_lock(&monitor->lock);
    monitor->loans--;
    pthread_mutex_unlock(&monitor->lock);
}
