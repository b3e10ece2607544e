/* A whole recording: from the pre-flight checks to a finished trace file and its verdict.
 *
 * It blocks its caller, who may be any thread, and runs on threads of its own. The observer is
 * called on the caller's thread alone, and may take as long as it likes: nothing waits for it. */
#pragma once

#include "adb/device.h"
#include "record/core/options.h"

/* Refuses, with ERROR_USAGE, what contradicts itself or the route. It does no I/O. */
bool recording_options_check(const struct recording_options *options, const struct route *route,
                             struct error *err);

/* Destroy the result's verdict whatever this returns. */
bool recording_run(struct device *device, const struct recording_options *options,
                   const struct recording_observer *observer,
                   const struct recording_control *control, struct recording_result *result,
                   struct error *err);
