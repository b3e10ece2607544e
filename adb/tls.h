/* TLS 1.3 to adbd, for wireless debugging. We show a certificate of an adb key, which the device
 * must know from `adb pair`. Its own is self-signed and new at each start, so, as adb does, we
 * take it unchecked: the link is private, but the device is not authenticated. */
#pragma once

#include "adb/key.h"

/* Takes the socket over, and closes it on failure. `keys` must not be empty. One thread may read
 * the result while another writes it. If the device does not know the key, the first read fails
 * with ERROR_DENIED. */
struct stream *tls_start(struct stream *socket, const key_vec *keys, struct wait wait,
                         struct error *err);
