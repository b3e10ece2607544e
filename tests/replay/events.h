/* What the device has seen and done, for tests to read. */
#pragma once

#include "base/json.h"

/* `format` and what follows make an object, as for json_pack(). */
void event_add(const char *kind, const char *format, ...);
/* The client did something that a real phone would punish. */
void event_add_violation(const char *format, ...) PRINTF_LIKE(1);
/* A new array. A NULL kind means all. */
json_t *events_list(const char *kind);
void events_destroy(void);

json_t *json_of_hex(struct bytes bytes);
