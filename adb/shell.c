/* Shell protocol 2 frames a command's input, output, errors and status as packets: an id, a 32-bit
 * size, and data. A device without it offers only bare bytes both ways, with no end to the input,
 * so there the device's own shell is made to do the same job (see plain_run). */
#include "adb/shell.h"

#include "base/text.h"

#include <stdio.h>

enum packet_id { PACKET_INPUT, PACKET_OUTPUT, PACKET_ERRORS, PACKET_EXIT, PACKET_END_INPUT };
enum { HEADER_SIZE = 5, PIECE_SIZE = 32 * 1024 };

struct shell_stream {
    struct stream *service;
    uint8_t header[HEADER_SIZE]; /* of the packet being read */
    size_t header_size;
    uint32_t left; /* of its data */
    bool exited;
    int status;
};

static struct stream *command_start(struct device *device, const char *format, const char *command,
                                    struct wait wait, struct error *err)
{
    char *service = mem_format(err, format, command);
    struct stream *stream = service ? device_open_service(device, service, wait, err) : NULL;
    free(service);
    return stream;
}

/* The command need not read its input, and may be gone already. If the link has gone, the next
 * read tells. */
static bool input_send(struct stream *service, struct bytes bytes, struct wait wait,
                       struct error *err)
{
    struct error failure = {0};
    return stream_write(service, bytes, wait, &failure) || failure.kind == ERROR_GONE ||
           error_copy(err, &failure);
}

static bool packet_send(struct shell_stream *self, enum packet_id id, struct bytes data,
                        struct wait wait, struct error *err)
{
    uint8_t packet[HEADER_SIZE + PIECE_SIZE] = {(uint8_t)id};
    le32_store(packet + 1, (uint32_t)data.size);
    if (data.size)
        memcpy(packet + HEADER_SIZE, data.data, data.size);
    return input_send(self->service, bytes_of(packet, HEADER_SIZE + data.size), wait, err);
}

static ssize_t service_read(struct shell_stream *self, void *data, size_t size, struct wait wait,
                            struct error *err)
{
    ssize_t got = stream_read(self->service, data, size, wait, err);
    if (got == 0)
        error_set(err, ERROR_GONE, "the connection was lost");
    return got ? got : -1;
}

/* Some data of the packet whose id is then in `header[0]`; 0 once the command has exited; or -1.
 * It can be called again after a timeout. */
static ssize_t piece_receive(struct shell_stream *self, uint8_t *data, size_t size,
                             struct wait wait, struct error *err)
{
    while (!self->exited && !self->left) {
        ssize_t got = service_read(self, self->header + self->header_size,
                                   HEADER_SIZE - self->header_size, wait, err);
        if (got < 0)
            return -1;
        self->header_size = (self->header_size + (size_t)got) % HEADER_SIZE;
        if (self->header_size == 0)
            self->left = le32_load(self->header + 1);
    }
    if (self->exited)
        return 0;
    ssize_t got = service_read(self, data, MIN_OF(size, self->left), wait, err);
    if (got < 0)
        return -1;
    self->left -= (uint32_t)got;
    if (self->header[0] != PACKET_EXIT)
        return got;
    self->exited = true;
    self->status = data[0];
    return 0;
}

static bool result_add(struct shell_result *result, struct buf *to, struct bytes piece,
                       struct error *err)
{
    if (result->output.size + result->errors.size + piece.size > SHELL_OUTPUT_LIMIT)
        return error_set(err, ERROR_DEVICE, "it printed more than %s",
                         size_label(SHELL_OUTPUT_LIMIT).text);
    buf_add_bytes(to, piece);
    return buf_check(to, err);
}

/* Until the command exits. */
static bool packets_collect(struct shell_stream *self, struct wait wait,
                            struct shell_result *result, struct error *err)
{
    uint8_t piece[PIECE_SIZE];
    ssize_t got;
    while ((got = piece_receive(self, piece, sizeof piece, wait, err)) > 0) {
        uint8_t id = self->header[0];
        struct buf *to = id == PACKET_OUTPUT ? &result->output : &result->errors;
        if (id <= PACKET_ERRORS && !result_add(result, to, bytes_of(piece, (size_t)got), err))
            return false;
    }
    result->status = self->status;
    return got == 0;
}

/* Output is taken between pieces of input, lest each side wait for the other to read. */
static bool packets_feed(struct shell_stream *self, struct bytes input, struct wait wait,
                         struct shell_result *result, struct error *err)
{
    while (input.size && !self->exited) {
        struct bytes piece = bytes_of(input.data, MIN_OF(input.size, PIECE_SIZE));
        input = bytes_after(input, piece.size);
        if (!packet_send(self, PACKET_INPUT, piece, wait, err))
            return false;
        struct error failure = {0};
        if (!packets_collect(self, wait_for(0, wait.cancel), result, &failure) &&
            failure.kind != ERROR_TIMEOUT)
            return error_copy(err, &failure);
    }
    return self->exited || packet_send(self, PACKET_END_INPUT, bytes_of("", 0), wait, err);
}

static bool framed_run(struct device *device, const char *command, struct bytes input,
                       struct wait wait, struct shell_result *result, struct error *err)
{
    struct shell_stream shell = {.service =
                                     command_start(device, "shell,v2,raw:%s", command, wait, err)};
    bool ok = shell.service && packets_feed(&shell, input, wait, result, err) &&
              packets_collect(&shell, wait, result, err);
    stream_close(shell.service);
    return ok;
}

/* Follows a command's output, and is followed by its status, a colon and its errors. */
#define TRAILER "/heaplapse-exit/"

static bool trailer_split(struct shell_result *result, struct error *err)
{
    struct bytes all = buf_bytes(&result->output);
    for (size_t at = all.size; at-- > 0;) {
        if (!bytes_start_with(bytes_after(all, at), TRAILER))
            continue;
        struct bytes errors = bytes_after(all, at + strlen(TRAILER));
        struct bytes digits = bytes_cut(&errors, ':');
        for (size_t i = 0; i < digits.size; i++)
            result->status = (result->status * 10 + digits.data[i] - '0') & 0xff;
        buf_add_bytes(&result->errors, errors);
        result->output.size = at;
        return buf_check(&result->errors, err);
    }
    return error_set(err, ERROR_GONE, "the connection was lost");
}

static bool plain_collect(struct stream *service, struct wait wait, struct shell_result *result,
                          struct error *err)
{
    uint8_t piece[PIECE_SIZE];
    ssize_t got;
    while ((got = stream_read(service, piece, sizeof piece, wait, err)) > 0)
        if (!result_add(result, &result->output, bytes_of(piece, (size_t)got), err))
            return false;
    return got == 0 && trailer_split(result, err);
}

/* dd ends the input, by counting it. The errors wait in a variable until the output is complete.
 * "exec:" leaves line ends alone, which the older "shell:" does not. */
static bool plain_run(struct device *device, const char *command, struct bytes input,
                      struct wait wait, struct shell_result *result, struct error *err)
{
    char source[64] = ":";
    if (input.size)
        snprintf(source, sizeof source, "dd bs=1 count=%zu 2>/dev/null", input.size);
    struct buf script = {0};
    buf_printf(&script, "{ e=$(%s | sh -c ", source);
    text_add_shell_word(&script, command);
    buf_add_text(&script, " 2>&1 >&3); } 3>&1; echo -n " TRAILER "$?:\"$e\"");

    struct stream *service = NULL;
    const char *text = buf_text(&script);
    if (buf_check(&script, err))
        service = command_start(device, "exec:%s", text, wait, err);
    bool ok = service && input_send(service, input, wait, err) &&
              plain_collect(service, wait, result, err);
    stream_close(service);
    buf_destroy(&script);
    return ok;
}

bool shell_run(struct device *device, const char *command, struct bytes input, struct wait wait,
               struct shell_result *result, struct error *err)
{
    *result = (struct shell_result){0};
    bool framed = device_has_feature(device, "shell_v2");
    bool ok = (framed ? framed_run : plain_run)(device, command, input, wait, result, err);
    const struct route *route = device_route(device);
    if (route->on_command)
        route->on_command(route->context, command, result, ok ? NULL : err);
    if (ok || err->kind == ERROR_CANCELLED)
        return ok;
    error_prefix(err, "cannot run '%.80s' on %s", command, device_serial(device));
    return error_advise(err, "Check the cable, and that the device is awake, then try again.");
}

void shell_result_destroy(struct shell_result *result)
{
    buf_destroy(&result->output);
    buf_destroy(&result->errors);
}
