/* What `record` and `collect` ask about dead objects. */
#pragma once

#include "base/json.h"
#include "cli/input/input.h"

/* A `doubts_final_dump` of the recording's options. Its context is a `struct input_options`. */
bool final_dump_is_unconfirmed(const void *context, const char *trace, int64_t offset);

/* Appends the app's leaks as lines, and returns all dead objects as `leaks` has them in JSON. */
json_t *dead_objects_summarize(struct buf *text, sqlite3 *db, struct error *err);
