#include "base/wait.h"

#include "base/mem.h"
#include "base/units.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <time.h>
#include <unistd.h>

int64_t clock_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * SECOND + now.tv_nsec;
}

bool pipe_open(int ends[2], struct error *err)
{
    if (pipe(ends) != 0)
        return error_set_errno(err, ERROR_MEMORY, "cannot create a pipe");
    fcntl(ends[0], F_SETFD, FD_CLOEXEC);
    fcntl(ends[1], F_SETFD, FD_CLOEXEC);
    return true;
}

bool cancel_init(struct cancel *cancel, struct error *err)
{
    atomic_init(&cancel->requested, false);
    return pipe_open(cancel->pipe, err);
}

void cancel_destroy(struct cancel *cancel)
{
    close(cancel->pipe[0]);
    close(cancel->pipe[1]);
}

void cancel_request(struct cancel *cancel)
{
    int saved = errno;
    if (!atomic_exchange(&cancel->requested, true))
        while (write(cancel->pipe[1], "", 1) < 0 && errno == EINTR)
            continue;
    errno = saved;
}

bool cancel_is_requested(const struct cancel *cancel)
{
    return cancel && atomic_load(&cancel->requested);
}

bool cancel_check(const struct cancel *cancel, struct error *err)
{
    return !cancel_is_requested(cancel) || error_set(err, ERROR_CANCELLED, "cancelled");
}

/* Whether `fd` became ready before the wait ended. */
static bool poll_until(struct wait wait, int fd, short events)
{
    struct pollfd watched[] = {
        {.fd = fd, .events = events},
        {.fd = wait.cancel ? wait.cancel->pipe[0] : -1, .events = POLLIN},
    };
    for (;;) {
        int64_t left = wait.deadline - clock_now();
        int ms = left <= 0 ? 0 : (int)(MIN_OF(left, HOUR) / MILLISECOND + 1);
        int ready = poll(watched, COUNT_OF(watched), ms);
        if (ready > 0 || left <= 0)
            return ready > 0 && watched[0].revents;
    }
}

bool wait_until_ready(struct wait wait, int fd, short events, struct error *err)
{
    bool ready = poll_until(wait, fd, events);
    return cancel_check(wait.cancel, err) &&
           (ready || error_set(err, ERROR_TIMEOUT, "no answer in time"));
}

bool wait_out(struct wait wait, struct error *err)
{
    poll_until(wait, -1, 0);
    return cancel_check(wait.cancel, err);
}

bool nap(int64_t duration, const struct cancel *wake)
{
    poll_until(wait_for(duration, wake), -1, 0);
    return !cancel_is_requested(wake);
}
