/* The phone's end of the cable: two bulk endpoints, relayed to an adbd on a TCP port.
 *
 * It works packet by packet, as the hardware does, and prints a line of "violation: ..." for each
 * thing that would break a real link. As on a real phone, adbd's link outlives a host that lets go
 * of the interface. When adbd's port drops the connection, that is the cable being pulled. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

struct gadget {
    int port;
    size_t packet_size;

    int socket;          /* -1 while unplugged */
    GByteArray *relayed; /* from adbd, not yet a whole message */
    GQueue transfers;    /* of GBytes: headers and payloads that wait for the host */
    size_t sent;         /* of the first of those */
    GByteArray *arriving;
    size_t payload_due; /* or 0, if a header is */
    bool host_has_spoken;
    bool adbd_has_read; /* since the link came up, from any host */
    int claims_to_miss; /* while the phone comes back after a reset */
};

void gadget_init(struct gadget *gadget, int port, size_t packet_size);
/* False while adbd takes no connection. */
bool gadget_plug(struct gadget *gadget);
/* Queues a transfer for the host. */
void gadget_offer(struct gadget *gadget, const void *data, size_t size);
/* Takes what adbd has sent, waiting a moment for it if `patient`. */
void gadget_relay(struct gadget *gadget, bool patient);

/* ClearFeature(HALT) cancels adbd's reads. adbd forgives that only before it has read anything;
 * later it resets the link, and the phone is off the bus for a moment. */
void gadget_clear_halt(struct gadget *gadget);

void gadget_out(struct gadget *gadget, const uint8_t *data, size_t size);
/* Adds to a read that has `*filled` bytes. Returns 0 once it is complete, EINPROGRESS before, or
 * EOVERFLOW. */
int gadget_in(struct gadget *gadget, uint8_t *data, size_t size, size_t *filled);
