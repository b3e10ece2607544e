/* Tells the Java dumps of the recording's targets and time, and the verdict what they lacked. */
#pragma once

#include "record/core/recorder.h"

/* `on_device` may be NULL. */
void java_source_init(struct recorder *recorder, bool in_main_session,
                      const struct java_on_device *on_device);
/* The targets that ran at the pre-flight checks, and still do. Free the list. */
process_vec java_source_first_targets(struct recorder *recorder);
bool java_source_start(struct recorder *recorder);
/* Dumps every target that runs, and returns how many dumps came whole. */
int64_t java_source_take(struct recorder *recorder, bool is_last, struct error *failure);
/* Takes the final dump, if there is to be one. `failure` is why it is missing. */
void java_source_take_final(struct recorder *recorder, struct error *failure);
/* Stops the dumps for good, and reports what they lost. */
void java_source_finish(struct recorder *recorder);
