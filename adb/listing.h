/* Lists of devices: reading adb's descriptions of them, and choosing one as adb does. No I/O. */
#pragma once

#include "adb/backend.h"

#define NO_SERIAL "(no serial number)"

/* Copies as much of `text` as fits into the array `field`. */
#define FIELD_SET(field, text) field_set(field, sizeof(field), text)
void field_set(char *field, size_t capacity, struct bytes text);

/* Appends the devices of an answer to "host:devices-l". Only memory can fail it. */
bool listing_parse(struct bytes text, device_vec *devices, struct error *err);
/* Takes the state, the names and the features from the payload of adbd's CNXN. */
void banner_parse(struct bytes banner, struct connection *connection);

/* Whether a selector goes by what only a banner tells, as "model:Pixel_8" does. */
bool selector_needs_banner(const char *selector);
/* The one device that the route's serial selects, in any state. From then on the route's serial
 * is the surest name for that device. */
const struct device_info *listing_choose(const device_vec *devices, struct route *route,
                                         struct error *err);
