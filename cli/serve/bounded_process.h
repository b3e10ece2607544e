/* Runs work that cannot be trusted to end or to spare memory, such as a user's SQL, in a process of
 * its own. A single call of an SQL function can take minutes, and SQLite's limit on memory is one
 * for all connections, so only ending a process bounds both without harm to a recording.
 *
 * A copy of a process that has threads may find any lock taken. So a first copy is made before
 * there are threads, and that makes one for each request. Requests take turns. */
#pragma once

#include "base/buf.h"
#include "base/child.h"

#include <pthread.h>

struct bounded_process {
    /* Runs in the copy. What it leaves in `reply` and `err` comes back. */
    void (*answer)(const struct bounded_process *process, struct bytes request, struct buf *reply,
                   struct error *err);
    int64_t time_limit, memory_limit;

    struct child spawner;
    int requests[2];
    pthread_mutex_t turn;
};

/* Set the first three members, and call it while the program has one thread. The copies see the
 * program's memory as it is now. */
bool bounded_process_start(struct bounded_process *process, struct error *err);
/* Call it after a failed start too. It ends any work that still runs. */
void bounded_process_stop(struct bounded_process *process);

/* Past a limit it fails with ERROR_TIMEOUT or ERROR_USAGE. After a cancel, no call succeeds. */
bool bounded_process_ask(struct bounded_process *process, struct bytes request, struct buf *reply,
                         const struct cancel *cancel, struct error *err);
/* For `answer`: the limits count from here. */
void bounded_process_enforce_limits(const struct bounded_process *process);
