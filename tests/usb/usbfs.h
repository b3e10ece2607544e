/* The kernel's side of a USB device node: the ioctls that libusb makes. */
#pragma once

#include "gadget.h"

#include <umockdev.h>

/* Not the first interface, and with OUT listed first, as on a phone that also offers MTP. */
enum { ADB_INTERFACE = 1, ADB_OUT = 0x03, ADB_IN = 0x84, SERIAL_STRING = 3 };

struct usb_device {
    struct gadget gadget;
    const char *serial;
    bool busy;   /* someone outside the test holds the interface */
    bool halted; /* ADB_OUT stalls until it is cleared */
    char *stale; /* a transfer that its last owner left unread; or NULL */
    UMockdevIoctlClient *owner;
};

gboolean usbfs_handle(UMockdevIoctlBase *handler, UMockdevIoctlClient *client,
                      struct usb_device *device);
