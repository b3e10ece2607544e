/* Android devices on USB, through libusb. */
#pragma once

#include "adb/device.h"

/* Appends every device with an adb interface. It claims none. A state is "no permissions",
 * "offline" if the device does not answer, or else "unknown", for a handshake to settle. */
bool usb_scan(device_vec *devices, struct error *err);

/* Claims the adb interface of the device at `info->usb`. If another program holds it, that is
 * ERROR_BUSY; if we may not open it, ERROR_DENIED.
 *
 * Each write is one transfer. So is a read, and it must not ask for more than the device is about
 * to send. One thread may read while another writes. */
struct stream *usb_claim(const struct device_info *info, struct wait wait, struct error *err);
