/* A pair of bulk endpoints as a stream. */
#pragma once

#include "base/stream.h"

#include <libusb.h>

struct usb_interface {
    int number;
    uint8_t in, out; /* endpoint addresses */
    size_t in_packet_size, out_packet_size;
};

/* Takes over the context, and the handle with its claimed interface, also on failure. */
struct stream *usb_bulk_open(libusb_context *context, libusb_device_handle *handle,
                             const struct usb_interface *interface, struct wait wait,
                             struct error *err);

/* Sets `err` from one of libusb's error codes, after `what`. Returns false. */
bool usb_fail(int code, const char *what, struct error *err);
