/* The last word on a config before it is sent. traced and the profilers accept most mistakes, and
 * then crash, crash the app, or record nothing and say so only in logcat. */
#pragma once

#include "tracecfg/tracecfg.h"

/* Whether messages name our flags or the config's fields. */
enum author { AUTHOR_FLAGS, AUTHOR_USER };

/* Unpacks and summarizes `config->bytes`, in place of what it held before. */
bool tracecfg_refresh(struct tracecfg *config, struct error *err);

/* Refuses, or adds notes. The config must be fresh. */
bool tracecfg_check(struct tracecfg *config, enum author author,
                    const struct tracecfg_device *device, struct error *err);
