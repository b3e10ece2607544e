/* Wakes one thread from a wait that also has a deadline and a cancel object, which a condition
 * variable cannot do. It is remembered until the next wait, so check, then wait, in a loop. */
#pragma once

#include "base/wait.h"

struct wakeup {
    int pipe[2];
};

/* Destroy it after a failure too. */
bool wakeup_init(struct wakeup *wakeup, struct error *err);
void wakeup_destroy(struct wakeup *wakeup);
/* Never blocks. */
void wakeup_send(struct wakeup *wakeup);
bool wakeup_wait(struct wakeup *wakeup, struct wait wait, struct error *err);
