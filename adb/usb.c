/* Finding adb interfaces, and claiming one. Each scan and each claim has a libusb context of its
 * own, so none of them shares any state, and each sees the bus as it is now. */
#include "adb/usb.h"

#include "adb/listing.h"
#include "adb/usb_bulk.h"
#include "base/file.h"
#include "base/text.h"

#include <stdio.h>

struct bus {
    libusb_context *context;
    libusb_device **devices; /* ends with NULL */
};

static bool bus_open(struct bus *bus, struct error *err)
{
    *bus = (struct bus){0};
    int code = libusb_init(&bus->context);
    if (code != 0) {
        bus->context = NULL;
        usb_fail(code, "cannot use USB on this machine", err);
        return error_advise(err, "In a container, pass /dev/bus/usb in. Or reach the device "
                                 "through an adb server, or with --via tcp:HOST:PORT.");
    }
    ssize_t count = libusb_get_device_list(bus->context, &bus->devices);
    return count >= 0 || usb_fail((int)count, "cannot list USB devices", err);
}

static void bus_close(struct bus *bus)
{
    libusb_free_device_list(bus->devices, true);
    if (bus->context)
        libusb_exit(bus->context);
}

static bool interface_parse(const struct libusb_interface_descriptor *from,
                            struct usb_interface *to)
{
    enum { DIAGNOSTIC_CLASS = 0xdc, PACKET_SIZE_MASK = 0x7ff };
    bool is_adb =
        (from->bInterfaceClass == LIBUSB_CLASS_VENDOR_SPEC && from->bInterfaceSubClass == 0x42) ||
        (from->bInterfaceClass == DIAGNOSTIC_CLASS && from->bInterfaceSubClass == 0x02);
    *to = (struct usb_interface){.number = from->bInterfaceNumber};
    for (int i = 0; is_adb && from->bInterfaceProtocol == 1 && i < from->bNumEndpoints; i++) {
        const struct libusb_endpoint_descriptor *endpoint = &from->endpoint[i];
        if ((endpoint->bmAttributes & LIBUSB_TRANSFER_TYPE_MASK) != LIBUSB_TRANSFER_TYPE_BULK)
            continue;
        bool in = endpoint->bEndpointAddress & LIBUSB_ENDPOINT_IN;
        *(in ? &to->in : &to->out) = endpoint->bEndpointAddress;
        *(in ? &to->in_packet_size : &to->out_packet_size) =
            endpoint->wMaxPacketSize & PACKET_SIZE_MASK;
    }
    return to->in_packet_size && to->out_packet_size;
}

static bool interface_find(libusb_device *device, struct usb_interface *interface)
{
    struct libusb_config_descriptor *config;
    if (libusb_get_active_config_descriptor(device, &config) != 0)
        return false;
    bool found = false;
    for (int i = 0; !found && i < config->bNumInterfaces; i++)
        found = config->interface[i].num_altsetting > 0 &&
                interface_parse(config->interface[i].altsetting, interface);
    libusb_free_config_descriptor(config);
    return found;
}

/* As Linux and adb name it: "1-2.3". */
static void port_describe(libusb_device *device, struct device_info *info)
{
    uint8_t ports[7];
    int count = libusb_get_port_numbers(device, ports, sizeof ports);
    int used = snprintf(info->usb, sizeof info->usb, "%d", libusb_get_bus_number(device));
    for (int i = 0; i < count; i++)
        used += snprintf(info->usb + used, sizeof info->usb - (size_t)used, "%c%d", i ? '.' : '-',
                         ports[i]);
}

/* Linux tells anyone the serial, even of a device that they may not open. */
static void serial_look_up(struct device_info *info)
{
    char path[128];
    struct buf text = {0};
    struct error ignored = {0};
    snprintf(path, sizeof path, "/sys/bus/usb/devices/%s/serial", info->usb);
    if (file_load(path, KIB, &text, &ignored))
        FIELD_SET(info->serial, text_trim(buf_bytes(&text)));
    buf_destroy(&text);
}

static void device_describe(libusb_device *device, struct device_info *info)
{
    port_describe(device, info);
    libusb_device_handle *handle = NULL;
    int code = libusb_open(device, &handle);
    FIELD_SET(info->state, bytes_of_text(code == 0                     ? "unknown"
                                         : code == LIBUSB_ERROR_ACCESS ? "no permissions"
                                                                       : "offline"));
    struct libusb_device_descriptor descriptor;
    if (code == 0 && libusb_get_device_descriptor(device, &descriptor) == 0 &&
        descriptor.iSerialNumber)
        libusb_get_string_descriptor_ascii(handle, descriptor.iSerialNumber,
                                           (uint8_t *)info->serial, sizeof info->serial - 1);
    libusb_close(handle);
    if (!info->serial[0])
        serial_look_up(info);
    if (!info->serial[0])
        FIELD_SET(info->serial, bytes_of_text(NO_SERIAL));
}

bool usb_scan(device_vec *devices, struct error *err)
{
    struct bus bus;
    bool ok = bus_open(&bus, err);
    for (size_t i = 0; ok && bus.devices[i]; i++) {
        struct usb_interface interface;
        struct device_info info = {0};
        if (interface_find(bus.devices[i], &interface)) {
            device_describe(bus.devices[i], &info);
            ok = vec_push(devices, info, err);
        }
    }
    bus_close(&bus);
    return ok;
}

static libusb_device *bus_find(const struct bus *bus, const char *port,
                               struct usb_interface *interface)
{
    for (size_t i = 0; bus->devices[i]; i++) {
        struct device_info info;
        port_describe(bus->devices[i], &info);
        if (strcmp(info.usb, port) == 0 && interface_find(bus->devices[i], interface))
            return bus->devices[i];
    }
    return NULL;
}

static int interface_claim(libusb_device *device, int number, libusb_device_handle **handle)
{
    int code = device ? libusb_open(device, handle) : LIBUSB_ERROR_NO_DEVICE;
    if (code != 0)
        return code;
    code = libusb_claim_interface(*handle, number);
    if (code != 0)
        libusb_close(*handle);
    /* We could open it, so this is how macOS says that someone else has the interface. */
    return code == LIBUSB_ERROR_ACCESS ? LIBUSB_ERROR_BUSY : code;
}

struct stream *usb_claim(const struct device_info *info, struct wait wait, struct error *err)
{
    struct bus bus;
    if (bus_open(&bus, err)) {
        struct usb_interface interface = {0};
        libusb_device_handle *handle = NULL;
        libusb_device *device = bus_find(&bus, info->usb, &interface);
        int code = interface_claim(device, interface.number, &handle);
        if (code == 0) {
            libusb_free_device_list(bus.devices, true);
            return usb_bulk_open(bus.context, handle, &interface, wait, err);
        }
        usb_fail(code, "cannot open the USB device", err);
    }
    bus_close(&bus);
    return NULL;
}
