#include "adb/wakeup.h"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

bool wakeup_init(struct wakeup *wakeup, struct error *err)
{
    *wakeup = (struct wakeup){{-1, -1}};
    if (!pipe_open(wakeup->pipe, err))
        return false;
    fcntl(wakeup->pipe[0], F_SETFL, O_NONBLOCK);
    fcntl(wakeup->pipe[1], F_SETFL, O_NONBLOCK);
    return true;
}

void wakeup_destroy(struct wakeup *wakeup)
{
    if (wakeup->pipe[0] >= 0) {
        close(wakeup->pipe[0]);
        close(wakeup->pipe[1]);
    }
}

void wakeup_send(struct wakeup *wakeup)
{
    ssize_t written = write(wakeup->pipe[1], "", 1);
    (void)written; /* a full pipe wakes it already */
}

bool wakeup_wait(struct wakeup *wakeup, struct wait wait, struct error *err)
{
    if (!wait_until_ready(wait, wakeup->pipe[0], POLLIN, err))
        return false;
    char bytes[256];
    while (read(wakeup->pipe[0], bytes, sizeof bytes) == sizeof bytes)
        continue;
    return true;
}
