/* Wakes one thread from a wait that also has a deadline and a cancel object, which a condition
 * variable cannot do. A ring is remembered until the next wait, so check, then wait, in a loop. */
#pragma once

#include "base/wait.h"

struct bell {
    int pipe[2];
};

/* Destroy it after a failure too. */
bool bell_init(struct bell *bell, struct error *err);
void bell_destroy(struct bell *bell);
/* Never blocks. */
void bell_ring(struct bell *bell);
bool bell_wait(struct bell *bell, struct wait wait, struct error *err);
