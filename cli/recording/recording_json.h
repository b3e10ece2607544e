/* A recording's course as JSON objects, each with a "type". docs/unattended.md lists the fields.
 * Each function returns a new reference, or NULL when memory runs out. */
#pragma once

#include "cli/recording/recording_job.h"

json_t *json_of_recording_event(const struct recording_event *event);
json_t *json_of_recording_progress(const struct recording_progress *progress);
/* A cause and a remedy; JSON null if none is set. */
json_t *json_of_failure(const struct error *failure);
/* `code` is what the program will exit with. `failure` may be unset. */
json_t *json_of_recording_outcome(const struct recording_outcome *outcome, enum exit_code code,
                                  const struct error *failure);
