/* The consumer's end of traced's IPC: frames, method names, and which call a reply belongs to.
 *
 * traced fails a call when the same method is called again, so at most one call of each method
 * is in flight, and a reply is known by its method. Replies come in any order. */
#pragma once

#include "adb/device.h"
#include "base/buf.h"
#include "protos/ipc.pb-c.h"

/* With its length prefix. traced hangs up on anything larger. */
#define IPC_FRAME_LIMIT 131072

enum ipc_method {
    IPC_ENABLE,
    IPC_START,
    IPC_DISABLE,
    IPC_FLUSH,
    IPC_READ,
    IPC_FREE,
    IPC_STATS,
    IPC_OBSERVE,
    IPC_STATE,
    IPC_METHOD_COUNT,
};

struct ipc {
    struct stream *stream;
    uint32_t service;
    uint32_t method_ids[IPC_METHOD_COUNT]; /* 0 where this traced lacks the method */
    uint64_t pending[IPC_METHOD_COUNT];    /* the request that awaits a reply, or 0 */
    uint64_t last_request;
    struct buf received;
    size_t taken;      /* of `received` */
    Ipc__Frame *frame; /* the last one read */
};

struct ipc_reply {
    enum ipc_method method;
    bool success, has_more;
    struct bytes bytes; /* valid until the next ipc_receive() */
};

/* Connects, and binds the service. Call ipc_close() after a failure too. */
bool ipc_open(struct ipc *ipc, struct device *device, struct wait wait, struct error *err);
/* traced then stops this connection's recording, and frees its buffers. */
void ipc_close(struct ipc *ipc);

/* `arguments` may be NULL. An earlier call of this method is forgotten. */
bool ipc_call(struct ipc *ipc, enum ipc_method method, const ProtobufCMessage *arguments,
              struct wait wait, struct error *err);
/* The next reply. After ERROR_TIMEOUT or ERROR_CANCELLED the connection is still good. */
bool ipc_receive(struct ipc *ipc, struct ipc_reply *reply, struct wait wait, struct error *err);
/* A message for proto_free(). Malformed bytes are ERROR_DEVICE. */
void *ipc_unpack(const ProtobufCMessageDescriptor *type, struct bytes bytes, struct error *err);

static inline bool ipc_supports(const struct ipc *ipc, enum ipc_method method)
{
    return ipc->method_ids[method] != 0;
}

static inline bool ipc_is_pending(const struct ipc *ipc, enum ipc_method method)
{
    return ipc->pending[method] != 0;
}
