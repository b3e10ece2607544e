/* umockdev calls this on one thread. Its device nodes always poll as ready, so libusb keeps asking
 * for finished requests, and that is when the gadget gets to move. */
#include "usbfs.h"

#include <errno.h>
#include <linux/usbdevice_fs.h>
#include <sys/ioctl.h>

/* A URB, mirrored from the client's memory. */
struct request {
    UMockdevIoctlData *urb, *buffer;
    size_t filled;
};

/* An open device node. */
struct handle {
    GQueue reading, finished;
};

static struct usbdevfs_urb *urb_of(const struct request *request)
{
    return (void *)request->urb->data;
}

static void request_free(void *pointer)
{
    struct request *request = pointer;
    g_clear_object(&request->urb);
    g_clear_object(&request->buffer);
    g_free(request);
}

static void handle_free(void *pointer)
{
    struct handle *handle = pointer;
    g_queue_clear_full(&handle->reading, request_free);
    g_queue_clear_full(&handle->finished, request_free);
    g_free(handle);
}

static struct handle *handle_of(UMockdevIoctlClient *client)
{
    if (!g_object_get_data(G_OBJECT(client), "handle"))
        g_object_set_data_full(G_OBJECT(client), "handle", g_new0(struct handle, 1), handle_free);
    return g_object_get_data(G_OBJECT(client), "handle");
}

static UMockdevIoctlData *argument_of(UMockdevIoctlClient *client, size_t size)
{
    return umockdev_ioctl_data_resolve(umockdev_ioctl_client_get_arg(client), 0, size, NULL);
}

static void request_finish(struct handle *handle, struct request *request, int code)
{
    urb_of(request)->status = -code;
    urb_of(request)->actual_length = (int)request->filled;
    g_queue_push_tail(&handle->finished, request);
}

/* Knows only GET_DESCRIPTOR for strings. */
static int control_answer(const struct usb_device *device, struct request *request)
{
    enum { SETUP_SIZE = 8, GET_DESCRIPTOR = 6, STRING = 3 };
    const uint8_t *setup = request->buffer->data;
    if (setup[1] != GET_DESCRIPTOR || setup[3] != STRING)
        return EPIPE;
    uint8_t string[256] = {4, STRING, 0x09, 0x04}; /* string 0 lists the languages */
    if (setup[2] == SERIAL_STRING) {
        string[0] = 2;
        for (const char *c = device->serial; *c; c++) {
            string[string[0]++] = (uint8_t)*c;
            string[string[0]++] = 0;
        }
    }
    request->filled = MIN(string[0], (size_t)request->buffer->data_len - SETUP_SIZE);
    memcpy(request->buffer->data + SETUP_SIZE, string, request->filled);
    return 0;
}

static int submit(struct usb_device *device, UMockdevIoctlClient *client)
{
    struct request *request = g_new0(struct request, 1);
    request->urb = argument_of(client, sizeof(struct usbdevfs_urb));
    const struct usbdevfs_urb *urb = request->urb ? urb_of(request) : NULL;
    size_t size = urb ? (size_t)urb->buffer_length : 0;
    if (size)
        request->buffer = umockdev_ioctl_data_resolve(
            request->urb, offsetof(struct usbdevfs_urb, buffer), size, NULL);

    int code = 0;
    if (!urb || (size && !request->buffer)) {
        code = EFAULT; /* the client was killed */
    } else if (urb->type == USBDEVFS_URB_TYPE_CONTROL && size) {
        request_finish(handle_of(client), request, control_answer(device, request));
    } else if (client != device->owner || device->gadget.socket < 0) {
        code = ENODEV;
    } else if (urb->endpoint == ADB_IN && size) {
        g_queue_push_tail(&handle_of(client)->reading, request);
    } else if (urb->endpoint == ADB_OUT && device->halted) {
        request_finish(handle_of(client), request, EPIPE);
    } else if (urb->endpoint == ADB_OUT) {
        gadget_out(&device->gadget, size ? request->buffer->data : NULL, size);
        request->filled = size;
        request_finish(handle_of(client), request, 0);
    } else {
        code = ENOENT;
    }
    if (code)
        request_free(request);
    return code;
}

static void advance(struct gadget *gadget, struct handle *handle)
{
    struct request *request = g_queue_peek_head(&handle->reading);
    if (!request)
        return;
    if (!gadget->transfers.length)
        gadget_relay(gadget, !handle->finished.length);
    int code = gadget->socket < 0 ? ESHUTDOWN
                                  : gadget_in(gadget, request->buffer->data,
                                              (size_t)request->buffer->data_len, &request->filled);
    if (code != EINPROGRESS)
        request_finish(handle, g_queue_pop_head(&handle->reading), code);
}

static int reap(struct usb_device *device, UMockdevIoctlClient *client)
{
    advance(&device->gadget, handle_of(client));
    struct request *request = g_queue_pop_head(&handle_of(client)->finished);
    if (!request)
        return EAGAIN;
    g_autoptr(UMockdevIoctlData) result = argument_of(client, sizeof(void *));
    if (result) {
        memcpy(result->data, &request->urb->client_addr, sizeof(void *));
        umockdev_ioctl_data_set_ptr(result, 0, request->urb);
    }
    request_free(request);
    return 0;
}

static int discard(struct usb_device *device, UMockdevIoctlClient *client)
{
    struct handle *handle = handle_of(client);
    advance(&device->gadget, handle); /* the hardware would not have waited to be asked */
    gulong address;
    memcpy(&address, umockdev_ioctl_client_get_arg(client)->data, sizeof address);
    struct request *request = g_queue_peek_head(&handle->reading);
    if (!request || request->urb->client_addr != address)
        return EINVAL;
    request_finish(handle, g_queue_pop_head(&handle->reading), ENOENT);
    return 0;
}

static int claim(struct usb_device *device, UMockdevIoctlClient *client)
{
    g_autoptr(UMockdevIoctlData) number = argument_of(client, sizeof(unsigned));
    if (!number || number->data[0] != ADB_INTERFACE)
        return ENOENT;
    if (device->busy || (device->owner && umockdev_ioctl_client_get_connected(device->owner)))
        return EBUSY;
    if (!gadget_plug(&device->gadget))
        return ENODEV;
    if (device->stale)
        gadget_offer(&device->gadget, device->stale, strlen(device->stale));
    g_set_object(&device->owner, client);
    return 0;
}

static int clear_halt(struct usb_device *device, UMockdevIoctlClient *client)
{
    g_autoptr(UMockdevIoctlData) endpoint = argument_of(client, sizeof(unsigned));
    if (endpoint && endpoint->data[0] == ADB_OUT) {
        device->halted = false;
        gadget_clear_halt(&device->gadget);
    }
    return 0;
}

static int tell_capabilities(UMockdevIoctlClient *client)
{
    uint32_t flags = USBDEVFS_CAP_ZERO_PACKET | USBDEVFS_CAP_BULK_SCATTER_GATHER |
                     USBDEVFS_CAP_NO_PACKET_SIZE_LIM | USBDEVFS_CAP_REAP_AFTER_DISCONNECT;
    g_autoptr(UMockdevIoctlData) result = argument_of(client, sizeof flags);
    if (result)
        memcpy(result->data, &flags, sizeof flags);
    return 0;
}

static int serve(struct usb_device *device, UMockdevIoctlClient *client)
{
    switch (umockdev_ioctl_client_get_request(client)) {
    case USBDEVFS_GET_CAPABILITIES:
        return tell_capabilities(client);
    case USBDEVFS_CLAIMINTERFACE:
        return claim(device, client);
    case USBDEVFS_RELEASEINTERFACE:
        if (device->owner == client)
            g_clear_object(&device->owner);
        return 0;
    case USBDEVFS_CLEAR_HALT:
        return clear_halt(device, client);
    case USBDEVFS_SUBMITURB:
        return submit(device, client);
    case USBDEVFS_REAPURBNDELAY:
        return reap(device, client);
    case USBDEVFS_DISCARDURB:
        return discard(device, client);
    default:
        return ENOTTY;
    }
}

gboolean usbfs_handle(UMockdevIoctlBase *handler, UMockdevIoctlClient *client,
                      struct usb_device *device)
{
    (void)handler;
    int code = serve(device, client);
    umockdev_ioctl_client_complete(client, code ? -1 : 0, code);
    return TRUE;
}
