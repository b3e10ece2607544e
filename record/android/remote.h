/* Recordings that the device's own perfetto command writes to a file there. They need no link, and
 * the command stays traced's consumer, so the final dump is kept whoever ends them. */
#pragma once

#include "adb/device.h"
#include "base/buf.h"

struct remote {
    char name[64]; /* "heaplapse-" and more; safe in a shell command */
    int64_t size;
    int32_t pid; /* of the command while it records; otherwise 0 */
    bool was_interrupted;
};

typedef VEC(struct remote) remote_vec;

/* Appends those on the device, oldest first. */
bool remote_list(struct device *device, const struct cancel *cancel, remote_vec *remotes,
                 struct error *err);
/* Brings `size` and `pid` up to date. A file that has gone is ERROR_DEVICE. */
bool remote_refresh(struct remote *remote, struct device *device, const struct cancel *cancel,
                    struct error *err);

/* `wall` is the device's time, which goes into the name. `handover` is kept beside the file. */
bool remote_start(struct remote *remote, struct device *device, int64_t wall, struct bytes config,
                  struct bytes handover, const struct cancel *cancel, struct error *err);
bool remote_read_handover(const struct remote *remote, struct device *device,
                          const struct cancel *cancel, struct buf *handover, struct error *err);
/* Asks it to stop in order, unless that has been done. */
bool remote_interrupt(struct remote *remote, struct device *device, struct wait wait,
                      struct error *err);
/* The same, and waits up to `patience` until the file is complete. */
bool remote_stop(struct remote *remote, struct device *device, int64_t patience,
                 const struct cancel *cancel, struct error *err);

/* Hands the file over in pieces; `take` removes what it has used from the front of `data`. Fails
 * unless all that came has the checksum that the device computes. `left` is what was never used. */
bool remote_pull(const struct remote *remote, struct device *device,
                 bool (*take)(void *context, struct buf *data, struct error *err), void *context,
                 size_t *left, const struct cancel *cancel, struct error *err);
bool remote_delete(const struct remote *remote, struct device *device, const struct cancel *cancel,
                   struct error *err);
