/* A device's roster on standard output, again and again until Ctrl-C. A terminal is redrawn in
 * place; a pipe gets each update after the last. */
#pragma once

#include "record/monitor/monitor.h"

struct watch {
    void (*write)(struct buf *out, const struct roster *roster, const void *context);
    const void *context;
    struct amount interval;
    bool is_for_scripts; /* nothing but what `write` appends, even on a terminal */
};

/* A device that cannot be reached at first is an error; one that goes away later is waited for. */
bool watch_run(const struct watch *watch, const struct route *route, struct error *err);
