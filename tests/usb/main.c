/* A USB bus for the real libusb, with Android devices on it. tests/e2e/usb.py drives it.
 *
 *     usb-bus [SERIAL PORT PACKET_SIZE TRAIT]...
 *
 * Each device relays to the adbd at its TCP port. A trait is "plain", "busy", "stale" (half a
 * message is waiting), "halted" (an earlier host's link has stalled), or "fastboot" (it has no adb
 * interface). This prints the folder for UMOCKDEV_DIR, then what the gadgets report, and ends when
 * its input does. */
#include "usbfs.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { DEVICE_LIMIT = 8, WORDS_PER_DEVICE = 4 };

/* In hex: the device, its configuration, an MTP interface, and ours. */
static char *descriptors_make(size_t packet_size, bool has_adb)
{
    bool super_speed = packet_size == 1024;
    const char *companion = super_speed ? "063000000000" : "";
    g_autofree char *size = g_strdup_printf("%02zX%02zX", packet_size & 0xff, packet_size >> 8);
    g_autofree char *interfaces =
        g_strdup_printf("090400000206010100"
                        "07058102%s00%s07050102%s00%s"
                        "0904%02X0002FF42%02X00"
                        "0705%02X02%s00%s0705%02X02%s00%s",
                        size, companion, size, companion, ADB_INTERFACE, has_adb ? 1 : 3, ADB_OUT,
                        size, companion, ADB_IN, size, companion);
    return g_strdup_printf("120100%s00000040D118E24E00010102%02X01"
                           "0902%02zX0002010080FA%s",
                           super_speed ? "03" : "02", SERIAL_STRING, 9 + strlen(interfaces) / 2,
                           interfaces);
}

static void device_add(UMockdevTestbed *bed, struct usb_device *device, int port, char **words)
{
    size_t packet_size = strtoul(words[2], NULL, 10);
    gadget_init(&device->gadget, (int)strtol(words[1], NULL, 10), packet_size);
    device->serial = words[0];
    device->busy = strcmp(words[3], "busy") == 0;
    device->halted = device->gadget.adbd_has_read = strcmp(words[3], "halted") == 0;
    if (strcmp(words[3], "stale") == 0)
        device->stale = g_strnfill(3 * packet_size, 'x');

    g_autofree char *descriptors = descriptors_make(packet_size, strcmp(words[3], "fastboot") != 0);
    g_autofree char *node = g_strdup_printf("/dev/bus/usb/001/%03d", port + 1);
    g_autofree char *record = g_strdup_printf(
        "P: /devices/usb1/1-%d\nN: %s=%s\n"
        "E: SUBSYSTEM=usb\nE: DEVTYPE=usb_device\nE: DEVNAME=%s\n"
        "A: busnum=1\\n\nA: devnum=%d\\n\nA: bConfigurationValue=1\\n\nA: speed=480\\n\n"
        "A: serial=%s\\n\nH: descriptors=%s\n",
        port, node + strlen("/dev/"), descriptors, node, port + 1, device->serial, descriptors);

    GError *error = NULL;
    g_autoptr(UMockdevIoctlBase) handler = umockdev_ioctl_base_new();
    g_signal_connect(handler, "handle-ioctl", G_CALLBACK(usbfs_handle), device);
    if (!umockdev_testbed_add_from_string(bed, record, &error) ||
        !umockdev_testbed_attach_ioctl(bed, node, handler, &error))
        g_error("%s", error->message);
}

int main(int argc, char **argv)
{
    static struct usb_device devices[DEVICE_LIMIT];
    UMockdevTestbed *bed = umockdev_testbed_new();
    for (int i = 0; i < MIN((argc - 1) / WORDS_PER_DEVICE, DEVICE_LIMIT); i++)
        device_add(bed, &devices[i], i + 1, argv + 1 + i * WORDS_PER_DEVICE);
    printf("%s\n", umockdev_testbed_get_root_dir(bed));
    fflush(stdout);
    while (getchar() != EOF)
        continue;
    _exit(0); /* the folder is under the test's TMPDIR, and goes with it */
}
