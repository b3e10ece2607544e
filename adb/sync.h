/* Files on a device. */
#pragma once

#include "adb/device.h"
#include "base/buf.h"

struct sync_status {
    bool exists;
    uint32_t mode;
    uint64_t size;    /* modulo 4 GiB before Android 8 */
    int64_t modified; /* in seconds since 1970 */
};

/* A missing file is no failure. */
bool sync_stat(struct device *device, const char *path, struct wait wait,
               struct sync_status *status, struct error *err);

/* Appends a file to `out`, which may be that of a `struct out_file`. It takes as long as it needs,
 * but fails when the device is silent for DEVICE_PATIENCE. A file that the device cannot read is
 * ERROR_DEVICE. If `out` fails, this stops with ERROR_OUTPUT. */
bool sync_pull(struct device *device, const char *path, struct buf *out,
               const struct cancel *cancel, struct error *err);
