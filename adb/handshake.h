/* Introducing ourselves to adbd, over TCP or USB. */
#pragma once

#include "adb/backend.h"

/* A link to adbd. One thread may read its stream while another writes it. */
struct link {
    struct stream *stream;
    size_t payload_limit; /* of the messages that we send */
};

enum handshake_mode {
    HANDSHAKE_NO_DIALOG,   /* shows no dialog and makes no key */
    HANDSHAKE_WITH_DIALOG, /* asks the device's user to accept our key, if that is needed */
};

/* Fills in the connection's state, names and features. A device that has not accepted our key is
 * no failure: its state is "unauthorized". TLS replaces the link's stream, and a failure may leave
 * it NULL; the caller closes it either way. */
bool handshake_run(struct link *link, struct connection *connection, enum handshake_mode mode,
                   struct wait wait, struct error *err);
