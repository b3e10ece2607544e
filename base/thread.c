#include "base/thread.h"

#include <errno.h>
#include <signal.h>

static void *thread_main(void *argument)
{
    struct thread *thread = argument;
    thread->run(thread);
    return NULL;
}

bool thread_start(struct thread *thread, void (*run)(struct thread *thread), struct error *err)
{
    if (!cancel_init(&thread->stop, err))
        return false;
    thread->run = run;

    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    int code = pthread_create(&thread->id, NULL, thread_main, thread);
    pthread_sigmask(SIG_SETMASK, &before, NULL);

    thread->running = code == 0;
    if (thread->running)
        return true;
    cancel_destroy(&thread->stop);
    errno = code;
    return error_set_errno(err, ERROR_MEMORY, "cannot start a thread");
}

void thread_stop(struct thread *thread)
{
    if (!thread->running)
        return;
    cancel_request(&thread->stop);
    pthread_join(thread->id, NULL);
    cancel_destroy(&thread->stop);
    thread->running = false;
}
