/* Every wait ends: at its deadline, or when its cancel object is triggered. */
#pragma once

#include "base/error.h"

#include <stdatomic.h>
#include <stdint.h>

#ifdef __APPLE__ /* has a `union wait`, and tags share one name space */
#include <sys/wait.h>
#define wait heaplapse_wait
#endif

/* Nanoseconds on a clock that never goes back. */
int64_t clock_now(void);

struct cancel {
    atomic_bool requested;
    int pipe[2]; /* pipe[0] is readable once requested */
};

bool cancel_init(struct cancel *cancel, struct error *err);
void cancel_destroy(struct cancel *cancel);
/* Wakes every wait, now and later. Safe in a signal handler, and from any thread. */
void cancel_request(struct cancel *cancel);
/* False for NULL. */
bool cancel_is_requested(const struct cancel *cancel);
/* Fails with ERROR_CANCELLED once requested. For long computations. */
bool cancel_check(const struct cancel *cancel, struct error *err);

struct wait {
    int64_t deadline;            /* on clock_now() */
    const struct cancel *cancel; /* or NULL */
};

static inline struct wait wait_for(int64_t duration, const struct cancel *cancel)
{
    return (struct wait){clock_now() + duration, cancel};
}

/* Waits until `fd` is ready for the poll() `events`, or has hung up. It looks once even when the
 * deadline has passed. Fails with ERROR_TIMEOUT or ERROR_CANCELLED. */
bool wait_until_ready(struct wait wait, int fd, short events, struct error *err);
/* Sleeps until the deadline. Fails only with ERROR_CANCELLED. */
bool wait_out(struct wait wait, struct error *err);
/* Sleeps, or returns false as soon as `wake` is requested. It may be NULL. */
bool nap(int64_t duration, const struct cancel *wake);

/* A pipe that child processes do not inherit. */
bool pipe_open(int ends[2], struct error *err);
