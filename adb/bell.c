#include "adb/bell.h"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

bool bell_init(struct bell *bell, struct error *err)
{
    *bell = (struct bell){{-1, -1}};
    if (!pipe_open(bell->pipe, err))
        return false;
    fcntl(bell->pipe[0], F_SETFL, O_NONBLOCK);
    fcntl(bell->pipe[1], F_SETFL, O_NONBLOCK);
    return true;
}

void bell_destroy(struct bell *bell)
{
    if (bell->pipe[0] >= 0) {
        close(bell->pipe[0]);
        close(bell->pipe[1]);
    }
}

void bell_ring(struct bell *bell)
{
    ssize_t written = write(bell->pipe[1], "", 1);
    (void)written; /* a full pipe rings already */
}

bool bell_wait(struct bell *bell, struct wait wait, struct error *err)
{
    if (!wait_until_ready(wait, bell->pipe[0], POLLIN, err))
        return false;
    char rings[256];
    while (read(bell->pipe[0], rings, sizeof rings) == sizeof rings)
        continue;
    return true;
}
