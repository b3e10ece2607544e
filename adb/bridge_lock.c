#include "adb/bridge_lock.h"

#include <pthread.h>

/* One queue for all devices, since several may lie behind one bridge. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t moved = PTHREAD_COND_INITIALIZER;
static uint64_t next_ticket, now_serving;

bool bridge_is_used(const struct device *device)
{
    enum route_kind kind = device_route(device)->kind;
    return kind == ROUTE_BRIDGE_ADB || kind == ROUTE_BRIDGE_TRACED;
}

void bridge_lock(const struct device *device)
{
    if (!bridge_is_used(device))
        return;
    pthread_mutex_lock(&lock);
    for (uint64_t ticket = next_ticket++; ticket != now_serving;)
        pthread_cond_wait(&moved, &lock);
    pthread_mutex_unlock(&lock);
}

void bridge_unlock(const struct device *device)
{
    if (!bridge_is_used(device))
        return;
    pthread_mutex_lock(&lock);
    now_serving++;
    pthread_cond_broadcast(&moved);
    pthread_mutex_unlock(&lock);
}

void bridge_unlock_after_close(const struct device *device)
{
    if (bridge_is_used(device))
        nap(10 * MILLISECOND, NULL);
    bridge_unlock(device);
}
