/* Devices and their processes as JSON, the same on the command line and in the dashboard. Each
 * function returns a new reference, or NULL when memory runs out. */
#pragma once

#include "base/json.h"
#include "record/android/processes.h"

json_t *json_of_devices(const device_vec *devices);
json_t *json_of_process(const struct process *process, enum eligibility eligibility);
