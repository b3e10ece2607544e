/* One HPROF dump of a debuggable app, through `am dumpheap`. Android stops the app while it writes
 * the file, never gives up on an app that has died, and reports no failed write. */
#pragma once

#include "adb/device.h"
#include "base/buf.h"

struct hprof_request {
    const char *name; /* of the process; or NULL, for `pid` */
    int64_t pid;
    bool has_bitmaps;
    int64_t timeout; /* for the app to write the file */
    const struct cancel *cancel;
};

struct hprof_result {
    int32_t pid;
    char name[256];
    int64_t size;
    struct error leftover; /* set if the device's copy could not be removed */
};

/* Appends the file to `out`. It fails unless all of it came. */
bool hprof_dump_take(struct device *device, const struct hprof_request *request, struct buf *out,
                     struct hprof_result *result, struct error *err);
