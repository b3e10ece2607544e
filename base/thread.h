/* A background thread that can be told to stop, and that leaves signals to the others. A zeroed
 * one is not running. */
#pragma once

#include "base/wait.h"

#include <pthread.h>

struct thread {
    void (*run)(struct thread *thread);
    pthread_t id;
    struct cancel stop;
    bool running;
};

bool thread_start(struct thread *thread, void (*run)(struct thread *thread), struct error *err);
/* Triggers `stop` and joins it, if it is running. It may then be started again. */
void thread_stop(struct thread *thread);

/* For the thread itself: a wait that only thread_stop() ends. */
static inline struct wait thread_lifetime(const struct thread *thread)
{
    return (struct wait){INT64_MAX, &thread->stop};
}
