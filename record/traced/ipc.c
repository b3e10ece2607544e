#include "record/traced/ipc.h"

#include "base/proto.h"

enum { PREFIX_SIZE = 4 };

static const char *const method_names[IPC_METHOD_COUNT] = {
    [IPC_ENABLE] = "EnableTracing",    [IPC_DISABLE] = "DisableTracing",
    [IPC_START] = "StartTracing",      [IPC_FLUSH] = "Flush",
    [IPC_READ] = "ReadBuffers",        [IPC_FREE] = "FreeBuffers",
    [IPC_STATS] = "GetTraceStats",     [IPC_OBSERVE] = "ObserveEvents",
    [IPC_STATE] = "QueryServiceState",
};

static bool refuse_nonsense(struct error *err)
{
    error_set(err, ERROR_DEVICE, "the other end does not speak traced's protocol");
    return error_advise(err, "Check that --via leads to a device, or to traced's consumer socket.");
}

void *ipc_unpack(const ProtobufCMessageDescriptor *type, struct bytes bytes, struct error *err)
{
    void *message = proto_unpack(type, bytes, err);
    if (!message)
        refuse_nonsense(err);
    return message;
}

static bool send_frame(struct ipc *ipc, Ipc__Frame *frame, struct wait wait, struct error *err)
{
    struct buf out = {0};
    PROTO_SET(frame, request_id, ++ipc->last_request);
    buf_add_repeated(&out, 0, PREFIX_SIZE);
    proto_pack(&out, &frame->base);
    bool ok = buf_check(&out, err);
    if (ok && out.size > IPC_FRAME_LIMIT) {
        error_set(err, ERROR_USAGE, "the config is larger than the 128 KiB that traced takes");
        ok = error_advise(err, "Name fewer processes, or shorten the config.");
    }
    if (ok) {
        le32_store((uint8_t *)out.data, (uint32_t)(out.size - PREFIX_SIZE));
        ok = stream_write(ipc->stream, buf_bytes(&out), wait, err);
    }
    buf_destroy(&out);
    return ok;
}

static bool read_more(struct ipc *ipc, struct wait wait, struct error *err)
{
    buf_consume(&ipc->received, ipc->taken);
    ipc->taken = 0;
    char *room = buf_reserve(&ipc->received, IPC_FRAME_LIMIT);
    if (!room)
        return error_out_of_memory(err);
    ssize_t size = stream_read(ipc->stream, room, IPC_FRAME_LIMIT, wait, err);
    if (size == 0)
        return error_set(err, ERROR_GONE, "the connection to traced ended");
    ipc->received.size += size > 0 ? (size_t)size : 0;
    return size > 0;
}

static const Ipc__Frame *read_frame(struct ipc *ipc, struct wait wait, struct error *err)
{
    proto_free(ipc->frame);
    ipc->frame = NULL;
    do {
        struct bytes rest = bytes_after(buf_bytes(&ipc->received), ipc->taken);
        size_t size = rest.size >= PREFIX_SIZE ? le32_load(rest.data) : 0;
        if (size > IPC_FRAME_LIMIT - PREFIX_SIZE) {
            refuse_nonsense(err);
            break;
        }
        if (rest.size >= PREFIX_SIZE + size) {
            ipc->taken += PREFIX_SIZE + size;
            ipc->frame =
                ipc_unpack(&ipc__frame__descriptor, bytes_of(rest.data + PREFIX_SIZE, size), err);
            break;
        }
    } while (read_more(ipc, wait, err));
    return ipc->frame;
}

bool ipc_open(struct ipc *ipc, struct device *device, struct wait wait, struct error *err)
{
    *ipc = (struct ipc){.stream = device_open_traced(device, wait, err)};
    if (!ipc->stream)
        return false;
    Ipc__Bind bind = IPC__BIND__INIT;
    Ipc__Frame frame = IPC__FRAME__INIT;
    char service[] = "ConsumerPort";
    bind.service_name = service;
    frame.bind = &bind;
    const Ipc__Frame *answer =
        send_frame(ipc, &frame, wait, err) ? read_frame(ipc, wait, err) : NULL;
    if (!answer)
        return error_prefix(err, "cannot reach traced");

    const Ipc__BindReply *reply = answer->bind_reply;
    if (!reply || !reply->success)
        return refuse_nonsense(err);
    ipc->service = reply->service_id;
    for (size_t i = 0; i < reply->n_methods; i++)
        for (int method = 0; method < IPC_METHOD_COUNT; method++)
            if (reply->methods[i]->name && !strcmp(reply->methods[i]->name, method_names[method]))
                ipc->method_ids[method] = reply->methods[i]->id;
    return true;
}

void ipc_close(struct ipc *ipc)
{
    stream_close(ipc->stream);
    proto_free(ipc->frame);
    buf_destroy(&ipc->received);
    *ipc = (struct ipc){0};
}

bool ipc_call(struct ipc *ipc, enum ipc_method method, const ProtobufCMessage *arguments,
              struct wait wait, struct error *err)
{
    if (!ipc_supports(ipc, method)) {
        error_set(err, ERROR_DEVICE, "this traced has no method %s", method_names[method]);
        return error_advise(err, "Use a device with Android 10 or later.");
    }
    struct buf packed = {0};
    if (arguments)
        proto_pack(&packed, arguments);
    Ipc__Invoke invoke = IPC__INVOKE__INIT;
    PROTO_SET(&invoke, service_id, ipc->service);
    PROTO_SET(&invoke, method_id, ipc->method_ids[method]);
    PROTO_SET(&invoke, arguments, proto_borrow(buf_bytes(&packed)));
    Ipc__Frame frame = IPC__FRAME__INIT;
    frame.invoke = &invoke;

    bool ok = buf_check(&packed, err) && send_frame(ipc, &frame, wait, err);
    ipc->pending[method] = ok ? frame.request_id : 0;
    buf_destroy(&packed);
    return ok;
}

bool ipc_receive(struct ipc *ipc, struct ipc_reply *reply, struct wait wait, struct error *err)
{
    for (const Ipc__Frame *frame; (frame = read_frame(ipc, wait, err));) {
        const Ipc__InvokeReply *body = frame->invoke_reply;
        for (enum ipc_method method = 0; method < IPC_METHOD_COUNT; method++) {
            if (!ipc->pending[method] || ipc->pending[method] != frame->request_id)
                continue;
            *reply = (struct ipc_reply){.method = method};
            if (body)
                *reply = (struct ipc_reply){method, body->success, body->has_more,
                                            proto_bytes(body->reply)};
            if (!reply->has_more)
                ipc->pending[method] = 0;
            return true;
        }
        /* A peer that sends only what nobody asked for must not outlast the deadline. */
        if (clock_now() > wait.deadline)
            return error_set(err, ERROR_TIMEOUT, "no answer in time");
    }
    return false;
}
