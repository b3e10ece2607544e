/* A bulk transfer ends when it is full, or at a packet that is short. Hence two rules:
 *
 * Out: a transfer that fills its last packet is followed by an empty one, or adbd waits for more.
 * In: adbd sends no such empty packet. So we ask for what is due, rounded up to whole packets: any
 * less could overflow, and any more would hang, or swallow the next header. */
#include "adb/usb_bulk.h"

#include "base/buf.h"
#include "base/mem.h"
#include "base/units.h"

#include <ctype.h>

/* libusb cannot watch a cancel object, so we look at it this often. */
#define POLL_MICROSECONDS 50000
/* What the device had queued comes at once, so this much silence means that there is no more. */
#define STALE_INPUT_TIMEOUT (20 * MILLISECOND)

enum { TRANSFER_LIMIT = 1 << 20 };

struct usb_bulk {
    struct stream stream;
    libusb_context *context;
    libusb_device_handle *handle;
    struct usb_interface interface;
    struct buf received;
    struct bytes unread; /* the end of `received` */
};

static struct usb_bulk *self_of(struct stream *stream)
{
    return CONTAINER_OF(stream, struct usb_bulk, stream);
}

bool usb_fail(int code, const char *what, struct error *err)
{
    if (code == LIBUSB_ERROR_NO_MEM)
        return error_out_of_memory(err);
    if (code == LIBUSB_ERROR_NO_DEVICE)
        return error_set(err, ERROR_GONE, "%s: the device was unplugged", what);
    const char *reason = libusb_strerror(code);
    enum error_kind kind = code == LIBUSB_ERROR_BUSY     ? ERROR_BUSY
                           : code == LIBUSB_ERROR_ACCESS ? ERROR_DENIED
                                                         : ERROR_GONE;
    return error_set(err, kind, "%s: %c%s", what, tolower((unsigned char)reason[0]), reason + 1);
}

struct completion {
    int flag; /* for libusb, which looks at it under its own lock */
    atomic_bool done;
};

/* Runs on whichever of the two threads is handling libusb's events. */
static void LIBUSB_CALL on_completion(struct libusb_transfer *transfer)
{
    struct completion *completion = transfer->user_data;
    completion->flag = 1;
    completion->done = true;
}

/* The buffer is libusb's until the transfer completes, so even a cancelled one is waited for. */
static void transfer_await(struct usb_bulk *self, struct libusb_transfer *transfer,
                           struct wait wait)
{
    struct completion *completion = transfer->user_data;
    for (bool cancelled = false; !completion->done;) {
        int64_t left = cancelled ? SECOND : wait.deadline - clock_now();
        struct timeval timeout = {0, (int)MAX_OF(0, MIN_OF(left / 1000, POLL_MICROSECONDS))};
        libusb_handle_events_timeout_completed(self->context, &timeout, &completion->flag);
        if (!completion->done && !cancelled && (left <= 0 || cancel_is_requested(wait.cancel))) {
            libusb_cancel_transfer(transfer);
            cancelled = true;
        }
    }
}

static bool transfer_check(enum libusb_transfer_status status, struct wait wait, struct error *err)
{
    switch (status) {
    case LIBUSB_TRANSFER_COMPLETED:
        return true;
    case LIBUSB_TRANSFER_CANCELLED:
        return cancel_check(wait.cancel, err) && error_set(err, ERROR_TIMEOUT, "no answer in time");
    case LIBUSB_TRANSFER_NO_DEVICE:
        return usb_fail(LIBUSB_ERROR_NO_DEVICE, "USB failed", err);
    case LIBUSB_TRANSFER_OVERFLOW:
        return usb_fail(LIBUSB_ERROR_OVERFLOW, "USB failed", err);
    case LIBUSB_TRANSFER_STALL:
        return usb_fail(LIBUSB_ERROR_PIPE, "USB failed", err);
    default:
        return usb_fail(LIBUSB_ERROR_IO, "USB failed", err);
    }
}

/* `*size` is what to move, and then what has moved, also after a failure. */
static bool transfer_run(struct usb_bulk *self, uint8_t endpoint, void *data, size_t *size,
                         struct wait wait, struct error *err)
{
    struct completion completion = {0};
    int length = (int)*size;
    *size = 0;
    struct libusb_transfer *transfer = libusb_alloc_transfer(0);
    if (!transfer)
        return error_out_of_memory(err);
    libusb_fill_bulk_transfer(transfer, self->handle, endpoint, data, length, on_completion,
                              &completion, 0);
    int code = libusb_submit_transfer(transfer);
    bool ok = code == 0 || usb_fail(code, "USB failed", err);
    if (ok) {
        transfer_await(self, transfer, wait);
        *size = (size_t)transfer->actual_length;
        /* Only now: adbd resets the link at a clear-halt, unless it has read nothing yet. */
        if (transfer->status == LIBUSB_TRANSFER_STALL)
            libusb_clear_halt(self->handle, endpoint);
        ok = transfer_check(transfer->status, wait, err);
    }
    libusb_free_transfer(transfer);
    return ok;
}

static bool receive(struct usb_bulk *self, size_t due, struct wait wait, struct error *err)
{
    size_t packet = self->interface.in_packet_size;
    size_t size = (MIN_OF(due, TRANSFER_LIMIT) + packet - 1) / packet * packet;
    char *room = buf_reserve(&self->received, size);
    if (!cancel_check(wait.cancel, err) || !buf_check(&self->received, err))
        return false;
    struct error failure = {0};
    bool ok = transfer_run(self, self->interface.in, room, &size, wait, &failure);
    self->unread = bytes_of(room, size);
    bool interrupted = failure.kind == ERROR_TIMEOUT || failure.kind == ERROR_CANCELLED;
    return ok || (interrupted && size > 0) || error_copy(err, &failure);
}

static ssize_t usb_read(struct stream *stream, void *data, size_t size, struct wait wait,
                        struct error *err)
{
    struct usb_bulk *self = self_of(stream);
    while (!self->unread.size)
        if (!receive(self, size, wait, err))
            return -1;
    size = MIN_OF(size, self->unread.size);
    memcpy(data, self->unread.data, size);
    self->unread = bytes_after(self->unread, size);
    return (ssize_t)size;
}

static bool usb_write(struct stream *stream, struct bytes bytes, struct wait wait,
                      struct error *err)
{
    struct usb_bulk *self = self_of(stream);
    size_t size = bytes.size, nothing = 0;
    void *data = (void *)bytes.data; /* libusb only reads it */
    return transfer_run(self, self->interface.out, data, &size, wait, err) &&
           (bytes.size % self->interface.out_packet_size != 0 ||
            transfer_run(self, self->interface.out, data, &nothing, wait, err));
}

static void handle_release(libusb_context *context, libusb_device_handle *handle, int interface)
{
    libusb_release_interface(handle, interface);
    libusb_close(handle);
    libusb_exit(context);
}

static void usb_close(struct stream *stream)
{
    struct usb_bulk *self = self_of(stream);
    handle_release(self->context, self->handle, self->interface.number);
    buf_destroy(&self->received);
    free(self);
}

/* The last owner may have left anything unread: half a message, or a token that we must not sign.
 * If the link has failed, the handshake finds that out. */
static void discard_stale_input(struct usb_bulk *self, struct wait wait)
{
    struct error ignored = {0};
    while (clock_now() < wait.deadline &&
           receive(self, TRANSFER_LIMIT, wait_for(STALE_INPUT_TIMEOUT, wait.cancel), &ignored))
        continue;
    self->unread.size = 0;
}

struct stream *usb_bulk_open(libusb_context *context, libusb_device_handle *handle,
                             const struct usb_interface *interface, struct wait wait,
                             struct error *err)
{
    static const struct stream_ops ops = {usb_read, usb_write, usb_close};
    struct usb_bulk *self = mem_new(1, sizeof *self, err);
    if (!self) {
        handle_release(context, handle, interface->number);
        return NULL;
    }
    *self = (struct usb_bulk){{&ops}, context, handle, *interface};
    discard_stale_input(self, wait);
    return &self->stream;
}
