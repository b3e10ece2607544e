/* `doctor --self-test`: a short recording, and a text file that tells how it went.
 *
 *     self_test_init(&test, &route);           before the device is opened on that route
 *     ... the checks ...
 *     self_test_record(&test, ...);            if they have passed
 *     self_test_write(&test, ...);             whatever has failed
 *     self_test_destroy(&test); */
#pragma once

#include "record/preflight/preflight.h"
#include "record/recording.h"

#include <pthread.h>

struct self_test {
    struct route route;
    int64_t start;
    pthread_mutex_t lock; /* commands run on several threads */
    VEC(struct log_entry) log;
    device_vec devices; /* whose serials must not be shown */
    struct error failure;
};

/* Changes the route, so that each command that is run by it comes to the log. */
void self_test_init(struct self_test *test, struct route *route);
void self_test_destroy(struct self_test *test);

/* `device` is NULL if it could not be opened: the error may then name any that is attached. */
void self_test_note_device(struct self_test *test, const struct device *device);
/* Records into a temporary folder, and adds a check for each step. */
void self_test_record(struct self_test *test, struct device *device,
                      const struct recording_options *options,
                      const struct recording_control *control, struct preflight *preflight);
/* Appends the file's text. `steps` are the checks, as they were printed. */
bool self_test_write(struct self_test *test, const struct tracecfg_options *options,
                     const struct preflight *preflight, struct bytes steps, struct buf *out,
                     struct error *err);
